"""A checked regression problem, as the methods and solvers see it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regpath._objective import ColumnObjective, GramObjective, Objective
from regpath._types import Floats, Indices, Selection
from regpath.data.design import Design, Scaling, Survey, spans
from regpath.data.moments import Moments
from regpath.data.schema import Schema
from regpath.families import Family, Gaussian

ALWAYS_GRAM = 160  # columns up to which the Gram matrix is cheaper than any screening
TALL_GRAM = 4000  # the same, for a whole path on more rows than columns
SHORT_GRAM = 600  # the same, for a path that is cut short, or for sparse data
HELD = 2**22  # entries of X that are gathered at once for an exact product


class Problem(ABC):
    """A family's loss over the p candidate columns, which stand at `positions` in the caller's X.

    Solvers see columns standardised by `scaling`, and a loss divided by the total `weight`.
    A gaussian response is centred on `level`; other families get an intercept in slot 0.
    """

    schema: Schema
    positions: Indices
    family: Family
    classes: NDArray[Any] | None = None
    width = 1
    count: int  # rows of positive weight
    weight: float
    intercept: bool
    standardize: bool
    weighted = has_offset = False
    level: float

    @property
    def p(self) -> int:
        return len(self.positions)

    @property
    def gaussian(self) -> bool:
        return isinstance(self.family, Gaussian)

    @property
    def centred(self) -> bool:
        return self.intercept or not self.family.has_intercept

    @property
    def lead(self) -> int:
        """The slots that come before the columns'."""
        return int(self.intercept and not self.gaussian)

    @property
    def rank_bound(self) -> int:
        return min(int(np.count_nonzero(self.scaling.factor)), self.count - self.centred)

    @property
    def observations(self) -> int:
        return self.count

    @property
    @abstractmethod
    def work(self) -> float:
        """The numbers that hold the data."""

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling.of(*self.column_moments(), self.centred, self.standardize)

    @property
    @abstractmethod
    def response_variance(self) -> float:
        """The mean square of a gaussian response, less its offset and `level`."""

    @abstractmethod
    def column_moments(self) -> tuple[Floats, Floats]: ...

    @abstractmethod
    def objective(self, picks: Indices, room: int = 0) -> Objective:
        """The loss restricted to some columns, held in memory, with room for more."""

    @abstractmethod
    def gram(self, picks: Indices | None = None) -> GramProblem:
        """The least-squares problem on some columns."""

    @abstractmethod
    def cross(self, picks: Indices) -> Floats:
        """The weighted products of some standardised columns with all of them: (len, p)."""

    def with_moments(self, moments: Moments, positions: Indices | None = None) -> GramProblem:
        """Least squares with this problem's settings, from the moments of [columns, y]."""
        positions = self.positions if positions is None else positions
        index = np.arange(len(positions))
        gram = GramProblem(
            moments, index, len(index), self.schema, positions, self.centred, self.standardize
        )
        gram.weighted, gram.has_offset = self.weighted, self.has_offset
        return gram

    def condensed(self, short: bool = False) -> Problem:
        """The same problem as a Gram matrix, where that is cheaper."""
        return self

    def start(self) -> Floats:
        """A first guess at the coefficients in the leading slots."""
        return np.empty(0)

    def mean_curvatures(self, picks: Indices, coefs: Floats, intercepts: Floats) -> Floats:
        """For each of some models, the loss's second derivative averaged over the rows."""
        return np.ones(len(coefs))

    def log_likelihood_base(self) -> float:
        """-2 log L less the deviance."""
        return 0.0

    def find(self, selection: Selection | None, argument: str) -> Indices:
        """A caller's columns as positions among the candidates."""
        wanted = self.schema.resolve(selection, argument)
        outside = np.setdiff1d(wanted, self.positions) if wanted.size else wanted
        if outside.size:
            name = self.schema.name(outside[0])
            raise ValueError(f"{argument} has {name!r}, which is not among the columns in use.")
        return np.searchsorted(self.positions, wanted)


