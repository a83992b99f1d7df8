"""What the methods that choose subsets share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from regpath._options import whole_number
from regpath._types import Floats, Indices, Mask
from regpath.data.problem import Problem
from regpath.data.rows import RowProblem
from regpath.methods.wrapping import convergence, degrees_of_freedom, make_context, make_path
from regpath.results.context import Context
from regpath.results.criteria import uses_dispersion
from regpath.results.path import Path
from regpath.solvers import unpenalised
from regpath.solvers.dispersion import dispersion
from regpath.solvers.models import Models
from regpath.solvers.penalty import ElasticNet
from regpath.solvers.recovery import fit_or_recover
from regpath.solvers.refining import refit_by_qr


def size_limit(max_size: int | None, default: int, include: Indices) -> int:
    if max_size is None:
        return max(default, len(include))
    if whole_number(max_size, "max_size") < len(include):
        raise ValueError(f"max_size is {max_size}, but include has {len(include)} columns.")
    return max_size


def search_context(
    problem: Problem, method: str, key: str, null_value: float, criterion: str | None
) -> Context:
    """One that has all that the `criterion` steering a search needs."""
    estimate = dispersion(problem, needed=uses_dispersion(criterion, problem.gaussian))
    return make_context(problem, method, key, null_value, estimate)


def membership(supports: Sequence[Indices]) -> tuple[Indices, Mask]:
    """The union of some supports, and which of it each one holds."""
    picks = np.unique(np.concatenate(supports))
    members = np.zeros((len(supports), len(picks)), bool)
    rows = np.repeat(np.arange(len(supports)), [len(support) for support in supports])
    members[rows, picks.searchsorted(np.concatenate(supports))] = True
    return picks, members


def fit_supports(
    problem: Problem,
    supports: Sequence[Indices],
    l2: float,
    starts: Sequence[Floats] = (),
    given: Problem | None = None,
) -> tuple[Models, Mask]:
    """The exact fit on each support. A start holds any intercept and the support's part.

    `given` is the problem before it was condensed.
    """
    picks, members = membership(supports)
    guess = None
    if starts:
        points = np.zeros((len(supports), problem.lead + len(picks)))
        points[np.hstack([np.ones((len(supports), problem.lead), bool), members])] = np.concatenate(
            starts
        )
        guess = Models.unpack(problem, picks, points, [], [])
    fitter = unpenalised.Supports(problem, picks, l2)
    models = fit_or_recover(fitter, members[:, :, None], guess)
    if isinstance(given, RowProblem) and problem.gaussian and not l2:
        refit_by_qr(given, problem, models, members)
    return models, members


def subset_path(
    problem: Problem, context: Context, models: Models, members: Mask, l2: float, **facts: Any
) -> Path:
    sizes = members.sum(axis=1)
    facts |= {"members": members, "sizes": sizes}
    if l2:
        penalty = ElasticNet(problem, 0, 1)
        facts |= degrees_of_freedom(problem, context, models, penalty, np.full(len(sizes), l2))
        ridge = l2 * models.coefs[:, :, 0] ** 2 @ penalty.ridge(models.picks)
        facts["objective"] = problem.weight * (2 * models.values + ridge)
    else:
        facts["df"] = problem.parameters(sizes)
    unshrunk = None if l2 else members[:, :, None]
    facts["converged"] = convergence(problem, models, unpenalised.TOL, unshrunk)
    return make_path(problem, context, models, **facts)
