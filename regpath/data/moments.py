"""Means and covariances that merge without losing digits."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from regpath._types import Floats


class Moments(NamedTuple):
    """Weighted moments of `count` rows. The covariance has the total `weight` as its divisor.

    A mean is `origin` + `gap`, kept apart so that means near 1e9 still subtract exactly.
    """

    count: int  # type: ignore[assignment]
    weight: float
    origin: Floats
    gap: Floats
    covariance: Floats

    @property
    def means(self) -> Floats:
        return self.origin + self.gap

    def merge(self, other: Moments) -> Moments:
        """The moments of both sets of rows. A column that is constant in both stays exactly so."""
        if not self.weight or not other.weight:
            return self if self.weight else other
        weight = self.weight + other.weight
        share = other.weight / weight
        distance = (other.origin - self.origin) + (other.gap - self.gap)
        covariance = (1 - share) * self.covariance + share * other.covariance
        covariance += share * (1 - share) * np.outer(distance, distance)
        gap = self.gap + share * distance
        return Moments(self.count + other.count, weight, self.origin, gap, covariance)

    def without_last(self) -> Moments:
        covariance = np.ascontiguousarray(self.covariance[:-1, :-1])
        return self._replace(origin=self.origin[:-1], gap=self.gap[:-1], covariance=covariance)
