"""What each row does to an unpenalised fit, by one Newton step on the other rows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from regpath._types import Floats

SATURATED = 1e-10  # a row whose leverage is this near to 1 cannot be predicted from the others


class Directions(Protocol):
    """The changes in the linear predictor along m steps that are orthonormal in the information."""

    def by_rows(self) -> Iterator[tuple[slice, Floats]]:
        """Some rows at a time, with shape (rows, width, m)."""

    def by_steps(self) -> Iterator[Floats]:
        """Some steps of a single predictor at a time, with shape (steps, n)."""


class Influence(NamedTuple):
    leverage: Floats  # each row's share of the information, times the number of parameters
    displacement: Floats  # step' information step, for the step that leaving the row out causes
    press: float


def of_single_rows(squares: Floats, leverage: Floats) -> Influence:
    """From squared Pearson residuals, which leaving a row out divides by (1 - leverage)^2."""
    with np.errstate(divide="ignore", invalid="ignore"):
        errors = squares / np.where(leverage > 1 - SATURATED, 0, 1 - leverage) ** 2
        return Influence(leverage, errors * leverage, np.where(errors >= 0, errors, np.inf).sum())


def of_blocks(residuals: Floats, hats: Floats) -> Influence:
    """The same for Pearson residuals (n, K) and the (n, K, K) blocks of the hat matrix."""
    leverage = np.einsum("ikk->i", hats)
    alone = leverage > 1 - SATURATED
    alone[alone] = np.linalg.eigvalsh(hats[alone])[:, -1] > 1 - SATURATED
    slack = np.eye(hats.shape[1]) - hats * ~alone[:, None, None]
    errors = np.linalg.solve(slack, residuals[:, :, None])
    displacement = np.where(alone, np.inf, np.sum(errors * (hats @ errors), axis=(1, 2)))
    return Influence(leverage, displacement, np.inf if alone.any() else np.sum(errors**2))


def joined(parts: list[Influence]) -> Influence:
    leverage, displacement, press = zip(*parts, strict=True)
    return Influence(np.concatenate(leverage), np.concatenate(displacement), sum(press))
