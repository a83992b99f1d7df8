"""Variance inflation factors and correlations."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from regpath._lapack import inverse_of_lower
from regpath._linalg import factorise, product
from regpath._memory import require_memory
from regpath._runtime import running
from regpath._types import Data, Floats
from regpath._vectors import read_weights
from regpath.data.design import BadEntry, Design, spans
from regpath.data.gram import Gram
from regpath.data.reading import read
from regpath.data.schema import Schema
from regpath.data.terms import Terms, make_terms
from regpath.results.tables import Printable, Section

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BLOCK = 2**21  # entries of X that are held at once where some are missing
MOST_PRINTED = 12  # columns of a correlation matrix
DEPENDENT = 1e-12  # an eigenvalue of the correlations, over the largest, that counts as 0


def vif(
    X: Data, *, terms: Terms | None = None, weights: ArrayLike | None = None
) -> dict[str, float]:
    """Each term's variance inflation factor, 1 / (1 - R^2) on all the others, by name.

    A categorical column is one term, as is each entry of `terms`; it gets Fox and Monette's
    generalised factor. A term that is constant or depends on the others gets infinity.

    Examples
    --------
    >>> import regpath as rp
    >>> rp.vif([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    {'x0': 1.0, 'x1': 1.0}
    """
    schema, matrix = correlations(X, weights, drop_first=True)
    with running("vif", matrix.size, threaded_blas=True):
        require_memory(40.0 * matrix.size, "The inverse of the correlations")
        inverse, dependent = factorise(invert, np.nan_to_num(matrix))
    factors = {}
    for name, members in make_terms(schema, terms, np.arange(schema.width)).items():
        if dependent[members].any():
            factors[name] = np.inf
        elif len(members) == 1:
            factors[name] = float(inverse[members[0], members[0]])
        else:
            block = np.ix_(members, members)
            factors[name] = float(np.linalg.det(matrix[block] @ inverse[block]))
    return factors


def invert(matrix: Floats) -> tuple[Floats, Any]:
    """A generalised inverse, and which columns take part in a linear dependence."""
    with suppress(np.linalg.LinAlgError):
        factor = np.linalg.cholesky(matrix)
        if factor.diagonal().min() ** 2 > 100 * DEPENDENT * len(matrix):
            root = inverse_of_lower(factor)
            return root.T @ root, np.zeros(len(matrix), bool)
    values, vectors = np.linalg.eigh(matrix)
    kept = values > DEPENDENT * values[-1]
    inverse = (vectors[:, kept] / values[kept]) @ vectors[:, kept].T
    return inverse, np.sum(vectors[:, ~kept] ** 2, axis=1) > 1e-9


def correlations(X: Data, weights: Any, drop_first: bool) -> tuple[Schema, Floats]:
    """For complete data, with NaN for a constant column."""
    if isinstance(X, Gram):
        if weights is not None:
            raise ValueError("A Gram takes no weights here; pass them to Gram.from_data.")
        schema, covariance = X.schema, X.covariance
    else:
        design, schema = read(X, drop_first=drop_first)
        with running("correlation", design.size):
            moments = design.second_moments(np.zeros(design.n), read_weights(weights, design.n))
        covariance = moments.covariance
    covariance = covariance[: schema.width, : schema.width]
    variances = covariance.diagonal()
    deviations = np.sqrt(np.where(variances > 0, variances, np.nan))
    return schema, np.clip(covariance / deviations / deviations[:, None], -1, 1)


@dataclass(frozen=True, eq=False, repr=False)
class Correlation(Printable):
    """A correlation matrix with names. It indexes by name or position, and converts to an array."""

    values: Floats
    schema: Schema

    @property
    def names(self) -> tuple[str, ...]:
        return self.schema.names

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype)

    def __getitem__(self, key: Any) -> Any:
        keys = key if isinstance(key, tuple) else (key,)
        found = [self.schema.find(k, "The key")[0] if isinstance(k, str) else k for k in keys]
        return self.values[tuple(found)]

    def table(self) -> dict[str, Any]:
        """A dict of columns, the names first."""
        return {"": list(self.names)} | dict(zip(self.names, self.values, strict=True))

    def plot(self, *, ax: Axes | None = None, top: int = 30) -> Axes:
        """Draw the map, of the `top` most correlated columns if there are more."""
        from regpath.plots.correlations import plot_correlation

        return plot_correlation(self, ax, top)

    def _sections(self) -> list[Section]:
        total = len(self.names)
        shown = min(total, MOST_PRINTED)
        table = {"": self.names[:shown]}
        table |= zip(self.names, self.values[:shown, :shown].round(3), strict=False)
        return [table] if shown == total else [table, f"{shown} of {total} columns shown."]


def correlation(X: Data) -> Correlation:
    """Pearson's correlations, each over the rows where both columns are present.

    Examples
    --------
    >>> import regpath as rp
    >>> X = [[1, 2], [2, 4], [3, 6], [9, None]]
    >>> round(float(rp.correlation(X)["x0", "x1"]), 6)
    1.0
    """
    try:
        schema, values = correlations(X, None, drop_first=False)
    except BadEntry:
        design, schema = read(X)
        with running("correlation", design.size, threaded_blas=True):
            values = pairwise(design)
    return Correlation(values, schema)


def row_blocks(design: Design) -> Iterator[Floats]:
    for rows in spans(design.n, max(BLOCK // design.p, 64)):
        yield design.rows(np.arange(rows.start, rows.stop)).dense()


def pairwise(design: Design) -> Floats:
    require_memory(72.0 * design.p**2, "The correlation matrix")
    # Each column is measured from its first value, in units of its largest distance from that.
    origin, reach = np.full(design.p, np.nan), np.full(design.p, np.finfo(float).tiny)
    for X in row_blocks(design):
        design.schema.require(~np.isinf(X).any(axis=0), "X", "is infinite")
        first = X[np.isnan(X).argmin(axis=0), np.arange(design.p)]
        origin = np.where(np.isnan(origin), first, origin)
        reach = np.fmax(reach, np.fmax.reduce(np.abs(X - origin)))
    counts, means, squares, products = sums = np.zeros((4, design.p, design.p))
    for X in row_blocks(design):
        seen, X = (~np.isnan(X)).astype(float), np.nan_to_num((X - origin) / reach)
        counts += product(seen.T, seen)
        means += product(X.T, seen)  # of the row's column, where the other is present too
        squares += product((X * X).T, seen)
        products += product(X.T, X)
    with np.errstate(divide="ignore", invalid="ignore"):
        sums[1:] /= counts
        variances = squares - means**2
        variances[variances <= 1e-14 * squares] = np.nan
        covariances = products - means * means.T
        return np.clip(covariances / np.sqrt(variances) / np.sqrt(variances.T), -1, 1)
