"""Turn models in the kernels' units into a `Path` in the caller's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from regpath._runtime import warn
from regpath._types import Floats, Mask
from regpath.data.problem import Problem
from regpath.data.rows import RowProblem
from regpath.families.cox import Cox, risk_sets
from regpath.results import shrinkage
from regpath.results.context import Context
from regpath.results.path import Path
from regpath.solvers.dispersion import dispersion
from regpath.solvers.models import Models
from regpath.solvers.penalty import ElasticNet
from regpath.solvers.unpenalised import diverging

FACTORED = 128  # columns below which a lasso's support comes from a factor, so is independent


def make_context(
    problem: Problem,
    method: str,
    key: str,
    null_value: float,
    estimate: Callable[[], float] | None = None,
) -> Context:
    scales = np.ones(problem.schema.width)
    scales[problem.positions] = problem.scaling.scales
    return Context(
        method=method,
        key=key,
        family=problem.family,
        schema=problem.schema,
        classes=problem.classes,
        scales=scales,
        intercept=problem.intercept,
        weighted=problem.weighted,
        has_offset=problem.has_offset,
        observations=problem.observations,
        candidates=problem.p,
        saturates=problem.rank_bound >= problem.count - problem.intercept,
        null_deviance=max(2 * problem.weight * null_value, 0.0),
        log_likelihood_base=problem.log_likelihood_base(),
        dispersion=estimate or dispersion(problem),
        extras={},
    )


def make_path(problem: Problem, context: Context, models: Models, **facts: Any) -> Path:
    scaling, picks = problem.scaling, models.picks
    values = models.coefs * scaling.factor[picks, None]
    shifts = scaling.center[picks] @ values
    levels = models.intercepts + (problem.level - shifts) * problem.intercept
    if problem.width > 1:
        levels -= levels.mean(axis=1, keepdims=True)
    facts["deviance"] = np.maximum(2 * problem.weight * models.values, 0)
    if isinstance(problem.family, Cox) and isinstance(problem, RowProblem):
        etas = problem.linear(picks, models.coefs, models.intercepts)
        facts["log_hazards"] = problem.loss().log_hazards(etas) - shifts
        sets = risk_sets(problem.y, problem.weights)
        context.extras.update(event_times=sets.times, event_strata=sets.strata)
        if problem.y.strata is not None:
            context.extras["strata"] = np.unique(problem.y.strata)
    return Path(context, problem.positions[picks], values, levels, facts)


def degrees_of_freedom(
    problem: Problem, context: Context, models: Models, penalty: ElasticNet, lambdas: Floats
) -> dict[str, Any]:
    """The fact `df` or, with a ridge term, the facts from which a path works it out."""
    free = penalty.is_free(models.picks, models.coefs)
    if penalty.l2_ratio and lambdas.any() and models.picks.size:
        ridge = penalty.ridge(models.picks)
        strengths = lambdas / problem.mean_curvatures(*models[:3])
        facts, kept = shrinkage.prepare(problem, models.picks, ridge, free, strengths)
        context.extras.update(kept)
        return facts
    if len(models.picks) >= FACTORED and isinstance(problem, RowProblem):
        # Columns that are the same but for sign and scale have the same product with anything.
        probe = np.sin(np.arange(problem.design.n) ** 2.0) * problem.weights
        marks = np.abs(problem.products(probe[None], models.picks)[0])
        order = marks.argsort()
        distinct = np.diff(marks[order], prepend=-np.inf) > 1e-13 * marks.max()
        if not distinct.all():
            free = np.logical_or.reduceat(free[:, order], distinct.nonzero()[0], axis=1)
    most = problem.parameters(problem.count - problem.centred)
    return {"df": np.minimum(free.sum(axis=(1, 2)) + problem.parameters(0), most)}


def convergence(problem: Problem, models: Models, tol: float, unpenalised: Mask | None) -> Mask:
    """Which models are certified and finite, with a warning about the others."""
    converged = models.kkt <= tol
    if unpenalised is not None and (infinite := diverging(problem, models, unpenalised)).any():
        warn(
            f"No finite fit exists for {infinite.sum()} of {len(infinite)} models: unpenalised "
            "columns separate the outcomes, so their coefficients grow without end. "
            "Add a penalty, such as l2 or a positive lambda."
        )
        converged |= infinite
    else:
        infinite = np.zeros(len(converged), bool)
    if not converged.all():
        warn(
            f"{np.sum(~converged)} of {len(converged)} models missed the certificate (kkt up to "
            f"{models.kkt.max():.1e}) because the solver stopped making progress. Nearly dependent "
            "columns under a tiny penalty are the usual cause; see `converged`."
        )
    return converged & ~infinite
