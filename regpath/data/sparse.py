"""A SciPy sparse matrix, centred implicitly and never made dense."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse as sp

from regpath._cached import cached_property
from regpath._linalg import product, reciprocal
from regpath._memory import require_memory
from regpath._runtime import checkpoint, interruptible
from regpath._sparse import SparseColumns, sparse_moments, sparse_products
from regpath._types import Floats, Indices
from regpath.data.design import Design, Scaling, spans, unsquarable
from regpath.data.moments import Moments
from regpath.data.schema import Schema

DISTANT = 4.0  # mean over deviation beyond which a column, necessarily almost full, is shifted
SCATTERED = 150  # multiplications in a dense product that take as long as one in a sparse
BLOCK = 2**18  # entries in a dense block of rows


def canonical(X: Any) -> sp.csc_array:
    """Float64 CSC with valid, sorted and distinct 32-bit rows. The caller's arrays stay as is."""
    if X.shape[0] >= 2**31:
        raise ValueError("A sparse X may have at most 2,147,483,647 rows.")
    try:
        if X.format in ("csc", "csr"):
            kind = sp.csc_array if X.format == "csc" else sp.csr_array
            X = kind((X.data, X.indices, X.indptr), shape=X.shape)
            if (np.diff(X.indptr) < 0).any():
                raise ValueError("indptr must not decrease")
            X.check_format(full_check=True)
        elif X.format == "coo":
            X = sp.coo_array((X.data, (X.row, X.col)), shape=X.shape)
        elif X.format == "bsr":
            X = X.copy()
            X.check_format(full_check=True)
    except ValueError as error:
        raise ValueError(f"X is a malformed sparse matrix: {error}.") from None
    X = sp.csc_array(X.astype(float, copy=False))
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def squarable(mean: Floats, variance: Floats) -> Floats:
    """The variances, with NaN for those that underflowed."""
    return np.where((variance < 1e-290) & (mean != 0) & (np.abs(mean) < 1e-145), np.nan, variance)


def inner_products(matrix: Any) -> Floats:
    """A'A: by scattered products or, where the rows are full enough, a dense block at a time."""
    matrix, (n, p) = sp.csr_array(matrix), matrix.shape
    scattered = SCATTERED * float(np.sum(np.diff(matrix.indptr) ** 2.0))
    if scattered < n * p**2:
        return interruptible(scattered, matrix.T.dot, matrix).toarray()
    products = np.zeros((p, p))
    for rows in spans(n, max(BLOCK // p, 256)):
        checkpoint()
        block = matrix[rows].toarray()
        products += product(block.T, block)
    return products


class Sparse(Design):
    sparse = True

    def __init__(self, matrix: sp.csc_array, schema: Schema, positions: Indices | None = None):
        super().__init__(schema, positions)
        self.matrix, self.n = matrix, matrix.shape[0]
        self.shifted: tuple[Floats, Sparse, Floats] | None = None

    @cached_property
    def arrays(self) -> tuple[Floats, Any, Indices]:
        matrix = self.matrix
        rows = np.ascontiguousarray(matrix.indices, np.int32)
        return np.ascontiguousarray(matrix.data), rows, matrix.indptr.astype(np.intp)

    @property
    def size(self) -> float:
        return self.matrix.nnz + self.n + self.p

    def take(self, picks: Indices) -> Sparse:
        return Sparse(self.matrix[:, picks], self.schema, self.positions[picks])

    def rows(self, rows: Indices) -> Sparse:
        return Sparse(canonical(self.matrix[rows]), self.schema, self.positions)

    def gather(self) -> sp.csc_array:
        return self.matrix.copy()

    def recentred(self, center: Floats, factor: Floats) -> tuple[Sparse, Floats]:
        """The same centred columns, with the distant ones shifted for real, and what is left."""
        if self.shifted is None or self.shifted[0] is not center:
            distant = np.flatnonzero(np.abs(center) * factor > DISTANT)
            if not distant.size:
                return self, center
            shift = sp.csc_array((center[distant], (0 * distant, distant)), shape=(1, self.p))
            matrix = canonical(self.matrix - sp.csc_array(np.ones((self.n, 1))) @ shift)
            rest = center.copy()
            rest[distant] = 0
            self.shifted = center, Sparse(matrix, self.schema, self.positions), rest
        return self.shifted[1:]

    def column_moments(self, weights: Floats) -> tuple[Floats, Floats]:
        mean, variance = sparse_moments(*self.arrays, weights / weights.sum())
        self.check(squarable(mean, variance))
        return mean, variance

    def second_moments(self, y: Floats, weights: Floats) -> Moments:
        require_memory(32.0 * self.p**2, "The Gram matrix")
        both = sp.hstack([self.matrix, sp.csc_array(y[:, None])], format="csc")
        joined = Sparse(canonical(both), self.schema, np.append(self.positions, 0))
        mean, variance = sparse_moments(*joined.arrays, weights / weights.sum())
        checked = squarable(mean, variance)
        self.check(checked[:-1])
        if not np.isfinite(checked[-1]):
            raise unsquarable("y")
        varying = variance > 0
        shifted, rest = joined.recentred(mean, reciprocal(np.sqrt(variance)))
        shares = weights / weights.sum()
        gap = shifted.matrix.T @ shares
        products = inner_products(sp.diags_array(np.sqrt(shares)) @ shifted.matrix)
        covariance = (products - np.outer(gap, gap)) * np.outer(varying, varying)
        return Moments(
            int(np.count_nonzero(weights)),
            float(weights.sum()),
            np.where(varying, mean - rest, mean),
            gap * varying,
            np.ascontiguousarray((covariance + covariance.T) / 2),
        )

    def correlate(self, vectors: Floats, scaling: Scaling) -> Floats:
        shifted, center = self.recentred(scaling.center, scaling.factor)
        vectors = np.ascontiguousarray(vectors)
        return sparse_products(*shifted.arrays, vectors, center, scaling.factor)

    def multiply(self, coefs: Floats, center: Floats | None = None) -> Floats:
        if not np.isfinite(self.matrix.data).all():
            self.check(self.matrix.sum(axis=0))
        if center is None:
            return np.ascontiguousarray((self.matrix @ coefs.T).T)
        # Only a mostly full column can lie far from 0, and centring that one first costs no room.
        full = 2 * np.diff(self.matrix.indptr) > self.n
        thin = coefs * ~full
        out = coefs[:, full] @ (self.matrix[:, full].toarray() - center[full]).T
        return out + (self.matrix @ thin.T).T - (thin @ center)[:, None]

    def storage(self, slots: int, intercept: bool) -> SparseColumns:
        return SparseColumns(self.n, slots)

    def load(
        self, storage: SparseColumns, slots: Indices, picks: Indices, scaling: Scaling
    ) -> None:
        shifted, center = self.recentred(scaling.center, scaling.factor)
        storage.load(slots, *shifted.arrays, picks, center[picks], scaling.factor[picks])
