"""Proven best subsets."""

from __future__ import annotations

import math
import time
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from regpath._memory import require_memory
from regpath._options import number, one_of, whole_number
from regpath._runtime import running, warn
from regpath._types import Data, Selection
from regpath.data.building import make_problem, require_one_predictor
from regpath.data.problem import Problem
from regpath.families import Family
from regpath.methods.supports import (
    fit_supports,
    membership,
    search_context,
    size_limit,
    subset_path,
)
from regpath.results import criteria
from regpath.results.path import Path
from regpath.solvers.models import Models
from regpath.solvers.subsets import (
    LeastSquaresSubsets,
    LikelihoodSubsets,
    Subset,
    suits_diagonal,
    tree_bytes,
)

REPEATABLE = 1e-9  # relative difference between two fits of one subset
MOST_WIDE = 30  # columns from which wide data needs a max_size or a time_limit


class TooWide(ValueError):
    """There are too many columns, for these rows, to search every size."""


def best_subsets(
    X: Data,
    y: Data = None,
    *,
    family: str | Family = "gaussian",
    max_size: int | None = None,
    n_best: int = 1,
    criterion: str | None = None,
    l2: float = 0,
    include: Selection | None = None,
    time_limit: float | None = None,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    intercept: bool = True,
    standardize: bool = True,
    columns: Selection | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Path:
    """The best subset of each size, by branch and bound.

    `proven` means that no subset of independent columns is better by more than 1e-9 of the null
    deviance. A `Gram` holds half the digits of its rows, so nearly dependent columns need
    the rows for a proof. The options not listed are those of `enet_path`.

    Parameters
    ----------
    max_size
        By default all the columns. Without `l2` it is cut to the rank.
    n_best
        How many subsets to keep of each size or, with a `criterion`, in all.
    criterion
        Search only for the winner of this criterion, such as "bic", which is much quicker.
    l2
        Adds ``l2 / 2 * sum((coef * scales) ** 2)`` to the mean loss.
    include
        Columns that every model holds. They count towards its size.
    time_limit
        Seconds after which to return the best models found, with `proven` and `lower_bounds`.

    Examples
    --------
    >>> import regpath as rp
    >>> X, y, _ = rp.simulate(500, 30, n_true=3)
    >>> fit = rp.best_subsets(X, y).select("ebic")
    >>> fit.size, fit.proven
    (3, True)
    """
    limit = math.inf if time_limit is None else number(time_limit, "time_limit")
    deadline = time.monotonic() + limit
    n_best, l2 = whole_number(n_best, "n_best", 1), number(l2, "l2")
    one_of(criterion, "criterion", (None, *criteria.NAMES))
    if criterion and l2:
        raise ValueError(
            "With l2, a criterion depends on each subset's own df, so it cannot steer the search. "
            f"Leave it out, and call select({criterion!r}) on the result."
        )
    problem = make_problem(
        X, y, family, weights, offset, intercept, standardize, columns, penalised=False
    )
    require_one_predictor(problem, "best_subsets")
    if problem.p >= problem.count:
        refuse_wide(problem.p, f"{problem.count} rows", max_size, deadline)
    # A long search is worth threads however small its data, but never BLAS's own.
    with running("best_subsets", problem.work + 2.0 ** min(problem.p - 14, 99), n_jobs, progress):
        return solve(problem, max_size, n_best, criterion, l2, include, deadline)


def refuse_wide(p: int, rows: str, max_size: int | None, deadline: float) -> None:
    if p >= MOST_WIDE and max_size is None and deadline == math.inf:
        raise TooWide(
            f"With {p} columns and {rows}, a search of every size would not end. "
            "Pass a small max_size, such as 4, or use l0_path."
        )


def solve(
    problem: Problem,
    max_size: int | None,
    n_best: int,
    criterion: str | None,
    l2: float,
    include: Selection | None,
    deadline: float,
) -> Path:
    forced = problem.find(include, "include")
    largest = size_limit(max_size, problem.p, forced)
    room = tree_bytes(problem.p, min(largest, problem.count), suits_diagonal(problem, l2))
    require_memory(room, f"A search over {problem.p} columns (see max_size)")
    subsets = (LeastSquaresSubsets if problem.gaussian else LikelihoodSubsets)(problem, l2, forced)
    if subsets.crowded:
        refuse_wide(problem.p, f"rows of rank {subsets.rank}", max_size, deadline)
    problem, largest = subsets.problem, min(largest, subsets.rank)
    context = search_context(problem, "best_subsets", "sizes", subsets.null_value, criterion)
    ranking = None
    if criterion:
        rule = criteria.Criterion(criterion, context)
        ranking = rule.linear_form(len(forced), largest, problem.weight)
        largest = len(ranking[0]) - 1
        context = replace(context, key="answer", extras={"answer": 0, "criterion": criterion})
    found = subsets.search(largest, n_best, ranking, deadline)

    supports = [subset.support for subset in found]
    if isinstance(subsets, LeastSquaresSubsets):
        picks, members = membership(supports)
        coefs = np.zeros(members.shape)
        coefs[members] = np.concatenate([subsets.root.coefficients(s) for s in supports])
        zeros = np.zeros((len(found), 1))
        values = subsets.losses(picks, coefs)
        models = Models(picks, coefs[:, :, None], zeros, values, zeros[:, 0])
    else:
        models, members = fit_supports(problem, supports, l2)
        # A proof is for the value that the search reached, which the last fit must reach too.
        ridges = l2 * np.sum((models.coefs[:, :, 0] * problem.scaling.units[models.picks]) ** 2, 1)
        values = 2 * models.values + ridges - REPEATABLE * (1 + abs(subsets.null_value))
        found = [
            subset._replace(proven=subset.proven and value <= subset.value)
            for subset, value in zip(found, values, strict=True)
        ]
    warn_unproven(found, time.monotonic() > deadline)
    return subset_path(
        problem,
        context,
        models,
        members,
        l2,
        proven=np.array([subset.proven for subset in found]),
        lower_bounds=problem.weight * np.array([subset.bound for subset in found]),
        keys=np.array([len(subset.support) + subset.rank / n_best for subset in found]),
    )


def warn_unproven(found: list[Subset], late: bool) -> None:
    sizes = sorted({len(subset.support) for subset in found if not subset.proven})
    if sizes:
        listed = ", ".join(map(str, sizes)) if len(sizes) < 9 else f"{sizes[0]}, ..., {sizes[-1]}"
        stalled = "a fit did not converge, or a Gram has too few digits for its columns"
        warn(
            f"The subsets of size {listed} are the best found, but not proven: "
            f"{'time ran out' if late else stalled}. See `proven` and `lower_bounds`."
        )
