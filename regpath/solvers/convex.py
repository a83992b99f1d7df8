"""Screen, solve and verify: the loop behind every elastic-net path.

A batch of lambdas is solved on a working set, and one pass over X then checks every other column.
Models before the first that fails are kept, and the columns that failed it join the set.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from regpath._memory import require_memory
from regpath._newton import Newton
from regpath._objective import ColumnObjective
from regpath._runtime import recruit, report
from regpath._types import Floats, Indices
from regpath.data.problem import Problem
from regpath.data.rows import RowProblem
from regpath.solvers.models import Models
from regpath.solvers.penalty import ElasticNet
from regpath.solvers.screening import Screening

BATCH = 8  # lambdas to a pass over X: fewer passes against more work lost to a failure
HISTORY = 4  # models that the kernel extrapolates from
LONGEST_STEP = 0.7  # ratio of lambdas; longer steps are bridged by models that are not returned
UNSCREENED = 30_000  # entries of X up to which all columns are held from the start
ROUNDING = 4 * np.finfo(float).eps  # of a gradient, relative to the terms that cancel in it
# Means, in deviations, at which rounding the caller's intercept takes a share of the tolerance.
FAR_MEANS = 1e5


class Trail(NamedTuple):
    """Consecutive models on the working set, as the kernel reads and fills them."""

    lambdas: Floats
    points: Floats
    gradients: Floats
    residuals: Floats
    facts: Floats  # value, certificate, size

    def rows(self, start: int, stop: int) -> Trail:
        return Trail(*[field[start:stop] for field in self])

    def extended(self, lambdas: Floats) -> Trail:
        known, fields = len(self.lambdas), []
        for old in self[1:]:
            fields.append(np.empty((known + len(lambdas), old.shape[1])))
            fields[-1][:known] = old
        return Trail(np.concatenate([self.lambdas, lambdas]), *fields)


class ConvexSolver:
    """Solves lambdas in any order, each from the last. `held` names the column in each slot."""

    def __init__(self, problem: Problem, penalty: ElasticNet, tol: float, aim: float = 1) -> None:
        """Models are solved to `aim` times `tol` where they can be, and certified at `tol`."""
        self.rows = problem if isinstance(problem, RowProblem) else None
        if self.rows and np.abs(problem.scaling.center) @ problem.scaling.factor > FAR_MEANS:
            aim = min(aim, 0.5)
        self.problem, self.penalty, self.accuracy = problem, penalty, aim * tol
        self.screening: Screening | None = None  # until the working set has every column
        self.held = np.arange(problem.p)
        if self.rows and penalty.l1_ratio and problem.work > UNSCREENED:
            self.screening, self.held = Screening(self.rows, penalty), penalty.unpenalised
        objective = problem.objective(self.held, problem.p)
        self.newton = Newton(objective, penalty.kernel(self.held, objective.slots, tol), aim)

        start = np.zeros((problem.lead + len(self.held)) * problem.width)
        leading = np.arange(problem.lead * problem.width)
        start[leading] = problem.start()
        fit = self.newton.fit(0, start, leading)
        self.null_value: float = fit[3]
        if penalty.unpenalised.size:
            slots = problem.lead + self.held.searchsorted(penalty.unpenalised)
            fit = self.newton.fit(0, fit[0], np.append(leading, self.coordinates(slots)))
        self.lambda_max = self.begin(fit[0])
        if fit[4] > tol and 0 < self.lambda_max < math.inf:  # it stands there, not at lambda 0
            fit = self.newton.fit(self.lambda_max, fit[0], np.arange(len(start)), False)
        self.trail.facts[0, 1] = fit[4]
        self.top = self.models(self.trail)

    @property
    def entries(self) -> float:
        """The numbers that the kernel's shared loops read."""
        if self.rows is None:
            return self.trail.facts[-1, 2] * self.problem.p
        design = self.rows.design
        return len(self.held) * design.n * (design.resident and not design.sparse)

    def coordinates(self, slots: Indices) -> Indices:
        width = self.problem.width
        return (slots[:, None] * width + np.arange(width)).ravel() if width > 1 else slots

    def models(self, trail: Trail) -> Models:
        values, kkt, _ = trail.facts.T
        return Models.unpack(self.problem, self.held, trail.points, values, kkt)

    def begin(self, point: Floats) -> float:
        """Continue from this point. Returns the lambda whose solution it most resembles."""
        problem, penalty = self.problem, self.penalty
        point, gradient, residual, value, _ = self.newton.fit(
            0, point, np.arange(len(point)), False
        )
        if self.screening:
            lam, gradients = self.screening.begin(residual.reshape(problem.width, -1))
        else:
            gradients = gradient.reshape(-1, problem.width)[problem.lead :].T
            lam = float(penalty.pressures(gradients).max(initial=0))
            residual = residual[:0]
        if lam and self.rows and np.abs(gradients).max() <= ROUNDING * self.rows.constants[1]:
            lam = 0.0  # nothing is left to explain, as for a constant response
        if lam and not penalty.l1_ratio:
            lam = math.inf
        facts = np.array([[value, 0, 0]])
        self.trail = Trail(np.array([lam]), point[None], gradient[None], residual[None], facts)
        return lam

    def warm(self, coefs: Floats, lam: float) -> None:
        """Continue from the coefficients (p, width) if they are nearer to `lam` than the top is."""
        problem, penalty = self.problem, self.penalty
        coefs = np.clip(coefs, penalty.lower[:, None], penalty.upper[:, None])
        if self.screening:
            self.hold(np.setdiff1d(np.flatnonzero(coefs.any(axis=1)), self.held))
        cold = self.trail
        leading = self.trail.points[-1, : problem.lead * problem.width]
        point = np.append(leading, coefs[self.held])
        value = self.newton.fit(0, point, np.arange(len(point)), False)[3]
        if value <= self.top.values[0] and not self.begin(point) >= 0.5 * lam:
            self.begin(cold.points[-1])
            self.trail = cold

    def solve(
        self, lambdas: Floats, max_size: int | None = None, automatic: bool = False
    ) -> Models:
        """Solve falling lambdas, up to the last model within `max_size`.

        An `automatic` grid also ends once the fit stops improving.
        """
        limit = self.problem.p if max_size is None else max_size
        require_memory(
            32.0 * len(lambdas) * (len(self.held) + 1) * self.problem.width,
            f"A path of {len(lambdas)} models",
        )
        above = int(np.count_nonzero(lambdas >= self.lambda_max))
        parts = [self.top.take(np.zeros(above, np.intp))]
        if self.penalty.unpenalised.size and self.top.sizes[0] > limit:
            raise ValueError(f"max_size is {limit}, below the number of unpenalised columns.")
        steps, wanted = self.bridge(lambdas[above:])
        done = 0
        while done < len(steps):
            size = BATCH if self.screening or self.problem.work > UNSCREENED else len(steps)
            batch = steps[done : done + size]
            trail, ended = self.advance(batch, limit, self.null_value * automatic)
            keep = wanted[done : done + len(trail.lambdas)]
            done += len(keep)
            if ended and not keep[-1] and trail.facts[-1, 2] <= 2 * limit:
                ended = False  # a bridge's model ends nothing, unless far too large
            parts.append(self.models(trail).take(keep & (trail.facts[:, 2] <= limit)))
            report(done, len(steps))
            if ended:
                break
        return Models.join(parts)

    def bridge(self, lambdas: Floats) -> tuple[Floats, Any]:
        """Fill the long gaps, from which a cold start would be slow. Marks the caller's lambdas."""
        edges = np.concatenate([self.trail.lambdas[-1:], lambdas])
        gaps = (edges[1:] < LONGEST_STEP * edges[:-1]).nonzero()[0]
        steps, wanted = lambdas, np.ones(len(lambdas), bool)
        if not self.penalty.l1_ratio:
            return steps, wanted
        for gap in gaps[::-1]:
            # Far enough down, every column that can enter has; on tall data that is soon.
            depth = 1e-2 if 2 * self.problem.p < self.problem.count else 1e-7
            high, low = edges[gap], max(edges[gap + 1], depth * self.lambda_max)
            count = max(math.ceil(math.log(low / high) / math.log(LONGEST_STEP)), 0)
            extra = np.geomspace(high, low, count + 1)[1:]
            extra = extra[extra > edges[gap + 1] * 1.001]
            steps, wanted = (
                np.insert(steps, gap, extra),
                np.insert(wanted, [gap] * len(extra), False),
            )
        return steps, wanted

    def advance(self, batch: Floats, limit: int, null_value: float) -> tuple[Trail, bool]:
        """The verified models at the first few lambdas of a batch, and whether the path ends."""
        problem, width = self.problem, self.problem.width
        if self.screening:
            batch = batch[batch >= LONGEST_STEP**2 * batch[0]]
            used = self.trail.points.any(axis=0).reshape(-1, width)[problem.lead :].any(axis=1)
            self.hold(*self.screening.choose(float(batch[-1]), self.held, self.held[used]))
        known, trail = len(self.trail.lambdas), self.trail.extended(batch)
        recruit(self.entries)
        filled, ended = self.newton.path(known, *trail, limit, null_value, self.top.values[0])
        passed = filled
        if self.screening:
            residuals = trail.residuals[known:filled].reshape((filled - known) * width, -1)
            passed = known + self.screening.verify(residuals, batch[: filled - known], self.held)
        self.trail = trail.rows(max(passed - HISTORY, 0), passed)
        return trail.rows(known, passed), ended and passed == filled

    def hold(self, picks: Indices, spare: Indices | None = None) -> None:
        """Bring columns into the working set, in the `spare` places first."""
        assert self.rows is not None
        if not len(picks):
            return
        problem, trail, width = self.problem, self.trail, self.problem.width
        reused = picks[:0] if spare is None else spare[: len(picks)]
        added = np.arange(len(self.held), len(self.held) + len(picks) - len(reused))
        places = np.concatenate([reused, added])
        self.held = np.concatenate([self.held, added])
        self.held[places] = picks
        objective = self.newton.objective
        assert isinstance(objective, ColumnObjective)
        slots, storage = problem.lead + places, objective.columns
        self.newton.release(slots[: len(reused)])
        self.rows.load(storage, slots, picks)
        self.newton.penalty.load(slots, self.penalty.table[:, picks])

        known = len(trail.lambdas)
        points, gradients = np.zeros((2, known, (problem.lead + len(self.held)) * width))
        points[:, : trail.points.shape[1]] = trail.points
        gradients[:, : trail.points.shape[1]] = trail.gradients
        products = storage.products(slots, trail.residuals.reshape(known * width, -1))
        products = products.reshape(known, width, -1).transpose(0, 2, 1) / problem.weight
        gradients.reshape(known, -1, width)[:, slots] = products
        if len(self.held) == problem.p:
            self.screening = None
            trail = trail._replace(residuals=trail.residuals[:, :0])
        self.trail = trail._replace(points=points, gradients=gradients)
