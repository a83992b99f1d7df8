"""Choose the columns of a working set, and check that no other column belongs in it."""

from __future__ import annotations

from collections import deque

import numpy as np

from regpath._simd import vectorised
from regpath._types import Floats, Indices
from regpath.data.rows import RowProblem
from regpath.solvers.penalty import ElasticNet

kernel = vectorised("_screen")

FARTHEST = 8  # steps over which gradients are extrapolated
MOST = 0.9  # share of the columns beyond which screening saves nothing
ONE = np.ones(1)


def candidates(likely: int, active: int, sparse: bool) -> int:
    """How many inactive columns to hold, when `likely` of them are forecast to enter.

    More make each gradient dearer, and fewer make batches fail. These shares fail about one batch
    in ten. The cap guards against a wild forecast. Holding a sparse column copies nothing.
    """
    return min(int(1.3 * likely + 0.15 * active) + 40, 2 * active + 200) * (2 if sparse else 1)


class Screening:
    """Follows the gradients along a path. Residuals have a row for each model and class."""

    def __init__(self, problem: RowProblem, penalty: ElasticNet) -> None:
        self.problem, self.penalty = problem, penalty
        self.screen = kernel.Screen(*penalty.reach, problem.width)
        self.recent: deque[tuple[float, Floats]] = deque(maxlen=3)  # gradients, by lambda
        self.unmet: Floats | None = None  # the pressures that failed the last batch

    def begin(self, residuals: Floats) -> tuple[float, Floats]:
        """Start from one model. Returns its largest pressure at lambda 1, and its gradients."""
        screen = self.screen
        gradients, row_error, column_error = self.problem.survey(residuals)
        screen.bound(gradients, -row_error, column_error, ONE)
        least = screen.scores.max()
        screen.bound(gradients, row_error, column_error, ONE)
        picks = screen.above(least * (1 - 1e-9))
        lam = float(self.pressures(residuals, ONE, picks).max()) if picks.size else 0.0
        self.recent.clear()
        self.recent.append((lam, gradients))
        return lam, gradients

    def choose(self, lam: float, held: Indices, active: Indices) -> tuple[Indices, Indices]:
        """The columns to bring in before `lam`, and the places in `held` that they may take."""
        screen, scores, p = self.screen, self.screen.scores, self.problem.p
        count = p
        if lam:
            (first, before), (last, latest) = self.recent[0], self.recent[-1]
            steps = min((last - lam) / (first - last), FARTHEST) if first > last > lam else 0
            screen.extrapolate(before, latest, steps, lam)
            if self.unmet is not None:
                # Those that failed the last batch outrank all others, which guarantees progress.
                np.maximum(scores, self.unmet * (1 + (self.unmet > 1) * scores.max()), out=scores)
            scores[active] = 0
            count = candidates(screen.count(1), len(active), self.problem.design.sparse)
            if self.unmet is not None:  # some of the chosen may be held already
                count += len(held) - len(active)
        if len(active) + count > MOST * p:
            return np.setdiff1d(np.arange(p), held), held[:0]
        chosen = screen.highest(count)
        scores[chosen] = scores[active] = scores[self.penalty.unpenalised] = np.inf
        standing = scores[held]
        spare = (standing < (np.inf if self.unmet is None else 0)).nonzero()[0]
        scores[held] = 0
        return chosen[scores[chosen] > 0], spare[standing[spare].argsort()]

    def verify(self, residuals: Floats, lambdas: Floats, held: Indices) -> int:
        """How many of these models, from the first on, no column outside `held` would change."""
        screen, width = self.screen, self.problem.width
        survey = self.problem.survey(residuals)
        screen.bound(*survey, lambdas)
        screen.scores[held] = 0
        suspects = screen.above(1)
        passed, self.unmet = len(lambdas), None
        if suspects.size:
            exact = self.pressures(residuals, lambdas, suspects)
            failed = (exact > 1).any(axis=1)
            if failed.any():
                passed, self.unmet = int(failed.argmax()), np.minimum(screen.scores, 1)
                self.unmet[suspects] = exact.max(axis=0) * np.where(exact[passed] > 1, 1e3, 1)
        for m in range(max(passed - 3, 0), passed):
            self.recent.append((lambdas[m], survey.gradients[m * width : (m + 1) * width]))
        return passed

    def pressures(self, residuals: Floats, lambdas: Floats, picks: Indices) -> Floats:
        """The pressure on some columns at each lambda, in full precision."""
        pulls = self.penalty.pressures(self.problem.products(residuals, picks), picks)
        return pulls.reshape(len(lambdas), -1, len(picks)).max(axis=1) / lambdas[:, None]