class GramProblem(Problem):
    """Least squares of the column `response` of some moments on their columns `index`."""

    def __init__(
        self,
        moments: Moments,
        index: Indices,
        response: int,
        schema: Schema,
        positions: Indices,
        intercept: bool,
        standardize: bool,
    ) -> None:
        self.moments, self.index, self.response = moments, index, response
        self.schema, self.positions, self.family = schema, positions, Gaussian()
        self.intercept, self.standardize = intercept, standardize
        self.count, self.weight, self.means = moments.count, moments.weight, moments.means
        self.level = float(self.means[response]) if intercept else 0.0
        self.products = moments.covariance
        if not intercept:
            self.products = self.products + np.outer(self.means, self.means)

    @property
    def work(self) -> float:
        return self.p**2

    @property
    def response_variance(self) -> float:
        return float(self.products[self.response, self.response])

    def column_moments(self) -> tuple[Floats, Floats]:
        return self.means[self.index], self.moments.covariance.diagonal()[self.index]

    def objective(self, picks: Indices, room: int = 0) -> Objective:
        factor = self.scaling.factor[picks]
        return GramObjective(self.products, self.index[picks], factor, self.response)

    def gram(self, picks: Indices | None = None) -> GramProblem:
        return self if picks is None else self.like(self.moments, picks)

    def like(self, moments: Moments, picks: Indices | slice = slice(None)) -> GramProblem:
        """This problem on other rows or fewer columns."""
        twin = GramProblem(
            moments,
            self.index[picks],
            self.response,
            self.schema,
            self.positions[picks],
            self.intercept,
            self.standardize,
        )
        twin.weighted, twin.has_offset = self.weighted, self.has_offset
        return twin

    def cross(self, picks: Indices) -> Floats:
        factor = self.scaling.factor
        block = self.products[self.index[picks]].take(self.index, axis=1)
        block *= factor
        block *= factor[picks, None]
        return block

    def normal_equations(self) -> tuple[Floats, Floats, float]:
        """Z'Z, Z'y and y'y, each over the total weight."""
        row = self.products[self.response]
        cross = self.cross(np.arange(self.p))
        return cross, row[self.index] * self.scaling.factor, self.response_variance


