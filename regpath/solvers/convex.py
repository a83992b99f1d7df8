"""Screen, solve and verify: the loop behind every elastic-net path.

A batch of lambdas is solved on a working set, and one pass over X then checks every other column.
Models before the first that fails are kept, and the columns that failed it join the set.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from regpath._newton import Newton
from regpath._objective import ColumnObjective
from regpath._runtime import report, require_memory
from regpath._types import Floats, Indices
from regpath.data.problem import Problem
from regpath.data.rows import RowProblem
from regpath.solvers.models import Models
from regpath.solvers.penalty import ElasticNet

BATCH = 8  # lambdas to a pass over X: fewer passes against more work lost to a failure
HISTORY = 4  # models that the kernel extrapolates from
LONGEST_STEP = 0.7  # ratio of lambdas; longer steps are bridged by models that are not returned
UNSCREENED = 30_000  # entries of X up to which all columns are held from the start
ROUNDING = 4 * np.finfo(float).eps  # of a gradient, relative to the terms that cancel in it
# Means, in deviations, at which rounding the caller's intercept takes a share of the tolerance.
FAR_MEANS = 1e5
ONE = np.ones(1)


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


def candidates(likely: int, active: int, sparse: bool) -> int:
    """How many inactive columns to hold, when `likely` of them are forecast to enter.

    More make each gradient dearer, and fewer make batches fail. These shares fail about one batch
    in ten. The cap guards against a wild forecast. Holding a sparse column copies nothing.
    """
    return min(int(1.3 * likely + 0.15 * active) + 40, 2 * active + 200) * (2 if sparse else 1)


class ConvexSolver:
    """Solves lambdas in any order, each from the last. `held` names the column in each slot."""

    def __init__(self, problem: Problem, penalty: ElasticNet, tol: float, aim: float = 1) -> None:
        """Models are solved to `aim` times `tol` where they can be, and certified at `tol`."""
        self.rows = problem if isinstance(problem, RowProblem) else None
        if self.rows and np.abs(problem.scaling.center) @ problem.scaling.factor > FAR_MEANS:
            aim = min(aim, 0.5)
        self.problem, self.penalty, self.accuracy = problem, penalty, aim * tol
        self.screening = bool(self.rows and penalty.l1_ratio and problem.work > UNSCREENED)
        self.held = penalty.unpenalised if self.screening else np.arange(problem.p)
        objective = problem.objective(self.held, problem.p)
        self.newton = Newton(objective, penalty.kernel(self.held, objective.slots, tol), aim)
        self.recent: list[tuple[float, Floats]] = []  # gradients of all columns, by lambda
        self.unmet: Floats | None = None  # the pressures that failed the last batch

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
            assert self.rows is not None
            vectors = residual.reshape(problem.width, -1)
            gradients, *errors = self.rows.survey(vectors)
            high = penalty.pressure(gradients, ONE, (errors[0], errors[1]))
            low = penalty.pressure(gradients, ONE, (-errors[0], errors[1]))
            picks = (high >= low.max()).nonzero()[0] if high.any() else np.arange(1)
            lam = float(self.exact_pressures(vectors, ONE, picks).max())
            self.recent = [(lam, gradients)]
        else:
            gradients = gradient.reshape(-1, problem.width)[problem.lead :].T.copy()
            lam = float(penalty.pressure(gradients, ONE).max()) if problem.p else 0.0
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
        cold = self.trail, self.recent
        leading = self.trail.points[-1, : problem.lead * problem.width]
        found = self.begin(np.append(leading, coefs[self.held]))
        if not (self.trail.facts[0, 0] <= self.top.values[0] and found >= 0.5 * lam):
            self.trail, self.recent = cold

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
        if self.screening:
            batch = batch[batch >= LONGEST_STEP**2 * batch[0]]
            self.screen(float(batch[-1]))
        known, trail = len(self.trail.lambdas), self.trail.extended(batch)
        filled, ended = self.newton.path(known, *trail, limit, null_value, self.top.values[0])
        passed = known + self.verify(trail.rows(known, filled)) if self.screening else filled
        self.trail = trail.rows(max(passed - HISTORY, 0), passed)
        return trail.rows(known, passed), ended and passed == filled

    def screen(self, lam: float) -> None:
        """Hold the columns whose gradients, extrapolated to `lam`, come nearest to entering."""
        problem, lead = self.problem, self.problem.lead
        (first, before), (last, latest) = self.recent[0], self.recent[-1]
        points = self.trail.points.reshape(len(self.trail.points), -1, problem.width)
        active = self.held[points[:, lead:].any(axis=(0, 2))]
        if not lam:
            self.hold(np.setdiff1d(np.arange(problem.p), self.held))
            return
        if first > last > lam:
            latest = latest + min((last - lam) / (first - last), BATCH) * (latest - before)
        scores = self.penalty.pressure(latest, np.array([lam]))
        if self.unmet is not None:
            # Those that failed the last batch outrank all others, which guarantees progress.
            np.maximum(scores, self.unmet * (1 + (self.unmet > 1) * scores.max()), out=scores)
        scores[active] = 0
        sparse = bool(self.rows and self.rows.design.sparse)
        count = candidates(int(np.count_nonzero(scores > 1)), len(active), sparse)
        if self.unmet is not None:  # some of the chosen may be held already
            count += len(self.held) - len(active)
        if len(active) + count > 0.9 * problem.p:
            self.hold(np.setdiff1d(np.arange(problem.p), self.held))
            return
        needed = np.zeros(problem.p, bool)
        needed[np.argpartition(scores, -count)[-count:]] = True
        needed[active] = needed[self.penalty.unpenalised] = True
        spare = (~needed[self.held]).nonzero()[0]
        needed[self.held] = False
        spare = spare[scores[self.held[spare]].argsort()] if self.unmet is None else spare[:0]
        self.hold(needed.nonzero()[0], spare)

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
            self.screening = False
            trail = trail._replace(residuals=trail.residuals[:, :0])
        self.trail = trail._replace(points=points, gradients=gradients)

    def verify(self, trail: Trail) -> int:
        """How many of these models, from the first on, no column outside the set would change."""
        assert self.rows is not None
        width, lambdas = self.problem.width, trail.lambdas
        vectors = trail.residuals.reshape(len(lambdas) * width, -1)
        gradients, row_error, column_error = self.rows.survey(vectors)
        bounds = self.penalty.pressure(gradients, lambdas, (row_error, column_error))
        bounds[self.held] = 0
        suspects = (bounds > 1).nonzero()[0]
        passed, self.unmet = len(lambdas), None
        if suspects.size:
            exact = self.exact_pressures(vectors, lambdas, suspects)
            failed = (exact > 1).any(axis=1)
            if failed.any():
                passed, self.unmet = int(failed.argmax()), np.minimum(bounds, 1)
                self.unmet[suspects] = exact.max(axis=0) * np.where(exact[passed] > 1, 1e3, 1)
        for m in range(max(passed - 3, 0), passed):
            self.recent = [*self.recent[-2:], (lambdas[m], gradients[m * width : (m + 1) * width])]
        return passed

    def exact_pressures(self, vectors: Floats, lambdas: Floats, picks: Indices) -> Floats:
        """The pressure on some columns at each lambda, in full precision."""
        assert self.rows is not None
        rising, falling = self.penalty.reach
        gradients = self.rows.products(vectors, picks)
        pulls = np.maximum(-gradients * rising[picks], gradients * falling[picks])
        return pulls.reshape(len(lambdas), -1, len(picks)).max(axis=1) / lambdas[:, None]
