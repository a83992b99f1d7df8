"""Gaussian ridge for every lambda from one eigendecomposition.

The fitted values are sum_k u_k (u_k'y) e_k / (e_k + lambda) over orthonormal u_k, where e_k is
infinite for the directions of unpenalised columns. Rows carry the square roots of their weights.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np

from regpath._lapack import inverse_of_lower
from regpath._linalg import factorise, orthonormal_basis, product
from regpath._memory import require_memory
from regpath._runtime import checkpoint
from regpath._types import Floats
from regpath.data.design import spans
from regpath.data.problem import GramProblem, Problem
from regpath.data.rows import RowProblem
from regpath.families.influence import SATURATED
from regpath.solvers.models import Models
from regpath.solvers.penalty import ElasticNet
from regpath.solvers.products import row_products, weighted_columns
from regpath.solvers.refining import loss_of_rows
from regpath.solvers.triangular import ALIASED, BLOCK, pivoted_cholesky

EPS = np.finfo(float).eps
MARGIN = 0.25  # share of the tolerance above which a model is refined
MOST_REFINEMENTS = 3


class Spectrum(ABC):
    eigenvalues: Floats  # the finite ones
    signal: Floats  # u'y, the unpenalised directions first

    def __init__(self, problem: Problem, penalty: ElasticNet) -> None:
        self.problem, self.penalty = problem, penalty
        self.penalised = ((penalty.factor > 0) & ~penalty.barred).nonzero()[0]
        self.stretch = 1 / np.sqrt(penalty.ridge(self.penalised))

    @abstractmethod
    def solve(self, lambdas: Floats) -> tuple[Floats, Floats, Floats]:
        """The coefficients (m, p), the losses, and the size of the objective's gradient."""

    @abstractmethod
    def refine(self, lambdas: Floats, coefs: Floats) -> tuple[Floats, Floats, Floats]:
        """The same after a step that removes the decomposition's own rounding error."""

    @abstractmethod
    def vectors(self, rows: RowProblem, part: slice) -> Floats:
        """Some rows of the u_k, one vector to a row."""

    def decompose(self, matrix: Floats) -> Floats:
        values, vectors = matrix[:0].ravel(), matrix
        if matrix.size:
            values, vectors = factorise(np.linalg.eigh, matrix)
        kept = values > len(values) * EPS * values.max(initial=0)
        self.eigenvalues = values[kept]
        return vectors[:, kept]

    def inverse(self, lambdas: Floats) -> Floats:
        """1 / (e + lambda), of shape (m, directions)."""
        out = np.zeros((len(lambdas), len(self.signal)))
        out[:, len(self.signal) - len(self.eigenvalues) :] = 1 / (
            self.eigenvalues + lambdas[:, None]
        )
        return out

    def df(self, lambdas: Floats) -> Floats:
        return (
            self.problem.intercept + len(self.signal) - lambdas * self.inverse(lambdas).sum(axis=1)
        )

    def ends(self) -> tuple[float, float]:
        """Lambdas at which df is within about 0.01 of none, and 1% of all."""
        values = self.eigenvalues
        return (100 * values.sum(), 0.01 * values.min()) if values.size else (0.0, 0.0)

    def models(self, lambdas: Floats, tol: float) -> Models:
        require_memory(32.0 * len(lambdas) * self.problem.p, f"A path of {len(lambdas)} models")
        coefs, values, violations = self.solve(lambdas)
        kkt = self.kkt(lambdas, coefs, violations, tol)
        for _ in range(MOST_REFINEMENTS):
            if (rough := kkt > MARGIN * tol).any():
                coefs[rough], values[rough], violations = self.refine(lambdas[rough], coefs[rough])
                kkt[rough] = self.kkt(lambdas[rough], coefs[rough], violations, tol)
        picks = (~self.penalty.barred).nonzero()[0]
        coefs = coefs if len(picks) == coefs.shape[1] else coefs[:, picks]
        return Models(picks, coefs[:, :, None], np.zeros((len(lambdas), 1)), values, kkt)

    def kkt(self, lambdas: Floats, coefs: Floats, violations: Floats, tol: float) -> Floats:
        """From a violation for each column, or one bound on them all."""
        penalty, magnitudes = self.penalty, np.abs(coefs)
        sizes = lambdas * (magnitudes * penalty.units).max(axis=1, initial=0)
        noise = 4 * EPS * (self.problem.response_variance**0.5 + magnitudes.sum(axis=1)) + 1e-300
        weights = np.maximum(penalty.factor, penalty.smallest) * penalty.units
        if violations.shape[1] < len(weights):
            weights = weights[~penalty.barred].min(initial=weights.max(), keepdims=True)
        divisors = np.maximum(np.outer(sizes, weights), noise[:, None] / tol)
        return (violations / divisors).max(axis=1, initial=0)

    def press(self, rows: RowProblem, lambdas: Floats) -> Floats:
        """Sum of w (residual / (1 - leverage))^2, with both terms free of cancellation."""
        shares, inverse = rows.weights / rows.weight, self.inverse(lambdas)
        total = np.zeros(len(lambdas))
        for part in spans(rows.design.n, BLOCK // (len(self.signal) + len(lambdas))):
            checkpoint()
            u = self.vectors(rows, part)
            squares = u * u
            residual = np.sqrt(shares[part]) * rows.target[0][part] - self.signal @ u
            slack = 1 - rows.intercept * shares[part] - squares.sum(axis=0)
            exact = slack < SATURATED
            scale = np.where(exact, 1, lambdas[:, None])
            top = residual * ~exact + scale * ((inverse * self.signal) @ u)
            bottom = slack * ~exact + scale * (inverse @ squares)
            errors = np.divide(top, bottom, out=np.full_like(top, np.inf), where=bottom > 0)
            total += np.einsum("ij,ij->i", errors, errors)
        return rows.weight * total


class ColumnSpectrum(Spectrum):
    """From the Gram matrix of the columns. The u_k are Z @ directions.

    Given the `rows`, it refines on them any model that the matrix has too few digits to certify.
    """

    def __init__(
        self, problem: GramProblem, penalty: ElasticNet, rows: RowProblem | None = None
    ) -> None:
        super().__init__(problem, penalty)
        self.rows = rows and rows.scaled_like(problem)
        require_memory(48.0 * problem.p**2, "The decomposition for ridge")
        self.gram, self.cross, self.total = problem.normal_equations()
        free, penalised = penalty.unpenalised, self.penalised
        lower, kept = pivoted_cholesky(self.gram[np.ix_(free, free)])
        fixed = np.zeros((problem.p, len(kept)))
        fixed[free[kept]] = factorise(inverse_of_lower, lower).T
        overlap = product(fixed.T, self.gram[:, penalised])
        rest = self.gram[np.ix_(penalised, penalised)] - product(overlap.T, overlap)
        vectors = self.decompose(rest * self.stretch * self.stretch[:, None])
        vectors *= self.stretch[:, None] / np.sqrt(self.eigenvalues)
        shrunk = -product(fixed, product(overlap, vectors))
        shrunk[penalised] = vectors
        self.directions = np.hstack([fixed, shrunk])
        self.signal = self.cross @ self.directions

    def solve(self, lambdas: Floats) -> tuple[Floats, Floats, Floats]:
        coefs: Floats = (self.kept(lambdas) * self.signal) @ self.directions.T
        coefs, values, violations = self.step(lambdas, coefs, self.loss_of_moments)
        if self.rows:
            violations += 2 * EPS * np.abs(coefs).sum(axis=1, keepdims=True)
        return coefs, values, violations

    def refine(self, lambdas: Floats, coefs: Floats) -> tuple[Floats, Floats, Floats]:
        loss = partial(loss_of_rows, self.rows) if self.rows else self.loss_of_moments
        return self.step(lambdas, coefs, loss)

    def kept(self, lambdas: Floats) -> Floats:
        """e / (e + lambda), of shape (m, directions)."""
        out = np.ones((len(lambdas), len(self.signal)))
        shrunk = slice(len(self.signal) - len(self.eigenvalues), None)
        out[:, shrunk] = self.eigenvalues * self.inverse(lambdas)[:, shrunk]
        return out

    def loss_of_moments(self, coefs: Floats) -> tuple[Floats, Floats]:
        gradients = coefs @ self.gram - self.cross
        return (self.total + np.sum(coefs * (gradients - self.cross), axis=1)) / 2, gradients

    def step(
        self, lambdas: Floats, coefs: Floats, loss: Callable[[Floats], tuple[Floats, Floats]]
    ) -> tuple[Floats, Floats, Floats]:
        ridge = lambdas[:, None] * self.penalty.ridge()
        errors = loss(coefs)[1] + ridge * coefs
        coefs = coefs - (self.kept(lambdas) * (errors @ self.directions)) @ self.directions.T
        values, gradients = loss(coefs)
        return coefs, values, np.abs(gradients + ridge * coefs) * ~self.penalty.barred

    def vectors(self, rows: RowProblem, part: slice) -> Floats:
        scaling, design = self.problem.scaling, rows.design.rows(np.arange(part.start, part.stop))
        u = design.multiply(self.directions.T * scaling.factor, scaling.center)
        return u * np.sqrt(rows.weights[part] / rows.weight)


class RowSpectrum(Spectrum):
    """From the inner products of the rows, for more columns than rows."""

    def __init__(self, problem: RowProblem, penalty: ElasticNet) -> None:
        super().__init__(problem, penalty)
        require_memory(48.0 * problem.design.n**2, "The decomposition for ridge")
        self.rows, self.roots = problem, np.sqrt(problem.weights / problem.weight)
        self.y = self.roots * problem.target[0]
        self.free = weighted_columns(problem, penalty.unpenalised)
        fixed = orthonormal_basis(self.free, ALIASED)
        self.kernel = row_products(problem, self.penalised, self.stretch)
        rest = self.kernel - product(fixed, product(fixed.T, self.kernel))
        self.u = np.hstack([fixed, self.decompose(rest - product(product(rest, fixed), fixed.T))]).T
        self.signal = self.u @ self.y
        self.inverse_ridge = np.zeros(problem.p)
        self.inverse_ridge[self.penalised] = self.stretch**2

    def duals(self, lambdas: Floats, targets: Floats) -> Floats:
        """(kernel + lambda)^-1 target, outside the span of the unpenalised columns."""
        return (self.inverse(lambdas) * (targets @ self.u.T)) @ self.u

    def gradients(self, vectors: Floats) -> Floats:
        return self.rows.design.correlate(vectors * self.roots, self.rows.scaling)

    def absorb(self, coefs: Floats, residuals: Floats) -> None:
        """Let the unpenalised columns take what they can of the residuals."""
        if self.free.size:
            step = factorise(np.linalg.lstsq, self.free, residuals.T, ALIASED)[0].T
            coefs[:, self.penalty.unpenalised] += step
            residuals -= step @ self.free.T

    def residuals(self, coefs: Floats) -> Floats:
        scaling = self.rows.scaling
        return self.y - self.roots * self.rows.design.multiply(
            coefs * scaling.factor, scaling.center
        )

    def solve(self, lambdas: Floats) -> tuple[Floats, Floats, Floats]:
        duals = self.duals(lambdas, self.y)
        coefs = self.gradients(duals)
        coefs *= self.inverse_ridge
        residuals = self.y - duals @ self.kernel
        self.absorb(coefs, residuals)
        # The gradient is Z' mismatch, and Z's columns have norm 1, so this bounds every entry.
        mismatch = lambdas[:, None] * duals - residuals
        bound = np.linalg.norm(mismatch, axis=1, keepdims=True)
        if len(self.signal) < self.rows.count - self.rows.intercept:  # most is orthogonal to Z
            bound = np.abs(self.gradients(mismatch)) * ~self.penalty.barred
        # Large duals magnify the rounding error by which the kernel differs from the columns.
        bound += EPS * np.linalg.norm(self.kernel) * np.linalg.norm(duals, axis=1, keepdims=True)
        return coefs, np.sum(residuals**2, axis=1) / 2, bound

    def refine(self, lambdas: Floats, coefs: Floats) -> tuple[Floats, Floats, Floats]:
        mismatch = self.residuals(coefs) - lambdas[:, None] * self.duals(lambdas, self.y)
        coefs = coefs + self.gradients(self.duals(lambdas, mismatch)) * self.inverse_ridge
        residuals = self.residuals(coefs)
        self.absorb(coefs, residuals)
        gradients = lambdas[:, None] * self.penalty.ridge() * coefs - self.gradients(residuals)
        return coefs, np.sum(residuals**2, axis=1) / 2, np.abs(gradients) * ~self.penalty.barred

    def vectors(self, rows: RowProblem, part: slice) -> Floats:
        return self.u[:, part]
