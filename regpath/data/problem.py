"""A checked regression problem, as the methods and solvers see it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regpath._cached import cached_property
from regpath._objective import GramObjective, Objective
from regpath._types import Floats, Indices, Selection
from regpath.data.design import Scaling
from regpath.data.moments import Moments
from regpath.data.schema import Schema
from regpath.families import Family, Gaussian


class Settings(NamedTuple):
    """What the caller chose, and whether it gave weights or an offset. Every fold keeps them."""

    intercept: bool
    standardize: bool
    weighted: bool = False
    has_offset: bool = False


class Problem(ABC):
    """A family's loss over the p candidate columns, which stand at `positions` in the caller's X.

    Solvers see columns standardised by `scaling`, and a loss divided by the total `weight`.
    A gaussian response is centred on `level`; other families get an intercept in slot 0.
    """

    classes: NDArray[Any] | None = None
    width = 1
    needs_df = True  # not so a fold's fit, which is only scored
    count: int  # rows of positive weight
    weight: float
    level: float

    def __init__(
        self, schema: Schema, positions: Indices, family: Family, settings: Settings
    ) -> None:
        self.schema, self.positions, self.family, self.settings = (
            schema,
            positions,
            family,
            settings,
        )
        self.intercept = settings.intercept and family.has_intercept
        self.standardize, self.weighted, self.has_offset = settings[1:]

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

    def parameters(self, columns: Any) -> Any:
        """The free coefficients of a model with that many independent columns."""
        return (columns + float(self.intercept)) * max(self.width - 1, 1)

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

    @abstractmethod
    def response_products(self) -> Floats:
        """The same for a gaussian response."""

    def with_moments(self, moments: Moments, positions: Indices | None = None) -> GramProblem:
        """Least squares with this problem's settings, from the moments of [columns, y]."""
        positions = self.positions if positions is None else positions
        index, settings = np.arange(len(positions)), self.settings._replace(intercept=self.centred)
        return GramProblem(moments, index, len(index), self.schema, positions, settings)

    def condensed(self, short: bool = False) -> Problem:
        """The same problem as a Gram matrix, where that is cheaper."""
        return self

    def require_columns(self, count: int, advice: str = "") -> None:
        """Refuse, before any work, to hold more columns than memory can."""
        return None

    def require_all_columns(self) -> None:
        """The same for a method that uses every column."""
        return None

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
        settings: Settings,
    ) -> None:
        super().__init__(schema, positions, Gaussian(), settings)
        self.moments, self.index, self.response = moments, index, response
        self.count, self.weight, self.means = moments.count, moments.weight, moments.means
        self.level = float(self.means[response]) if self.intercept else 0.0
        self.products = moments.covariance
        if not self.intercept:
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
        index, positions = self.index[picks], self.positions[picks]
        return GramProblem(moments, index, self.response, self.schema, positions, self.settings)

    def cross(self, picks: Indices) -> Floats:
        factor = self.scaling.factor
        block = self.products[self.index[picks]].take(self.index, axis=1)
        block *= factor
        block *= factor[picks, None]
        return block

    def response_products(self) -> Floats:
        return self.products[self.response, self.index] * self.scaling.factor

    def normal_equations(self) -> tuple[Floats, Floats, float]:
        """Z'Z, Z'y and y'y, each over the total weight."""
        return self.cross(np.arange(self.p)), self.response_products(), self.response_variance