class RowProblem(Problem):
    """A design with a response, weights and an offset of shape (width, n)."""

    def __init__(
        self,
        design: Design,
        family: Family,
        y: Any,
        classes: NDArray[Any] | None,
        weights: Floats,
        offset: Floats,
        intercept: bool,
        standardize: bool,
    ) -> None:
        self.design, self.schema, self.positions = design, design.schema, design.positions
        self.family, self.y, self.classes, self.width = family, y, classes, len(offset)
        self.weights, self.offset = weights, offset
        self.intercept, self.standardize = intercept and family.has_intercept, standardize
        self.count, self.weight = int(np.count_nonzero(weights)), float(weights.sum())
        family.check_fit(y, weights, classes)

    def like(self, weights: Floats | None = None, design: Design | None = None) -> RowProblem:
        """This problem with other weights or other columns."""
        twin = RowProblem(
            design or self.design,
            self.family,
            self.y,
            self.classes,
            self.weights if weights is None else weights,
            self.offset,
            self.intercept,
            self.standardize,
        )
        twin.weighted, twin.has_offset = self.weighted, self.has_offset
        return twin

    @property
    def work(self) -> float:
        return self.design.size

    @property
    def observations(self) -> int:
        return self.family.observations(self.y, self.weights)

    @cached_property
    def level(self) -> float:  # type: ignore[override]
        if not (self.gaussian and self.intercept):
            return 0.0
        target = self.y - self.offset[0]
        origin = target[self.weights.argmax()]
        return float(origin + self.weights @ (target - origin) / self.weight)

    @cached_property
    def target(self) -> tuple[Any, Floats]:
        """The response and offset that kernels get."""
        if not self.gaussian:
            return self.y, self.offset
        y = self.y - self.offset[0] - self.level
        largest = np.abs(y[self.weights > 0]).max()
        if largest and not 1e-145 < largest < 1e145:
            raise ValueError("y is too large or too small to square; rescale it.")
        return y, np.zeros_like(self.offset)

    @cached_property
    def constants(self) -> tuple[float, float]:
        y = self.target[0]
        return self.family.saturated(y, self.weights), self.family.magnitude(y, self.weights)

    @property
    def response_variance(self) -> float:
        return float(self.weights @ self.target[0] ** 2 / self.weight)

    def loss(self) -> Any:
        return self.family.kernel(self.target[0], self.weights, self.width)

    def column_moments(self) -> tuple[Floats, Floats]:
        return self.design.column_moments(self.weights)

    def objective(self, picks: Indices, room: int = 0) -> ColumnObjective:
        slots = self.lead + max(len(picks), room)
        storage = self.design.storage(slots, bool(self.lead))
        self.load(storage, self.lead + np.arange(len(picks)), picks)
        offset = self.target[1].ravel()
        return ColumnObjective(
            storage, self.loss(), offset, slots, bool(self.lead), self.weight, *self.constants
        )

    def load(self, storage: Any, slots: Indices, picks: Indices) -> None:
        if len(picks):
            self.design.load(storage, slots, picks, self.scaling)

    def products(self, vectors: Floats, picks: Indices) -> Floats:
        """The exact gradients of some columns, for residuals in the rows of `vectors`."""
        out = np.empty((len(vectors), len(picks)))
        for part in spans(len(picks), len(picks) if self.design.sparse else HELD // self.design.n):
            slots = np.arange(part.stop - part.start)
            storage = self.design.storage(len(slots), False)
            self.load(storage, slots, picks[part])
            out[:, part] = storage.products(slots, vectors)
        return out / self.weight

    def survey(self, vectors: Floats) -> Survey:
        """The gradients of all columns, with bounds on their error."""
        return self.design.survey(vectors / self.weight, self.weights, self.scaling)

    def linear(self, picks: Indices, coefs: Floats, intercepts: Floats) -> Floats:
        """The linear predictors (m, width * n) of standardised coefficients (m, len, width)."""
        m, center = len(coefs), self.scaling.center[picks]
        raw = (coefs * self.scaling.factor[picks, None]).transpose(0, 2, 1)
        eta = self.design.take(picks).multiply(raw.reshape(m * self.width, len(picks)), center)
        eta = eta.reshape(m, self.width, -1) + intercepts[:, :, None] + self.target[1]
        return eta.reshape(m, -1)

    def mean_curvatures(self, picks: Indices, coefs: Floats, intercepts: Floats) -> Floats:
        if self.gaussian:
            return np.ones(len(coefs))
        totals = self.loss().total_curvatures(self.linear(picks, coefs, intercepts))
        return np.maximum(totals / (self.weight * self.width), 1e-100)

    def standardised(self, picks: Indices) -> Floats:
        """Some columns as the kernels see them, dense."""
        columns = self.design.take(picks).dense()
        columns -= self.scaling.center[picks]
        columns *= self.scaling.factor[picks]
        return columns

    def cross(self, picks: Indices) -> Floats:
        vectors = self.standardised(picks).T * (self.weights / self.weight)
        return self.design.correlate(vectors, self.scaling)

    def gram(self, picks: Indices | None = None) -> GramProblem:
        design = self.design if picks is None else self.design.take(picks)
        y = self.y - self.offset[0] if self.gaussian else np.zeros(design.n)
        return self.with_moments(design.second_moments(y, self.weights), design.positions)

    def condenses(self, short: bool = False) -> bool:
        tall = SHORT_GRAM if short or self.design.sparse else TALL_GRAM
        return self.gaussian and (self.p <= ALWAYS_GRAM or self.p <= min(self.count, tall))

    def condensed(self, short: bool = False) -> Problem:
        return self.gram() if self.condenses(short) else self

    def start(self) -> Floats:
        return self.family.start(self.y, self.weights, self.offset) if self.lead else np.empty(0)

    def log_likelihood_base(self) -> float:
        if self.gaussian:
            return 0.0
        return 2 * (self.constants[0] + self.family.log_likelihood_constant(self.y, self.weights))
