"""The best columns of each number, without a proof."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regpath._options import number, one_of, whole_number
from regpath._runtime import running
from regpath._types import Data, Indices, Selection
from regpath.data.building import make_problem, require_one_predictor
from regpath.data.problem import Problem
from regpath.families import Family
from regpath.methods.supports import fit_supports, size_limit, subset_path
from regpath.methods.wrapping import make_context
from regpath.results.criteria import Criterion
from regpath.results.path import Path
from regpath.solvers.active import GramColumns, LocalModel, lock, make_tableau
from regpath.solvers.sweeps import Sweeps


def l0_path(
    X: Data,
    y: Data = None,
    *,
    family: str | Family = "gaussian",
    max_size: int | None = None,
    sizes: Iterable[int] | None = None,
    search: str = "sequential",
    l2: float = 0,
    include: Selection | None = None,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    intercept: bool = True,
    standardize: bool = True,
    columns: Selection | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Path:
    """For each k, k columns of low loss, by primal-dual active set steps and swaps.

    Each model is the exact fit on its support, the objective never rises with size, and no single
    swap improves a gaussian model. None is proven best: for that, use `best_subsets`. The options
    not listed are those of `enet_path`.

    Parameters
    ----------
    max_size
        By default min(p, n / log n, 100). Without `l2` it is cut to the rank.
    sizes
        In place of `max_size`, the only sizes to return.
    search
        "sequential" fits every size. "golden" fits the few that a search for the lowest EBIC
        needs; ``select("ebic")`` is then its answer.
    l2
        Adds ``l2 / 2 * sum((coef * scales) ** 2)`` to the mean loss.
    include
        Columns that every model holds. They count towards its size.

    Examples
    --------
    >>> import regpath as rp
    >>> X, y, _ = rp.simulate(200, 1000, n_true=3)
    >>> rp.l0_path(X, y, max_size=10).select("ebic").size
    3
    """
    one_of(search, "search", ("sequential", "golden"))
    l2 = number(l2, "l2")
    if sizes is not None:
        if max_size is not None or search == "golden":
            raise ValueError('sizes goes with neither max_size nor search="golden".')
        sizes = [whole_number(size, "each of sizes") for size in np.ravel(np.array(sizes, object))]
        if not sizes:
            raise ValueError("sizes is empty.")
    problem = make_problem(
        X, y, family, weights, offset, intercept, standardize, columns, penalised=False
    )
    require_one_predictor(problem, "l0_path")
    with running("l0_path", problem.work, n_jobs, progress):
        forced = problem.find(include, "include")
        largest = size_limit(max(sizes) if sizes else max_size, default_size(problem.count), forced)
        return solve(problem, largest, sizes, search, l2, forced)


def default_size(rows: int) -> int:
    return min(int(rows / math.log(max(rows, 3))), 100)


def active_model(problem: Problem, l2: float, include: Indices, gram: GramColumns) -> Any:
    if not problem.gaussian:
        problem.require_all_columns()
    tableau = make_tableau(problem, l2, gram)
    lock(tableau, problem, include)
    return tableau if problem.gaussian else LocalModel(problem, l2, include)


def solve(
    given: Problem,
    largest: int,
    sizes: list[int] | None,
    search: str,
    l2: float,
    include: Indices,
) -> Path:
    problem = given.condensed(short=True)
    gram = GramColumns(problem)
    model = active_model(problem, l2, include, gram)
    null_value = problem.response_variance / 2 if problem.gaussian else model.supports.null_value
    context = make_context(problem, "l0_path", "sizes", null_value)
    largest = min(largest, problem.p if l2 else problem.rank_bound)
    sweeps = Sweeps(model)
    if search == "golden":
        ebic = Criterion("ebic", context)
        sweeps.golden(
            int(max(min(largest, ebic.largest_size), len(include))),
            lambda loss, k: float(ebic(problem.weight * max(loss, 0), k + problem.intercept, k)),
        )
    elif problem.gaussian:
        # Where columns are correlated, the strongest on their own can lead to another basin.
        strongest = np.union1d(include, np.argsort(-model.gains())[:largest])
        sweeps.sequential(largest)
        gram.expect(strongest)
        sweeps.restart(strongest, largest)
    else:
        sweeps.sequential(largest)

    reached = sorted(size for size in sweeps.best if size <= largest)
    if sizes and (absent := sorted(set(sizes) - set(reached))):
        raise ValueError(
            f"sizes has {absent[0]}, but include and the rank of X allow only {reached[0]} to "
            f"{reached[-1]} columns."
        )
    supports = [sweeps.best[size][1] for size in sizes or reached]
    starts = [] if problem.gaussian else [model.points[support.tobytes()] for support in supports]
    if search == "golden":
        context = replace(context, key="answer")
    path = subset_path(problem, context, *fit_supports(problem, supports, l2, starts, given), l2)
    if search == "golden":
        context.extras["answer"] = reached.index(path.select("ebic").size)
    return path
