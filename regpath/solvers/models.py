"""Fitted models in the kernels' units."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from regpath._types import Floats, Indices
from regpath.data.problem import Problem


class Models(NamedTuple):
    """m models on the candidate columns `picks`."""

    picks: Indices
    coefs: Floats  # (m, len(picks), width)
    intercepts: Floats  # (m, width)
    values: Floats  # half the deviance over the total weight
    kkt: Floats

    @classmethod
    def unpack(
        cls, problem: Problem, picks: Indices, points: Floats, values: Any, kkt: Any
    ) -> Models:
        """From kernel points (m, slots * width), whose leading slot may be the intercept."""
        blocks = points.reshape(len(points), problem.lead + len(picks), problem.width)
        intercepts = blocks[:, 0] if problem.lead else np.zeros((len(points), problem.width))
        return cls(
            picks, blocks[:, problem.lead :], intercepts, np.asarray(values), np.asarray(kkt)
        )

    @classmethod
    def join(cls, parts: Sequence[Models]) -> Models:
        """All the models, on the sorted union of the columns that any of them uses."""
        used = [np.nonzero(part.coefs.any(axis=(0, 2)))[0] for part in parts]
        columns = [part.picks[places] for part, places in zip(parts, used, strict=True)]
        picks = np.bincount(np.concatenate(columns)).nonzero()[0]
        intercepts, values, kkt = map(np.concatenate, zip(*(p[2:] for p in parts), strict=True))
        coefs, start = np.zeros((len(values), len(picks), intercepts.shape[1])), 0
        for part, places, own in zip(parts, used, columns, strict=True):
            rows = slice(start, start + len(part.values))
            coefs[rows, picks.searchsorted(own)] = part.coefs[:, places]
            start = rows.stop
        return cls(picks, coefs, intercepts, values, kkt)

    def take(self, rows: Any) -> Models:
        return Models(self.picks, *(field[rows] for field in self[1:]))

    def point(self, row: int, picks: Indices, lead: int) -> Floats:
        """One model as a kernel's point on other columns, which are sorted."""
        coefs = np.zeros((lead + len(picks), self.coefs.shape[2]))
        coefs[:lead] = self.intercepts[row]
        shared = np.isin(self.picks, picks)
        coefs[lead + picks.searchsorted(self.picks[shared])] = self.coefs[row, shared]
        return coefs.ravel()

    @property
    def sizes(self) -> Indices:
        return self.coefs.any(axis=2).sum(axis=1)
