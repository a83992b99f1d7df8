"""Grids of lambdas."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from regpath._memory import require_memory
from regpath._options import non_negative_values, number, whole_number
from regpath._types import Floats, Indices
from regpath.data.problem import Problem
from regpath.solvers.penalty import ElasticNet

MOSTLY_RIDGE = 0.1  # l1_ratio up to which the ridge term decides where a grid must end
FIRST_DF = 0.01  # where a ridge grid begins


class Grid:
    """A caller's lambdas, or the recipe for an automatic grid."""

    def __init__(self, lambdas: Any, n_lambdas: int = 100, ratio: float | None = None) -> None:
        self.given = None if lambdas is None else non_negative_values(lambdas, "lambdas")
        self.count = whole_number(n_lambdas, "n_lambdas", 1)
        self.ratio = None if ratio is None else number(ratio, "lambda_min_ratio", 0, 1, strict=True)

    @property
    def automatic(self) -> bool:
        return self.given is None

    def falling(self, ends: Callable[[], tuple[float, float]]) -> Floats:
        """The distinct lambdas, largest first. `ends` gives those of an automatic grid."""
        if self.given is not None:
            return np.unique(self.given)[::-1].copy()
        high, low = ends()
        if not high:
            return np.zeros(1)
        require_memory(32.0 * self.count, "The grid (see n_lambdas)")
        ratio = self.ratio or low / high
        return high * ratio ** (np.arange(self.count) / max(self.count - 1, 1))

    def order(self, solved: Floats) -> Indices | slice:
        """Where each of the caller's lambdas is among those solved, which may end early."""
        if self.given is None:
            return slice(None)
        places = np.searchsorted(-solved, -self.given)
        return places[places < len(solved)]


def penalty_ends(
    problem: Problem, penalty: ElasticNet, lambda_max: float, curvature: float
) -> tuple[float, float]:
    """The ends of an automatic grid, with a ridge's spectrum judged by its trace and rank."""
    ratio = 0.01 if problem.count < problem.p else 1e-4
    low = ratio * lambda_max
    if not lambda_max or penalty.l1_ratio > MOSTLY_RIDGE:
        return lambda_max, low
    ridge = penalty.ridge()[(penalty.factor > 0) & ~penalty.barred]
    trace = curvature * float(np.sum(1 / ridge))
    typical = curvature / float(np.median(ridge)) * len(ridge) / max(problem.rank_bound, 1)
    return lambda_max if penalty.l1_ratio else trace / FIRST_DF, min(low, ratio * typical)
