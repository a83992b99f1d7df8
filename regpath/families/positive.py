"""Counts and positive amounts, all with the log link."""

from __future__ import annotations

import math

import numpy as np

from regpath import _loss
from regpath._options import number
from regpath._types import Floats
from regpath._vectors import reject
from regpath.families.base import Classes, Compiled, log_gamma, root_mean_square

LARGEST_LOG = 700  # of a mean that float64 can hold


class LogLink(Compiled):
    def check(self, y: Floats) -> None:
        reject(y < 0, "y", f"is negative, which {self.name} does not allow,", y)

    def check_fit(self, y: Floats, weights: Floats, classes: Classes) -> None:
        if not weights @ y:
            raise ValueError(f"y is 0 in every row of positive weight: no {self.name} model fits.")

    def mean(self, eta: Floats) -> Floats:
        return np.exp(eta)

    def link(self, mean: Floats) -> Floats:
        return np.log(mean)

    def start(self, y: Floats, weights: Floats, offset: Floats) -> Floats:
        top = offset[0, weights > 0].max()
        return np.log(weights @ y / (np.exp(np.minimum(offset - top, 0)) @ weights)) - top

    def least_loss(self, y: Floats) -> Floats:
        return np.where(y > 0, self.loss(y, np.log(np.where(y > 0, y, 1))), 0)

    def magnitude(self, y: Floats, weights: Floats) -> float:
        eta = np.full(len(y), math.log(weights @ y / weights.sum()))
        _, gradient, curvature = self.rows(y, eta)
        return root_mean_square(np.abs(gradient) + curvature, weights)

    def information(self, y: Floats, eta: Floats) -> Floats:
        eta = np.clip(eta, -LARGEST_LOG, LARGEST_LOG)
        return self.curvature(self.mean(eta), eta)


class PowerVariance(LogLink):
    """Variance proportional to mean ** power."""

    power: float

    def check(self, y: Floats) -> None:
        if self.power >= 2:
            reject(y <= 0, "y", f"is not positive, which {self!r} needs,", y)
        super().check(y)

    def kernel(self, y: Floats, weights: Floats, width: int = 1) -> _loss.Loss:
        return _loss.Power(y, weights, self.power)


class Poisson(PowerVariance):
    """Counts or rates."""

    name = "poisson"
    power = 1.0

    def log_likelihood_constant(self, y: Floats, weights: Floats) -> float:
        return float(weights @ log_gamma(y + 1))


class Gamma(PowerVariance):
    """Positive amounts whose standard deviation grows with their mean; log link."""

    name = "gamma"
    power = 2.0
    free_dispersion = True


class Tweedie(PowerVariance):
    """Amounts with exact zeros, of variance proportional to mean ** power; log link.

    Parameters
    ----------
    power
        From 1 (Poisson's loss) to 2 (Gamma's). Outside that range the loss is not convex.
    """

    name = "tweedie"
    free_dispersion = True

    def __init__(self, power: float) -> None:
        self.power = number(power, "power", 1, 2)


class NegativeBinomial(LogLink):
    """Overdispersed counts, of variance mean + mean ** 2 / theta; log link.

    Parameters
    ----------
    theta
        The known shape. Large values approach Poisson.
    """

    name = "negative_binomial"

    def __init__(self, theta: float) -> None:
        self.theta = number(theta, "theta", strict=True)

    def kernel(self, y: Floats, weights: Floats, width: int = 1) -> _loss.Loss:
        return _loss.Overdispersed(y, weights, self.theta)

    def log_likelihood_constant(self, y: Floats, weights: Floats) -> float:
        ways = log_gamma(y + self.theta) - log_gamma(y + 1) - math.lgamma(self.theta)
        return -float(weights @ ways)
