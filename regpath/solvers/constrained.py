"""The lasso's constrained form: find the lambda whose solution has a given l1 norm."""

from __future__ import annotations

import numpy as np

from regpath._types import Floats
from regpath.solvers.convex import LONGEST_STEP, ConvexSolver
from regpath.solvers.models import Models

LOWEST = 1e-10  # of lambda_max; a bound that is slack here is taken to be slack at 0
ACCURACY = 1e-9  # of a norm, relative
MOST_SECANTS = 200

Solution = tuple[float, float, Models]  # a lambda, its norm and its model


def solve_norms(solver: ConvexSolver, bounds: Floats) -> tuple[Floats, Models]:
    """For rising bounds, the multipliers and the models. A slack bound has lambda 0."""
    weights = solver.penalty.factor * solver.penalty.units

    def solve(lam: float) -> Solution:
        model = solver.solve(np.array([lam]))
        return lam, float(weights[model.picks] @ np.abs(model.coefs[0]).sum(axis=1)), model

    found = []
    above = below = solve(solver.lambda_max)
    for bound in bounds:
        while below[1] < bound and below[0]:
            lam = LONGEST_STEP * below[0]
            above, below = below, solve(lam if lam > LOWEST * solver.lambda_max else 0.0)
        # The norm falls with lambda, piecewise linearly for gaussian: use the Illinois secant.
        high, low, best = above, below, below
        shortfall, excess, side = bound - high[1], low[1] - bound, 0
        for _ in range(MOST_SECANTS):
            if excess <= 0 or abs(best[1] - bound) <= ACCURACY * bound:
                break
            if not low[0] and high[0] < LOWEST * solver.lambda_max / LONGEST_STEP:
                best = high  # of the many unpenalised fits, one is within the bound
                break
            if high[0] - low[0] <= solver.accuracy * high[0]:
                best = between(high, low, bound)
                break
            best = solve(low[0] + (high[0] - low[0]) * excess / (excess + shortfall))
            if best[1] > bound:
                low, excess, shortfall = best, best[1] - bound, shortfall / (2 if side > 0 else 1)
                side = 1
            else:
                high, shortfall, excess = best, bound - best[1], excess / (2 if side < 0 else 1)
                side = -1
        found.append(best)
    return np.array([lam for lam, _, _ in found]), Models.join([model for _, _, model in found])


def between(high: Solution, low: Solution, bound: float) -> Solution:
    """Where the norm jumps, one lambda has many solutions, and their blends are solutions too."""
    share = (bound - high[1]) / (low[1] - high[1])
    ends = Models.join([high[2], low[2]])
    coefs, intercepts, values = (pair[:1] + share * (pair[1:] - pair[:1]) for pair in ends[1:4])
    kkt = ends.kkt.max(keepdims=True) + (high[0] - low[0]) / high[0]
    return high[0], bound, Models(ends.picks, coefs, intercepts, values, kkt)
