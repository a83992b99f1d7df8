"""Ridge as a linear smoother: its hat matrix, bias and variance."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regpath._lapack import jacobi_svd
from regpath._linalg import factorise, product
from regpath._memory import require_memory
from regpath._options import flag, number
from regpath._types import Data, Floats
from regpath._vectors import numbers
from regpath.data.design import Scaling
from regpath.data.gram import Gram
from regpath.data.reading import read


class Error(NamedTuple):
    """The parts of the expected squared error at each new point."""

    noise: Floats
    squared_bias: Floats
    variance: Floats

    @property
    def total(self) -> Floats:
        return self.noise + self.squared_bias + self.variance


def decompose(columns: Floats, norms: Floats) -> tuple[Floats, Floats, Floats]:
    """The SVD of columns * norms, cut to the rank of the columns, which have norm 1 or 0."""
    left, singular, right = factorise(np.linalg.svd, columns, full_matrices=False)
    kept = singular > max(columns.shape) * np.finfo(float).eps * singular[0]
    left, singular, right = left[:, kept], singular[kept], right[kept]
    if not kept.any() or np.allclose(norms, 1, rtol=1e-14, atol=0):
        return left, singular, right
    # Jacobi's method keeps the small singular values accurate however unequal the norms are.
    right, singular, turn = factorise(jacobi_svd, (right * norms).T * singular)
    return product(left, turn), singular, right.T


class RidgeSmoother:
    """The sampling properties of ``ridge_path(X, y, lambdas=[lam])``, none of which depend on y.

    With no centring or scaling, the estimate is (X'X + n lam I)^-1 X'y. Coefficients are in the
    units of X.

    Examples
    --------
    >>> import numpy as np, regpath as rp
    >>> smoother = rp.RidgeSmoother(np.eye(4), 0.25, intercept=False, standardize=False)
    >>> smoother.df
    2.0
    """

    def __init__(self, X: Data, lam: float, intercept: bool = True, standardize: bool = True):
        self.lam, self.intercept = number(lam, "lam"), flag(intercept, "intercept")
        if isinstance(X, Gram):
            raise ValueError("RidgeSmoother needs the rows of X, and a Gram has none.")
        design, self._schema = read(X)
        self._n = n = design.n
        # The columns and their singular vectors, LAPACK's copies of both, and its workspace.
        require_memory(32.0 * n * design.p + 48.0 * min(n, design.p) ** 2, "The decomposition of X")
        moments = design.column_moments(np.ones(n))
        scaling = Scaling.of(*moments, self.intercept, flag(standardize, "standardize"))
        self._center, self._scales = scaling.center, scaling.scales
        columns = (design.dense() - self._center) * (scaling.factor / np.sqrt(n))
        norms = 1 / np.where(scaling.factor > 0, scaling.units, 1)
        self._left, self._singular, self._right = decompose(columns, norms)
        self._kept = self._singular**2 / (self._singular**2 + self.lam)

    @property
    def hat_matrix(self) -> Floats:
        """H, such that the fitted values are H @ y."""
        require_memory(8.0 * self._n**2, "The hat matrix")
        return product(self._left * self._kept, self._left.T) + self.intercept / self._n

    @property
    def leverage(self) -> Floats:
        """The diagonal of H."""
        return self._left**2 @ self._kept + self.intercept / self._n

    @property
    def df(self) -> float:
        """The trace of H, which counts the intercept."""
        return float(self._kept.sum() + self.intercept)

    def bias(self, beta: ArrayLike) -> Floats:
        """The expected estimate less the true coefficients: -n lam (X'X + n lam I)^-1 beta."""
        true = numbers(beta, "beta")
        if true.shape != self._scales.shape:
            raise ValueError(f"beta must have shape {self._scales.shape}; got {true.shape}.")
        return (
            self._kept * (self._right @ (true * self._scales))
        ) @ self._right / self._scales - true

    def _noise_map(self, sigma2: float) -> Floats:
        spread = self._kept / self._singular * np.sqrt(number(sigma2, "sigma2") / self._n)
        return spread[:, None] * self._right / self._scales

    def covariance(self, sigma2: float) -> Floats:
        """The covariance of the estimate, for noise of variance `sigma2`."""
        require_memory(8.0 * len(self._scales) ** 2, "The covariance matrix")
        root = self._noise_map(sigma2)
        return product(root.T, root)

    def error(self, Z: Data, beta: ArrayLike, sigma2: float) -> Error:
        """The expected squared error of predicting a new response at each row of Z."""
        maps = np.vstack([self.bias(beta), self._noise_map(sigma2)])
        squares = read(Z, self._schema)[0].multiply(maps, self._center) ** 2
        variance = squares[1:].sum(axis=0) + self.intercept * sigma2 / self._n
        return Error(np.full(len(variance), float(sigma2)), squares[0], variance)
