"""Scores of m models on the same rows. Linear predictors have shape (m, width, n)."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from regpath._options import one_of
from regpath._ranks import concordant
from regpath._types import Floats, Indices
from regpath.families.base import Classes, Family
from regpath.families.classes import Binomial, Multinomial
from regpath.families.cox import Cox

Metric = str | Callable[..., float]


def check_metric(metric: Metric, family: Family) -> int:
    """The sign that makes lower better. A callable is a loss, unless it says otherwise."""
    if callable(metric):
        return -1 if getattr(metric, "higher_is_better", False) else 1
    valid = ["deviance", "concordance"] if isinstance(family, Cox) else ["deviance", "mse", "mae"]
    valid += ["misclassification"] * isinstance(family, Binomial | Multinomial)
    valid += ["auc"] * isinstance(family, Binomial)
    return -1 if one_of(metric, f"metric for {family.name}", valid) in ("auc", "concordance") else 1


def deviances(family: Family, y: Any, weights: Floats, eta: Floats) -> Floats:
    flat = np.ascontiguousarray(eta.reshape(len(eta), -1))
    losses = family.kernel(y, weights, eta.shape[1]).totals(flat)
    return 2 * (losses - family.saturated(y, weights))


def scores(
    metric: Metric, family: Family, y: Any, classes: Classes, weights: Floats, eta: Floats
) -> Floats:
    """Each model's weighted mean score."""
    check_metric(metric, family)
    shares = weights / weights.sum()
    if metric == "deviance":
        return deviances(family, y, weights, eta) / weights.sum()
    if metric == "concordance":
        return concordance(y, weights, eta[:, 0])
    if metric == "auc":
        return np.array([area_under_curve(y, weights, row) for row in eta[:, 0]])
    several = eta.shape[1] > 1
    if metric == "misclassification":
        wrong = eta.argmax(axis=1) != y if several else np.where(eta[:, 0] > 0, 1 - y, y)
        return wrong @ shares
    with np.errstate(over="ignore"):
        means = family.mean(eta.transpose(0, 2, 1)) if several else family.mean(eta[:, 0])
    if callable(metric):
        whole = classes is not None and np.all(y % 1 == 0)
        truth = classes[y.astype(np.intp)] if classes is not None and whole else y
        extra = {} if np.all(weights == weights[0]) else {"sample_weight": weights}
        return np.array([metric(truth, mean, **extra) for mean in means], dtype=float)
    errors = np.abs(means - (np.eye(eta.shape[1])[y] if several else y))
    errors = errors**2 if metric == "mse" else errors
    return (errors.sum(axis=2) if several else errors) @ shares


def ranks(values: Floats) -> Indices:
    return np.unique(values, return_inverse=True)[1]


def area_under_curve(y: Floats, weights: Floats, eta: Floats) -> float:
    """The chance that a success outranks a failure, ties counting half; NaN without both."""
    rank = ranks(eta)
    successes, failures = np.bincount(rank, weights * y), np.bincount(rank, weights * (1 - y))
    pairs = successes.sum() * failures.sum()
    return successes @ (np.cumsum(failures) - failures / 2) / pairs if pairs else np.nan


def concordance(y: Any, weights: Floats, etas: Floats) -> Floats:
    """Harrell's C: the chance that whoever fails has a higher risk than one who outlasts them."""
    n = len(y)
    strata = np.zeros(n, np.intp) if y.strata is None else ranks(y.strata)
    start = np.full(n, -np.inf) if y.start is None else y.start
    failed = (y.event > 0).nonzero()[0]
    # Going back in time, at each instant: late entrants leave, the censored join, the failures are
    # compared with everyone present, and then they join too.
    rows = np.concatenate([np.arange(n), np.arange(n), failed])
    times = np.concatenate([start, y.time, y.time[failed]])
    stage = np.concatenate([np.zeros(n), np.where(y.event > 0, 3, 1), np.full(len(failed), 2)])
    action = np.concatenate([np.full(n, -1), np.ones(n, np.intp), np.zeros(len(failed), np.intp)])
    order = np.lexsort((stage, -times, strata[rows]))
    rows, action = rows[order], action[order].astype(np.intp)
    return np.array([concordant(rows, action, ranks(eta), weights) for eta in etas])
