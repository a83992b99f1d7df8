"""The interface of a family."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from regpath import _loss
from regpath._types import Floats
from regpath._vectors import numbers
from regpath.families.influence import Directions, Influence, of_single_rows

Classes = NDArray[Any] | None


class Family:
    """A convex loss of a response `y` and a linear predictor `eta`.

    To fit your own, subclass this and write `loss`, `gradient` and `curvature`. Each takes two
    vectors and returns one value per row. Override `mean` and `link` for a link other than the
    identity, and `check` to refuse responses. The deviance is twice the weighted loss.
    """

    name: ClassVar[str] = "custom"
    has_intercept: ClassVar[bool] = True
    free_dispersion: ClassVar[bool] = False
    # Whether the Hessian in the linear predictor is diagonal: one number for each row.
    diagonal: ClassVar[bool] = True
    # Whether the loss can fall for ever along some direction, as it does on separable classes.
    can_diverge: ClassVar[bool] = False
    # A bound on |third derivative| / curvature, which lets a search end fits early; or 0.
    concordance: ClassVar[float] = 0

    def loss(self, y: Floats, eta: Floats) -> Floats:
        """Each row's loss."""
        raise NotImplementedError(f"{type(self).__name__} must define loss(y, eta).")

    def gradient(self, y: Floats, eta: Floats) -> Floats:
        """Its first derivative in `eta`."""
        raise NotImplementedError(f"{type(self).__name__} must define gradient(y, eta).")

    def curvature(self, y: Floats, eta: Floats) -> Floats:
        """Its second derivative in `eta`, which may be 0 but not negative."""
        raise NotImplementedError(f"{type(self).__name__} must define curvature(y, eta).")

    def mean(self, eta: Floats) -> Floats:
        """The prediction on the scale of the response."""
        return eta

    def link(self, mean: Floats) -> Floats:
        """The inverse of `mean`."""
        return mean

    def check(self, y: Floats) -> None:
        """Raise `ValueError` for a response that the loss does not accept."""

    def read(self, y: Any, classes: Classes = None) -> tuple[Any, Classes]:
        """The response as the kernel takes it, and its classes: those given, or else its own."""
        values = numbers(y, "y")
        self.check(values)
        return values, None

    def check_fit(self, y: Any, weights: Floats, classes: Classes) -> None:
        """Raise if no finite intercept fits these rows."""

    def kernel(self, y: Any, weights: Floats, width: int = 1) -> _loss.Loss:
        return _loss.Custom(y, weights, self)

    def width(self, classes: Classes) -> int:
        """The number of linear predictors."""
        return 1

    def start(self, y: Any, weights: Floats, offset: Floats) -> Floats:
        """A first guess at the intercepts."""
        mean = np.atleast_1d(weights @ y / weights.sum())
        return self.link(mean) - offset @ weights / weights.sum()

    def magnitude(self, y: Any, weights: Floats) -> float:
        """The size of the terms that cancel in a gradient, which sets its rounding error."""
        eta = np.full(len(y), self.start(y, weights, np.zeros((1, len(y))))[0])
        _, gradient, curvature = self.kernel(y, weights).rows(eta)
        return root_mean_square(np.abs(gradient) + curvature * np.abs(eta), weights)

    def least_loss(self, y: Any) -> Floats:
        """Each row's loss in the saturated model, from which the deviance is measured."""
        return np.zeros(len(y))

    def saturated(self, y: Any, weights: Floats) -> float:
        return float(weights @ self.least_loss(y))

    def log_likelihood_constant(self, y: Any, weights: Floats) -> float:
        """What the loss leaves out of the negative log-likelihood."""
        return 0.0

    def observations(self, y: Any, weights: Floats) -> int:
        """The n of the information criteria."""
        return int(np.count_nonzero(weights))

    def strata(self, y: Any) -> NDArray[Any] | None:
        """The labels that cross-validation spreads evenly over its folds."""
        return None

    def information(self, y: Floats, eta: Floats) -> Floats:
        """The expected curvature, from which standard errors follow."""
        return self.curvature(y, eta)

    def working_weights(self, y: Floats, weights: Floats, eta: Floats) -> Floats:
        """Each row's weight in a step of Fisher scoring."""
        return weights * np.maximum(self.information(y, counted(eta, weights)), 1e-300)

    def pearson(self, y: Floats, weights: Floats, eta: Floats) -> Floats:
        """The squared Pearson residuals."""
        eta = counted(eta, weights)
        gradient = self.kernel(y, weights).rows(eta)[1]
        return weights * gradient**2 / np.maximum(self.information(y, eta), 1e-300)

    def residuals(self, y: Any, weights: Floats, eta: Floats) -> Floats:
        """The deviance residuals. With several predictors, these and `eta` are (n, width)."""
        loss, gradient, _ = self.kernel(y, weights).rows(counted(eta, weights))
        return -np.sign(gradient) * np.sqrt(
            np.maximum(2 * weights * (loss - self.least_loss(y)), 0)
        )

    def influence(self, y: Any, weights: Floats, eta: Floats, directions: Directions) -> Influence:
        """What each row does to the unpenalised fit `eta`."""
        variances = [np.sum(block**2, axis=(1, 2)) for _, block in directions.by_rows()]
        leverage = self.working_weights(y, weights, eta) * np.concatenate(variances)
        return of_single_rows(self.pearson(y, weights, eta), leverage)

    def __repr__(self) -> str:
        settings = ", ".join(f"{key}={value!r}" for key, value in vars(self).items())
        return f"{type(self).__name__}({settings})"


class Compiled(Family):
    """A family whose loss lives in a kernel."""

    can_diverge: ClassVar[bool] = True
    concordance: ClassVar[float] = 1

    def rows(self, y: Floats, eta: Floats) -> Floats:
        return self.kernel(numbers(y, "y"), np.ones(len(y))).rows(numbers(eta, "eta"))

    def loss(self, y: Floats, eta: Floats) -> Floats:
        return self.rows(y, eta)[0]

    def gradient(self, y: Floats, eta: Floats) -> Floats:
        return self.rows(y, eta)[1]

    def curvature(self, y: Floats, eta: Floats) -> Floats:
        return self.rows(y, eta)[2]

    def magnitude(self, y: Any, weights: Floats) -> float:
        return 1.0


def counted(eta: Floats, weights: Floats) -> Floats:
    """A row of no weight can be predicted anywhere, so it is moved to where losses are finite."""
    return np.where(weights > 0, eta, 0)


def root_mean_square(values: Floats, weights: Floats) -> float:
    return float(np.sqrt(weights @ values**2 / weights.sum()))


def log_gamma(values: Floats) -> Floats:
    from scipy.special import gammaln

    return gammaln(values)
