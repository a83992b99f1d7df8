"""The interface between a problem and the way its X is stored."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np

from regpath._columns import Columns, DenseColumns
from regpath._linalg import reciprocal
from regpath._runtime import parallel
from regpath._types import Floats, Indices
from regpath.data.moments import Moments
from regpath.data.schema import Schema

NEAR = 2  # the distance of a mean at which a product still has every digit that a fit needs


class Scaling(NamedTuple):
    """How kernels see a column: z = (x - center) * factor, of weighted mean square 1 or else 0.

    The penalty sees coef * scales, which is a kernel's coefficient times `units`.
    """

    center: Floats
    factor: Floats
    scales: Floats

    @classmethod
    def of(cls, mean: Floats, variance: Floats, centred: bool, standardize: bool) -> Scaling:
        deviation = np.sqrt(np.maximum(variance, 0))
        norm = deviation if centred else np.hypot(deviation, mean)
        return cls(
            mean if centred else np.zeros(len(mean)),
            reciprocal(norm),
            deviation + (deviation == 0) if standardize else np.ones(len(mean)),
        )

    @property
    def units(self) -> Floats:
        return self.scales * self.factor

    @property
    def distances(self) -> Floats:
        """By how much centring after a product, and not before, magnifies its rounding error."""
        return np.abs(self.center) * self.factor

    def take(self, picks: Indices | slice) -> Scaling:
        return Scaling(*(field[picks] for field in self))


class Survey(NamedTuple):
    """Products of residuals with all the columns, each within row_error * column_error."""

    gradients: Floats
    row_error: Floats
    column_error: Floats


Surveyor = Callable[[Floats], Survey]


class Design(ABC):
    """n rows of the p columns that stand at `positions` in the caller's X."""

    n: int
    sparse = False
    resident = True  # in this process's memory, unlike a map or a Dask array
    first_row = 0  # the number that the caller knows the first row by

    def __init__(self, schema: Schema, positions: Indices | None) -> None:
        self.schema = schema
        self.positions = np.arange(schema.width) if positions is None else positions
        self.p = len(self.positions)

    @property
    def size(self) -> float:
        """The numbers stored."""
        return self.n * self.p

    @abstractmethod
    def take(self, picks: Indices) -> Design:
        """Some of the columns."""

    @abstractmethod
    def rows(self, rows: Indices) -> Design:
        """Some of the rows."""

    @abstractmethod
    def gather(self) -> Any:
        """The columns in memory as float64: a new array or CSC matrix."""

    @abstractmethod
    def column_moments(self, weights: Floats) -> tuple[Floats, Floats]:
        """The means and variances. A column that is constant where weights are positive has 0."""

    @abstractmethod
    def second_moments(self, y: Floats, weights: Floats) -> Moments:
        """The moments of [X, y]."""

    @abstractmethod
    def correlate(self, vectors: Floats, scaling: Scaling) -> Floats:
        """vectors @ Z, to rounding error."""

    @abstractmethod
    def multiply(self, coefs: Floats, center: Floats | None = None) -> Floats:
        """coefs @ (X - center)', for coefs of shape (m, p)."""

    @abstractmethod
    def load(self, storage: Any, slots: Indices, picks: Indices, scaling: Scaling) -> None:
        """Put the standardised columns `picks` in `slots`."""

    def storage(self, slots: int, intercept: bool) -> Columns:
        """Room for a working set."""
        return DenseColumns(self.n, intercept)

    def project(self, vectors: Floats, scaling: Scaling) -> Floats:
        """`correlate`, with no more rounding error than held columns would have."""
        return self.correlate(vectors, scaling)

    def pieces(self, rows: Indices) -> list[Indices]:
        """Some rows, in parts that are each small enough for `rows` to copy."""
        return [rows]

    def moments_at(self, index: Indices, y: Floats, weights: Floats) -> Moments:
        """The moments of [X[index], y]."""
        return self.rows(index).second_moments(y, weights)

    def moments_of(self, parts: Sequence[Any], y: Floats, weights: Floats) -> list[Moments]:
        """The moments of [X, y] on each of some disjoint sets of rows."""

        def summarise(rows: Indices) -> Moments:
            if not weights[rows].any():
                return Moments(0, 0.0, np.empty(0), np.empty(0), np.empty((0, 0)))
            return self.moments_at(rows, y[rows], weights[rows])

        try:
            return list(parallel(summarise, parts))
        except ValueError:
            self.second_moments(y, weights)  # raises the same, with the row's number in all of X
            raise

    def surveyor(self, weights: Floats, scaling: Scaling) -> Surveyor:
        """The cheapest way to vectors @ Z over the total weight, with a bound on the error."""
        total = weights.sum()
        inverse = total * reciprocal(weights)
        error = self.n * np.finfo(float).eps * (1 + scaling.distances)

        def survey(vectors: Floats) -> Survey:
            vectors = vectors / total
            return Survey(self.correlate(vectors, scaling), np.sqrt(vectors**2 @ inverse), error)

        return survey

    def dense(self) -> Floats:
        gathered = self.gather()
        return gathered.toarray() if self.sparse else gathered

    def check(self, summary: Floats) -> None:
        """Name the first column whose summary is not finite, and the entry that is to blame."""
        if not np.isfinite(summary).all():
            self.blame(int(np.argmin(np.isfinite(summary))))

    def blame(self, column: int) -> NoReturn:
        values = self.take(np.array([column])).dense()[:, 0]
        name = self.schema.name(self.positions[column])
        if np.isfinite(values).all():
            raise unsquarable("X", f" in column {name!r}")
        row = int(np.argmin(np.isfinite(values)))
        raise bad_entry(name, self.first_row + row, values[row])


class BadEntry(ValueError):
    """X holds something that is not a finite number."""


def bad_entry(name: str, row: int, value: Any) -> BadEntry:
    return BadEntry(
        f"X is missing, NaN, infinite or not a number in column {name!r}, row {row} ({value}). "
        "Drop or fill in such rows first."
    )


def unsquarable(name: str, place: str = "") -> ValueError:
    return ValueError(f"{name} is too large or too small to square{place}; rescale it.")


def spans(total: int, length: int) -> list[slice]:
    length = max(length, 1)
    return [slice(start, min(start + length, total)) for start in range(0, total, length)]
