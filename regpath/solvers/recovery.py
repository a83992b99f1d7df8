"""Fits on given supports that try again where Newton's method stalls or runs away."""

from __future__ import annotations

import numpy as np

from regpath._types import Mask
from regpath.solvers.active import make_fitter
from regpath.solvers.models import Models
from regpath.solvers.penalty import RUNAWAY
from regpath.solvers.unpenalised import TOL, Supports


def fit_or_recover(fitter: Supports, supports: Mask, starts: Models | None = None) -> Models:
    """As `Supports.fit`."""
    models = fitter.fit(supports, starts)
    runaway = np.abs(models.coefs).sum(axis=(1, 2)) > RUNAWAY
    stalled = runaway | ~(models.kkt <= TOL)
    if stalled.any() and not fitter.problem.gaussian:
        eased = along_ridges(fitter, supports[stalled])
        better = (eased.kkt <= TOL) | runaway[stalled]
        better |= (eased.values < models.values[stalled]) & (not fitter.l2)
        for field, new in zip(models[1:], eased[1:], strict=True):
            field[stalled.nonzero()[0][better]] = new[better]
    return models


def along_ridges(fitter: Supports, supports: Mask) -> Models:
    """Fits under ever lighter ridges, which keep Newton's steps from where the loss is linear."""
    models = None
    for ridge in fitter.objective.curvature * 100.0 ** np.arange(1, -6, -1):
        models = Supports(fitter.problem, fitter.picks, fitter.l2 + ridge).fit(supports, models)
    fitter.newton = make_fitter(fitter)
    return fitter.fit(supports, models)
