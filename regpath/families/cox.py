"""Survival times and Cox's proportional hazards."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regpath._cox import PartialLikelihood
from regpath._linalg import reciprocal
from regpath._options import one_of
from regpath._types import Floats, Indices
from regpath._vectors import as_array, check_rows, labels, numbers, reject
from regpath.families.base import Classes, Compiled
from regpath.families.influence import Directions, Influence


class Survival:
    """The response of a Cox model.

    Parameters
    ----------
    time
        When each row's event or censoring happened.
    event
        1 or True for an event, 0 or False for censoring.
    start
        When each row came under observation, for (start, time] data.
    strata
        Labels of groups that each have their own baseline hazard.
    """

    def __init__(
        self,
        time: ArrayLike,
        event: ArrayLike,
        start: ArrayLike | None = None,
        strata: ArrayLike | None = None,
    ) -> None:
        self.time, self.event = numbers(time, "time"), numbers(event, "event")
        self.start = None if start is None else numbers(start, "start")
        self.strata = None if strata is None else labels(strata, "strata")
        for name, values in vars(self).items():
            if values is not None:
                check_rows(values, name, self.time.size)
        if not np.isin(self.event, (0, 1)).all():
            swapped = np.isin(self.time, (0, 1)).all()
            raise ValueError(
                f"event must be 0 (censored) or 1, but holds {np.unique(self.event)[:4].tolist()}. "
                + (
                    "The columns look swapped: the order is time, event."
                    if swapped
                    else "Say which code is the event, as in status == 2."
                )
            )
        if self.start is None:
            reject(self.time < 0, "time", "is negative", self.time)
        else:
            reject(self.start >= self.time, "start", "is not before time", self.start)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.time.shape

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Any) -> Survival:
        return Survival(**{k: v[rows] for k, v in vars(self).items() if v is not None})

    def __repr__(self) -> str:
        return f"Survival({len(self)} rows, {int(self.event.sum())} events)"


class RiskSets(NamedTuple):
    """The distinct event times in order within each stratum, and where each row is at risk."""

    times: Floats
    strata: Indices
    last: Indices
    entry: Indices
    failures: Indices
    failed_weight: Floats


def risk_sets(y: Survival, weights: Floats) -> RiskSets:
    stratum = np.zeros(len(y), np.intp)
    if y.strata is not None:
        stratum = np.unique(y.strata, return_inverse=True)[1]
    failed = (y.event > 0) & (weights > 0)
    clock = np.unique(y.time[failed])
    span = len(clock) + 1

    def key(times: Floats) -> Indices:
        return stratum * span + np.searchsorted(clock, times, side="right")

    ends = key(y.time)
    keys, which, failures = np.unique(ends[failed], return_inverse=True, return_counts=True)

    def latest(row_keys: Indices) -> Indices:
        index = np.searchsorted(keys, row_keys, side="right") - 1
        found = (index >= 0) & (np.append(keys // span, -1)[index] == stratum) & (weights > 0)
        return np.where(found, index, len(keys))

    last = latest(ends)
    entry = np.full(len(y), len(keys)) if y.start is None else latest(key(y.start))
    never = entry == last
    last[never] = entry[never] = len(keys)
    total = np.bincount(which, weights[failed], len(keys)).astype(float)
    return RiskSets(clock[keys % span - 1], keys // span, last, entry, failures, total)


class Cox(Compiled):
    """Proportional hazards. The response is a `Survival`, or two columns (time, event).

    Parameters
    ----------
    ties
        "efron" or "breslow".
    """

    name = "cox"
    has_intercept = diagonal = False
    concordance = 2

    def __init__(self, ties: str = "efron") -> None:
        self.ties = one_of(ties, "ties", ("efron", "breslow"))

    def read(self, y: Any, classes: Classes = None) -> tuple[Survival, Classes]:
        if isinstance(y, Survival):
            return y, None
        table = as_array(y, "y")
        if table.ndim != 2 or table.shape[1] != 2:
            raise ValueError(
                "For cox, y must be Survival(time, event) or two columns (time, event); "
                f"got shape {table.shape}."
            )
        return Survival(table[:, 0], table[:, 1]), None

    def check_fit(self, y: Survival, weights: Floats, classes: Classes) -> None:
        if not weights @ y.event:
            raise ValueError("y has no events with positive weight, so cox has nothing to fit.")

    def terms(self, sets: RiskSets) -> Indices:
        return sets.failures if self.ties == "efron" else np.ones_like(sets.failures)

    def kernel(self, y: Survival, weights: Floats, width: int = 1) -> PartialLikelihood:
        sets = risk_sets(y, weights)
        terms = self.terms(sets)
        linked = (np.diff(sets.strata, append=-1) == 0).astype(float)
        return PartialLikelihood(
            weights, y.event, sets.last, sets.entry, terms, sets.failed_weight / terms, linked
        )

    def mean(self, eta: Floats) -> Floats:
        return np.exp(eta)

    def saturated(self, y: Survival, weights: Floats) -> float:
        sets = risk_sets(y, weights)
        terms = self.terms(sets)
        share = np.repeat(sets.failed_weight / terms, terms)
        remaining = np.repeat(np.cumsum(terms), terms) - np.arange(terms.sum())
        return float(share @ np.log(share * remaining))

    def observations(self, y: Survival, weights: Floats) -> int:
        return int(np.count_nonzero(weights * y.event))

    def strata(self, y: Survival) -> NDArray[Any]:
        return y.event

    def residuals(self, y: Survival, weights: Floats, eta: Floats) -> Floats:
        """The martingale residuals."""
        return -self.kernel(y, weights).gradient(eta) * reciprocal(weights)

    def influence(
        self, y: Survival, weights: Floats, eta: Floats, directions: Directions
    ) -> Influence:
        """Leaving a row out moves the fit by information^-1 score, along which its own part of the
        deviance rises, to first order, by twice the displacement.
        """
        kernel = self.kernel(y, weights)
        leverage, displacement = np.zeros((2, len(y)))
        for block in directions.by_steps():
            scores, information = kernel.contributions(eta, block)
            leverage += information.sum(axis=0)
            displacement += np.sum(scores**2, axis=0)
        deviance = 2 * (kernel.totals(eta[None])[0] - self.saturated(y, weights))
        return Influence(leverage, displacement, max(deviance, 0) + 2 * displacement.sum())
