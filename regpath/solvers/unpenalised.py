"""Fits on given supports, and the check that a fit is finite at all."""

from __future__ import annotations

import numpy as np

from regpath._linalg import factorise
from regpath._newton import Newton
from regpath._objective import Objective
from regpath._types import Floats, Indices, Mask
from regpath.data.problem import Problem
from regpath.solvers.models import Models
from regpath.solvers.penalty import ElasticNet

TOL = 1e-9  # of a ridge fit; with no ridge, fits run to rounding error
# A direction that has lost this much of the curvature it had in the null model leads to infinity.
VANISHED = 1e-9


class Supports:
    """Fits supports within the sorted columns `picks`, with a ridge `l2` and a penalty's bounds."""

    def __init__(
        self,
        problem: Problem,
        picks: Indices,
        l2: float = 0,
        penalty: ElasticNet | None = None,
        objective: Objective | None = None,
    ) -> None:
        self.problem, self.picks, self.l2 = problem, picks, l2
        self.objective = objective or problem.objective(picks)
        penalty = penalty or ElasticNet(problem, 0, 1)
        self.newton = Newton(self.objective, penalty.kernel(picks, self.objective.slots, TOL))
        self.leading = np.arange(problem.lead * problem.width)
        self.null: Floats = np.zeros(self.objective.slots * problem.width)
        self.null[self.leading] = problem.start()
        self.null, _, _, self.null_value, _ = self.newton.fit(0, self.null, self.leading)

    def live(self, support: Mask) -> Indices:
        """The coordinates of the intercept and of a support of shape (len(picks), width)."""
        return np.append(self.leading, len(self.leading) + support.ravel().nonzero()[0])

    def fit(self, supports: Mask, starts: Models | None = None) -> Models:
        """One model for each support. Each begins at its row of `starts`, or at the null model."""
        points = np.empty((len(supports), len(self.null)))
        values, kkt = np.empty((2, len(supports)))
        for m, support in enumerate(supports):
            if m and np.array_equal(support, supports[m - 1]):
                points[m], values[m], kkt[m] = points[m - 1], values[m - 1], kkt[m - 1]
                continue
            start = self.null if starts is None else starts.point(m, self.picks, self.problem.lead)
            points[m], _, _, values[m], kkt[m] = self.newton.fit(self.l2, start, self.live(support))
        return Models.unpack(self.problem, self.picks, points, values, kkt)

    def values(self, models: Models) -> Floats:
        """The loss of some models, as they are."""
        points = (models.point(m, self.picks, self.problem.lead) for m in range(len(models.kkt)))
        return np.array([self.objective.at(point)[0] for point in points])

    def diverges(self, point: Floats, free: Mask) -> bool:
        """Whether the loss has gone flat along the `free` coordinates, as on separable classes."""
        if not self.problem.family.can_diverge or not free.any():
            return False
        live = self.live(free)
        reference = self.objective.derivatives(self.null, live)[2]
        hessian = self.objective.derivatives(point, live)[2]
        return factorise(has_flattened, hessian, reference)


def has_flattened(hessian: Floats, reference: Floats) -> bool:
    if not np.isfinite(hessian).all():
        return True
    spectrum, basis = np.linalg.eigh(reference)
    kept = spectrum > 1e-10 * spectrum[-1]
    whitened = basis[:, kept] / np.sqrt(spectrum[kept])
    return (
        bool(kept.any()) and not np.linalg.eigvalsh(whitened.T @ hessian @ whitened)[0] > VANISHED
    )


def diverging(problem: Problem, models: Models, free: Mask) -> Mask:
    """Which models have no finite minimum along their `free`, unpenalised, coordinates."""
    out = np.zeros(len(free), bool)
    if problem.family.can_diverge and free.any():
        supports = Supports(problem, models.picks)
        for m in np.flatnonzero(free.any(axis=(1, 2))).tolist():
            out[m] = supports.diverges(models.point(m, models.picks, problem.lead), free[m])
    return out
