"""Least squares."""

from __future__ import annotations

from regpath import _loss
from regpath._types import Floats
from regpath.families.base import Compiled, root_mean_square


class Gaussian(Compiled):
    """Half the squared error; the deviance is the residual sum of squares."""

    name = "gaussian"
    free_dispersion = True
    can_diverge = False

    def kernel(self, y: Floats, weights: Floats, width: int = 1) -> _loss.Loss:
        return _loss.Squared(y, weights)

    def magnitude(self, y: Floats, weights: Floats) -> float:
        return root_mean_square(y, weights)

    def residuals(self, y: Floats, weights: Floats, eta: Floats) -> Floats:
        return y - eta
