"""How a stepwise search ranks its moves: by a criterion, by tests, or by fit alone."""

from __future__ import annotations

import numpy as np

from regpath._types import Floats
from regpath.results.context import Context
from regpath.results.criteria import Criterion
from regpath.solvers.stepping import Moves

LEAST_GAIN = 1e-7  # in a criterion: a move must gain more than rounding error could


class Judge:
    """Ranks the moves from a model, the first of which is to stay."""

    def __init__(self, context: Context, criterion: str | None, p_enter: float, p_remove: float):
        self.context, self.criterion = context, criterion
        self.p_enter, self.p_remove = p_enter, p_remove
        self.rule = None if criterion in ("f", None) else Criterion(str(criterion), context)

    def rank(self, moves: Moves, size: int) -> tuple[Floats, dict[str, Floats]]:
        """A key that is lowest for the move to take, and the columns to show for it."""
        sizes = size + moves.columns
        if self.rule is not None:
            values = self.rule(moves.deviances, sizes + self.context.intercept, sizes)
            return values + LEAST_GAIN * (moves.columns != 0), {self.rule.name: values}
        counts = np.maximum(np.abs(moves.columns), 1)
        rates = (moves.deviances - moves.deviances[0]) / counts
        if self.criterion is None:
            return np.where(moves.columns == 0, np.inf, rates), {}
        statistics, p_values = self.test(moves, np.abs(rates), size)
        doubt = p_values + 1e-300 / (1 + statistics)  # p-values underflow long before F does
        leaving = (moves.columns < 0) & (p_values > self.p_remove)
        entering = (moves.columns > 0) & (p_values < self.p_enter)
        # The weakest term that may leave, else the strongest that may enter, else stay.
        keys = np.select([leaving, entering, moves.columns == 0], [-p_values, doubt, 2], 3 + doubt)
        name = "f" if self.context.family.free_dispersion else "lr"
        return np.nan_to_num(keys, nan=5), {name: statistics, "p_value": p_values}

    def test(self, moves: Moves, rates: Floats, size: int) -> tuple[Floats, Floats]:
        """Statistics and p-values from each move's change in deviance per column."""
        from scipy import special

        counts = np.where(moves.columns == 0, np.nan, np.abs(moves.columns))
        if not self.context.family.free_dispersion:
            return rates * counts, special.chdtrc(counts, rates * counts)
        larger = size + np.maximum(moves.columns, 0) + self.context.intercept
        spare = self.context.observations - larger
        spare = np.where((spare > 0) & (moves.columns != 0), spare, np.nan)
        with np.errstate(divide="ignore", invalid="ignore"):
            statistics = rates * spare / np.minimum(moves.deviances, moves.deviances[0])
        statistics[(rates == 0) & (spare > 0)] = 0  # even if nothing is left to explain
        return statistics, special.fdtrc(counts, spare, statistics)
