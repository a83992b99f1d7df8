"""Problems that have rows: a design with a response, weights and an offset."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from regpath._cached import cached_property
from regpath._memory import require_memory
from regpath._objective import ColumnObjective
from regpath._paged import PagedColumns, PagedObjective
from regpath._types import Floats, Indices
from regpath.data.design import Design, Surveyor, spans, unsquarable
from regpath.data.paged import Pager, most_held, page_width
from regpath.data.problem import GramProblem, Problem, Settings
from regpath.families import Family

ALWAYS_GRAM = 160  # columns up to which the Gram matrix is cheaper than any screening
TALL_GRAM = 4000  # the same, for a whole path on more rows than columns
SHORT_GRAM = 600  # the same, for a path that is cut short, or for sparse data
HELD = 2**22  # entries of X that are gathered at once for an exact product


class DesignProblem(Problem):
    """The offset has shape (width, n)."""

    def __init__(
        self,
        design: Design,
        family: Family,
        y: Any,
        classes: NDArray[Any] | None,
        weights: Floats,
        offset: Floats,
        settings: Settings,
    ) -> None:
        super().__init__(design.schema, design.positions, family, settings)
        self.design, self.y, self.classes, self.width = design, y, classes, len(offset)
        self.weights, self.offset = weights, offset
        self.count, self.weight = int(np.count_nonzero(weights)), float(weights.sum())
        family.check_fit(y, weights, classes)

    def like(self, weights: Floats | None = None, design: Design | None = None) -> Self:
        """This problem with other weights or other columns."""
        design, weights = design or self.design, self.weights if weights is None else weights
        return type(self)(
            design, self.family, self.y, self.classes, weights, self.offset, self.settings
        )

    def scaled_like(self, other: Problem) -> Self:
        """This problem with the very scaling that its Gram matrix has, to the last digit."""
        twin = self.like()
        twin.scaling = other.scaling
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
            raise unsquarable("y")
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

    def gram(self, picks: Indices | None = None) -> GramProblem:
        design = self.design if picks is None else self.design.take(picks)
        moments = design.second_moments(self.net_response(), self.weights)
        return self.with_moments(moments, design.positions)

    def net_response(self) -> Any:
        """What least squares fits: y less the offset. Other families' Gram matrices have no y."""
        if not self.gaussian:
            return np.zeros(self.design.n)
        return self.y - self.offset[0] if self.has_offset else self.y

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


class RowProblem(DesignProblem):
    """One whose working set of columns is gathered in this process."""

    def require_columns(self, count: int, advice: str = "") -> None:
        if not self.design.sparse:
            count = min(count, self.largest_working_set)
            require_memory(8.0 * self.design.n * count, f"Holding {count:,} columns of X{advice}")

    def require_all_columns(self) -> None:
        self.require_columns(self.p if self.design.resident else page_width(self.design))

    @property
    def largest_working_set(self) -> int:
        """Cox has no streamed route to fall back on, so a screened path may hold what it uses."""
        return most_held(self.design) if self.family.has_intercept else self.p

    def objective(self, picks: Indices, room: int = 0) -> ColumnObjective:
        design, lead = self.design, self.lead
        slots, kind = lead + max(len(picks), room), ColumnObjective
        # A lasso uses hardly more columns than there are rows.
        if len(picks) > most_held(design) or min(room, design.n) > self.largest_working_set:
            storage: Any = PagedColumns(Pager(design, self.scaling, slots, lead))
            kind = PagedObjective
        else:
            storage = design.storage(slots, bool(lead))
        self.load(storage, lead + np.arange(len(picks)), picks)
        offset = self.target[1].ravel()
        return kind(storage, self.loss(), offset, slots, bool(lead), self.weight, *self.constants)

    def load(self, storage: Any, slots: Indices, picks: Indices) -> None:
        if isinstance(storage, PagedColumns):
            storage.pager.assign(slots, picks)
        elif len(picks):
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

    @cached_property
    def survey(self) -> Surveyor:
        """From residuals, the gradients of all columns, with bounds on their error."""
        return self.design.surveyor(self.weights, self.scaling)

    def standardised(self, picks: Indices) -> Floats:
        """Some columns as the kernels see them, dense."""
        columns = self.design.take(picks).dense()
        columns -= self.scaling.center[picks]
        columns *= self.scaling.factor[picks]
        return columns

    def cross(self, picks: Indices) -> Floats:
        vectors = self.standardised(picks).T * (self.weights / self.weight)
        return self.design.correlate(vectors, self.scaling)

    def response_products(self) -> Floats:
        vector = self.target[0] * self.weights / self.weight
        return self.design.correlate(vector[None], self.scaling)[0]
