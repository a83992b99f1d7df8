"""Stepwise selection."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regpath._options import number, one_of
from regpath._runtime import report, running
from regpath._types import Data, Floats, Indices, Mask, Selection
from regpath.data.building import make_problem, require_one_predictor
from regpath.data.problem import Problem
from regpath.data.terms import Terms
from regpath.families import Family
from regpath.methods.judging import Judge
from regpath.methods.supports import fit_supports, search_context, size_limit, subset_path
from regpath.results.context import Context
from regpath.results.path import Path
from regpath.solvers.stepping import LikelihoodStepper, Moves, Stepper

RECORDED = 500  # candidates kept of each step, the best first


def stepwise(
    X: Data,
    y: Data = None,
    *,
    family: str | Family = "gaussian",
    direction: str = "both",
    criterion: str | None = "aic",
    p_enter: float = 0.05,
    p_remove: float = 0.1,
    start: Selection | None = None,
    include: Selection | None = None,
    terms: Terms | None = None,
    max_size: int | None = None,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    intercept: bool = True,
    standardize: bool = True,
    columns: Selection | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Path:
    """Add or drop one term at a time, as R's `step` does.

    The path holds the models visited, so ``path[-1]`` is the answer, and `steps` is the trace.
    The options not listed are those of `enet_path`.

    Parameters
    ----------
    direction
        "forward", "backward", or "both", where adds and drops compete at each step.
    criterion
        "aic", "bic" or "ebic"; "f" for partial F tests, or likelihood-ratio tests where the
        family fixes the dispersion; or None to go on in one direction until `max_size`.
    p_enter, p_remove
        For "f": a term enters below the first p-value and leaves above the second.
    start
        The first model: by default `include`, or all the columns when going backward.
    include
        Columns whose terms never leave.
    terms
        Maps names to columns that move together. A categorical column is a term already.
    max_size
        The most columns that the answer may have.

    Examples
    --------
    >>> import regpath as rp
    >>> X, y, _ = rp.simulate(500, 30, n_true=3)
    >>> rp.stepwise(X, y, criterion="ebic")[-1].size
    3
    """
    one_of(direction, "direction", ("forward", "backward", "both"))
    one_of(criterion, "criterion", ("aic", "bic", "ebic", "f", None))
    levels = number(p_enter, "p_enter", 0, 1), number(p_remove, "p_remove", 0, 1)
    if criterion == "f" and direction == "both" and p_enter > p_remove:
        raise ValueError(
            "p_enter must not exceed p_remove, or a term could enter and leave for ever."
        )
    problem = make_problem(
        X, y, family, weights, offset, intercept, standardize, columns, penalised=False
    )
    require_one_predictor(problem, "stepwise")
    if direction == "backward" and start is None and problem.p >= problem.count - problem.intercept:
        raise ValueError(
            f"The full model of {problem.p} columns fits {problem.count} rows exactly, so there is "
            'no going backward. Use stepwise(X, y, direction="forward", criterion="ebic").'
        )
    with running("stepwise", problem.work, n_jobs, progress):
        given, problem = problem, problem.condensed(short=direction != "backward")
        forced, first = problem.find(include, "include"), problem.find(start, "start")
        if direction == "backward" and start is None:
            first = np.arange(problem.p)
        stepper = (Stepper if problem.gaussian else LikelihoodStepper)(problem, terms)
        locked = np.zeros(problem.p, bool)
        locked[stepper.term_of[forced]] = True
        stepper.add(list(dict.fromkeys(stepper.term_of[np.append(forced, first)].tolist())))
        shrinking = criterion is None and direction == "backward"
        limit = size_limit(max_size, 0 if shrinking else problem.p, forced)
        context = search_context(problem, "stepwise", "steps", stepper.null_value, criterion)
        judge = Judge(context, criterion, *levels)
        return walk(given, problem, context, stepper, judge, direction, locked, limit)


def walk(
    given: Problem,
    problem: Problem,
    context: Context,
    stepper: Stepper,
    judge: Judge,
    direction: str,
    locked: Mask,
    limit: int,
) -> Path:
    supports, starts, records, seen = [], [], [], set()
    while True:
        supports.append(stepper.tableau.support())
        starts += stepper.start_for_fit()
        size = len(supports[-1])
        dropping = size > limit or (direction != "forward" and judge.criterion is not None)
        room = limit - size if direction != "backward" else 0
        moves = stepper.moves(locked if dropping else None, room)
        keys, shown = judge.rank(moves, size)
        if size > limit:  # staying is no option, whatever the tests say
            keys = -np.nan_to_num(shown["p_value"], nan=1) if "p_value" in shown else keys
            ranked = (keys[1:] < np.inf).any()  # not if every drop still leaves a saturated model
            keys = np.append(np.inf, (keys if ranked else moves.deviances)[1:])
        order = np.argpartition(keys, min(RECORDED, len(keys) - 1))[:RECORDED]
        order = order[np.lexsort((order, keys[order]))]
        stuck = supports[-1].tobytes() in seen or not keys[order[0]] < np.inf
        best = 0 if stuck else int(order[0])
        seen.add(supports[-1].tobytes())
        records.append(record(stepper, moves, order, shown, best, judge))
        report(size, limit or problem.p)
        if not best:
            break
        if moves.columns[best] > 0:
            stepper.add([moves.terms[best]])
        else:
            stepper.drop(moves.terms[best])

    key = "steps" if judge.criterion is None else "answer"
    context = replace(context, key=key, extras={"steps": records, "answer": len(records) - 1})
    counts = np.array([len(step["terms"]) for step in records])
    return subset_path(
        problem, context, *fit_supports(problem, supports, 0, starts, given), 0, keys=counts
    )


def record(
    stepper: Stepper,
    moves: Moves,
    order: Indices,
    shown: dict[str, Floats],
    best: int,
    judge: Judge,
) -> dict[str, Any]:
    labels = [
        f"{'+' if count > 0 else '-'} {stepper.name(term)}" if count else "<none>"
        for term, count in zip(
            moves.terms[order].tolist(), moves.columns[order].tolist(), strict=True
        )
    ]
    changes = np.where(moves.columns == 0, np.nan, np.abs(moves.deviances - moves.deviances[0]))
    columns = {"df": np.abs(moves.columns), "change": changes, "deviance": moves.deviances} | shown
    name = judge.rule.name if judge.rule else "deviance"
    return {
        "terms": [stepper.name(term) for term in stepper.present()],
        "criterion": name,
        "value": float(columns[name][0]),
        "candidates": {"move": labels} | {k: v[order].tolist() for k, v in columns.items()},
        "move": labels[0] if best else None,
    }
