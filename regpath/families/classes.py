"""Responses that are classes."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from regpath import _loss
from regpath._types import Floats, Indices
from regpath._vectors import labels, reject
from regpath.families.base import Classes, Compiled, log_gamma
from regpath.families.influence import Directions, Influence, joined, of_blocks


class Binomial(Compiled):
    """Logistic regression on two labels, or on proportions whose weights are the trials."""

    name = "binomial"

    def read(self, y: Any, classes: Classes = None) -> tuple[Floats, Classes]:
        values = labels(y, "y")
        if classes is None:
            classes = np.unique(values)
        if are_proportions(values) and are_proportions(classes):
            whole = classes.dtype.kind != "f" and len(classes) == 2
            return values.astype(float), classes if whole else np.array([0.0, 1.0])
        if len(classes) == 1:
            raise ValueError(f"y has only one class, {classes[0].item()!r}; binomial needs two.")
        if len(classes) > 2:
            raise ValueError(
                f"y has {len(classes)} classes, and binomial takes two, or proportions in "
                '[0, 1]. Use family="multinomial" for more.'
            )
        return encode(values, classes).astype(float), classes

    def check_fit(self, y: Floats, weights: Floats, classes: Classes) -> None:
        require_each(np.array([weights @ (1 - y), weights @ y]), classes)

    def kernel(self, y: Floats, weights: Floats, width: int = 1) -> _loss.Loss:
        return _loss.Logistic(y, weights)

    def mean(self, eta: Floats) -> Floats:
        return np.exp(-np.logaddexp(0, -eta))

    def link(self, mean: Floats) -> Floats:
        return np.log(mean) - np.log1p(-mean)

    def least_loss(self, y: Floats) -> Floats:
        out, inside = np.zeros(len(y)), (y > 0) & (y < 1)
        share = y[inside]
        out[inside] = -share * np.log(share) - (1 - share) * np.log1p(-share)
        return out

    def log_likelihood_constant(self, y: Floats, weights: Floats) -> float:
        inside = (y > 0) & (y < 1)
        if not inside.any():
            return 0.0
        trials, successes = weights[inside], (weights * y)[inside]
        ways = log_gamma(trials + 1) - log_gamma(successes + 1) - log_gamma(trials - successes + 1)
        return -float(ways.sum())

    def strata(self, y: Floats) -> NDArray[Any]:
        return y > 0.5


class Multinomial(Compiled):
    """One linear predictor per class, each penalised on its own."""

    name = "multinomial"
    diagonal = False

    def read(self, y: Any, classes: Classes = None) -> tuple[Indices, Classes]:
        values = labels(y, "y")
        if classes is None:
            classes = np.unique(values)
            if values.dtype.kind == "f":
                reject(values % 1 != 0, "y", "is a fraction, not a class label,", values)
        if len(classes) < 2:
            raise ValueError(f"y has only one class, {classes[0].item()!r}.")
        return encode(values, classes), classes

    def check_fit(self, y: Indices, weights: Floats, classes: Classes) -> None:
        require_each(np.bincount(y, weights, self.width(classes)), classes)

    def kernel(self, y: Indices, weights: Floats, width: int = 1) -> _loss.Loss:
        return _loss.Softmax(y, weights, width)

    def width(self, classes: Classes) -> int:
        assert classes is not None
        return len(classes)

    def mean(self, eta: Floats) -> Floats:
        scores = np.exp(eta - eta.max(axis=-1, keepdims=True))
        return scores / scores.sum(axis=-1, keepdims=True)

    def start(self, y: Indices, weights: Floats, offset: Floats) -> Floats:
        return np.log(np.bincount(y, weights)) - offset @ weights / weights.sum()

    def strata(self, y: Indices) -> NDArray[Any]:
        return y

    def residuals(self, y: Indices, weights: Floats, eta: Floats) -> Floats:
        return ((y[:, None] == np.arange(eta.shape[1])) - self.mean(eta)) * (weights > 0)[:, None]

    def influence(
        self, y: Indices, weights: Floats, eta: Floats, directions: Directions
    ) -> Influence:
        """A row's information is R'R, with R = sqrt(weight * diag(p)) (I - 1 p')."""
        parts = []
        for rows, block in directions.by_rows():
            p, w = np.maximum(self.mean(eta[rows]), 1e-300), weights[rows, None]
            scaled = np.sqrt(w * p)[:, :, None] * (block - p[:, None] @ block)
            pearson = self.residuals(y[rows], weights[rows], eta[rows]) * np.sqrt(w) / np.sqrt(p)
            parts.append(of_blocks(pearson, scaled @ scaled.transpose(0, 2, 1)))
        return joined(parts)


def are_proportions(values: NDArray[Any]) -> bool:
    return values.dtype.kind in "biuf" and bool(values.min() >= 0 and values.max() <= 1)


def encode(values: NDArray[Any], classes: NDArray[Any]) -> Indices:
    """Each label's position among the sorted classes."""
    reject(~np.isin(values, classes), "y", "has a label that the fit has not seen", values)
    return np.searchsorted(classes, values)


def require_each(totals: NDArray[Any], classes: Classes) -> None:
    assert classes is not None
    if not totals.all():
        raise ValueError(
            f"y has no row of class {classes[np.argmin(totals)].item()!r} with positive weight, "
            "and a fit needs more than one class, each with at least one row."
        )
