"""The elastic-net penalty over all of a problem's columns."""

from __future__ import annotations

import numpy as np

from regpath import _penalty
from regpath._cached import cached_property
from regpath._linalg import reciprocal
from regpath._types import Floats, Indices, Mask, PerColumn
from regpath.data.problem import Problem

# A norm of standardised coefficients beyond which rounding error could pass any certificate.
RUNAWAY = 1e10

Bounds = tuple[PerColumn | None, PerColumn | None]


class ElasticNet:
    """lam * sum factor * (l1_ratio |c| + l2_ratio c^2 / 2) on c = coef * scales, within bounds.

    Bounds are kept in the kernels' units. A column that can never enter has both at 0.
    """

    def __init__(
        self,
        problem: Problem,
        l1_ratio: float,
        l2_ratio: float,
        penalty_factor: PerColumn | None = None,
        bounds: Bounds | None = None,
    ) -> None:
        self.problem, self.l1_ratio, self.l2_ratio = problem, l1_ratio, l2_ratio
        schema, positions, scaling = problem.schema, problem.positions, problem.scaling
        self.table = np.empty((4, problem.p))
        self.table.T[:] = 1, 1, -np.inf, np.inf
        self.factor, self.units, self.lower, self.upper = self.table
        self.units[:] = scaling.units
        barred = scaling.factor == 0
        if penalty_factor is not None:
            factor = schema.per_column(penalty_factor, 1.0, "penalty_factor")
            schema.require(factor >= 0, "penalty_factor", "is negative")
            self.factor[:] = factor[positions]
            barred |= self.factor == np.inf
        if bounds is not None:
            if not isinstance(bounds, tuple | list) or len(bounds) != 2:
                raise ValueError("bounds must be a pair (lower, upper).")
            for given, out, sign in zip(bounds, (self.lower, self.upper), (-1, 1), strict=True):
                if given is not None:
                    limit = schema.per_column(given, sign * np.inf, "bounds")
                    schema.require(sign * limit >= 0, "bounds", "do not contain 0")
                    out[:] = limit[positions] / (scaling.factor + barred)
            barred |= self.lower == self.upper
        self.bounded = bounds is not None
        self.smallest = 1.0
        if penalty_factor is not None:
            positive = self.factor[(self.factor > 0) & (self.factor < np.inf)]
            self.smallest = float(positive.min()) if positive.size else 1.0
        if barred.any():
            self.table.T[barred] = self.smallest, 1, 0, 0
        self.barred = barred
        self.unpenalised: Indices = (self.factor == 0).nonzero()[0]

    def kernel(self, picks: Indices, slots: int, tol: float) -> _penalty.Penalty:
        problem = self.problem
        kernel = _penalty.Penalty(
            slots,
            problem.width,
            bool(problem.lead),
            self.l1_ratio,
            self.l2_ratio,
            self.smallest,
            tol,
            RUNAWAY if problem.family.can_diverge else np.inf,
        )
        kernel.load(np.arange(problem.lead, problem.lead + len(picks)), self.table[:, picks])
        return kernel

    @cached_property
    def reach(self) -> tuple[Floats, Floats]:
        """One over the gradient at which a coefficient would rise, or fall, from 0 at lam = 1."""
        inverse = reciprocal(self.factor * self.units * (self.l1_ratio or 1.0))
        return inverse * (self.upper > 0), inverse * (self.lower < 0)

    def pressures(self, gradients: Floats, picks: Indices | slice = slice(None)) -> Floats:
        """Gradients over their columns' thresholds at lam = 1. Up to lam, a column stays at 0."""
        rising, falling = self.reach
        return np.maximum(-gradients * rising[picks], gradients * falling[picks])

    def is_free(self, picks: Indices, coefs: Floats) -> Mask:
        """Which of the coefficients (m, len, width) are neither 0 nor at a bound."""
        free = coefs != 0
        if self.bounded:
            free &= (coefs > self.lower[picks, None]) & (coefs < self.upper[picks, None])
        return free

    def ridge(self, picks: Indices | slice = slice(None)) -> Floats:
        """The curvature that the penalty adds at lam = 1."""
        return self.l2_ratio * self.factor[picks] * self.units[picks] ** 2
