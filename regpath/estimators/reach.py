"""How far a subset search goes when the caller has not said.

These rules read the problem's shape and never a clock, so that a fit is repeatable.
"""

from __future__ import annotations

import math

from regpath.data.problem import Problem
from regpath.methods.l0 import default_size

# Each pair is for least squares, then for the families that need an iterative fit of each subset.
FEW_COLUMNS = 29, 20  # up to which a search of every size ends soon, however weak the bounds
TALL_COLUMNS = 50, 30  # the same, with at least two rows for each column
SUBSETS = 10**7, 10**4  # of one size, that a search can afford to visit
MOST_COLUMNS = 1000  # beyond which the trees' matrices, p by p, cost more than the subsets


def is_provable(problem: Problem, largest: int | None) -> bool:
    """Whether an exact search of the sizes up to `largest`, or of all, should end soon."""
    columns = TALL_COLUMNS if problem.count >= 2 * problem.p else FEW_COLUMNS
    if problem.p <= columns[not problem.gaussian]:
        return True
    return largest is not None and largest <= provable_size(problem) and problem.p <= MOST_COLUMNS


def provable_size(problem: Problem) -> int:
    """The largest size, from 1, that a search can afford even if it prunes nothing."""
    size = 1
    while size < problem.p and math.comb(problem.p, size + 1) <= SUBSETS[not problem.gaussian]:
        size += 1
    return size


def l0_size(problem: Problem) -> int:
    """The default of `l0_path`, where a row of weight w counts w times, as in scikit-learn."""
    return default_size(max(problem.count, round(problem.weight)))
