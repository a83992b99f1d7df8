"""Information criteria, as functions of a model's deviance, degrees of freedom and size."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from regpath._options import number, one_of
from regpath._types import Floats
from regpath.families import is_built_in
from regpath.results.context import Context

NAMES = ("aic", "aicc", "bic", "ebic", "cp", "mse", "adj_r2", "gcv")


class Criterion:
    """One criterion for the models of one problem. Each rises with the deviance, or falls."""

    def __init__(
        self, name: str, context: Context, sigma2: float | None = None, gamma: float = 1.0
    ) -> None:
        self.name, self.context = one_of(name, "criterion", NAMES), context
        self.gamma = number(gamma, "gamma")
        self.sign = sign(name)
        self.largest_size = math.inf
        n = context.observations
        if sigma2 is not None:
            self.dispersion: float | None = number(sigma2, "sigma2", strict=True)
            return
        if context.gaussian and context.saturates:
            if name in ("aic", "bic", "cp"):
                raise ValueError(
                    f"With {context.candidates} columns and {n} rows, {name!r} would choose a "
                    'model that fits exactly. Pass sigma2 to select, use "ebic", or use '
                    "cross_validate."
                )
            if name == "ebic":
                self.largest_size = n / math.log(max(n, 2))
        self.dispersion = None
        if uses_dispersion(name, context.gaussian):
            self.dispersion = estimated_dispersion(name, context)

    def __call__(self, deviance: ArrayLike, df: ArrayLike, size: ArrayLike) -> Floats:
        """A model with no residual degrees of freedom gets the worst value."""
        deviance, df, size = np.broadcast_arrays(np.asarray(deviance, float), df, size)
        n = self.context.observations
        spare = n - df - (self.name == "aicc")
        with np.errstate(divide="ignore", invalid="ignore"):
            values = self.formula(deviance, df, size)
        valid = (spare > 1e-8) & (size <= self.largest_size) & ~np.isnan(values)
        return np.where(valid, values, self.sign * np.inf)

    def formula(self, deviance: Floats, df: Floats, size: Floats) -> Floats:
        context, name, n = self.context, self.name, self.context.observations
        if name == "mse":
            return deviance / (n - df)
        if name == "adj_r2":
            return 1 - deviance / (n - df) / np.divide(context.null_deviance, n - context.intercept)
        if name == "gcv":
            return deviance / (n * (1 - df / n) ** 2)
        misfit = n * np.log(deviance / n) if self.dispersion is None else deviance / self.dispersion
        if name == "cp":
            return misfit + 2 * df - n
        if not context.family.free_dispersion:
            misfit = misfit + context.log_likelihood_base
        if name == "aic":
            return misfit + 2 * df
        if name == "aicc":
            return misfit + 2 * df + 2 * df * (df + 1) / (n - df - 1)
        extension = 2 * self.gamma * size * math.log(max(context.candidates, 1))
        return misfit + df * math.log(n) + (extension if name == "ebic" else 0)

    def linear_form(self, least: int, largest: int, weight: float) -> tuple[Floats, Floats]:
        """By size, a slope and a penalty that rank deviance / weight as the criterion does.

        They end at the largest size that it can rank.
        """
        context, sizes = self.context, np.arange(largest + 1)
        unit = context.null_deviance or weight  # any other scale could swamp the penalties
        one, two = (self.sign * self(unit * d, sizes + context.intercept, sizes) for d in (1, 2))
        count = max(int(np.isfinite(one).sum()), 1)
        if count <= least or not np.isfinite(one[0]):  # nothing can be ranked: the smallest wins
            return np.ones(least + 1), np.zeros(least + 1)
        one, two = one[:count], two[:count]
        if self.name in ("mse", "adj_r2", "gcv"):
            return (two - one) / (two - one)[0], np.zeros(count)
        if self.dispersion is None:  # n log(RSS) plus a penalty
            return np.exp(np.minimum((one - one[0]) / context.observations, 600)), np.zeros(count)
        return np.ones(count), (one - one[0]) * self.dispersion / weight


def sign(name: str) -> int:
    """Times this, a lower value is better."""
    return -1 if name == "adj_r2" else 1


def uses_dispersion(name: str | None, gaussian: bool) -> bool:
    return name == "cp" or (not gaussian and name in ("aic", "aicc", "bic", "ebic"))


def estimated_dispersion(name: str, context: Context) -> float:
    if (dispersion := context.dispersion()) > 0:
        return dispersion
    if dispersion == 0 or context.saturates:
        raise ValueError(
            f"{name!r} needs the dispersion, and there is no estimate of it: the full model fits "
            "exactly. Pass sigma2 to select, or use cross_validate."
        )
    raise ValueError(
        f"{name!r} needs the dispersion of the full model of {context.candidates} columns, which "
        f"this result does not hold. Pass sigma2={full_model(context)}.dispersion."
    )


def full_model(context: Context) -> str:
    """The call that fits it."""
    module = "regpath." * is_built_in(context.family)
    options = {
        f"family={module}{context.family!r}": not context.gaussian,
        "weights=weights": context.weighted,
        "offset=offset": context.has_offset,
        "intercept=False": not context.intercept,
        "columns=columns": context.candidates < context.schema.width,
    }
    return f"regpath.regress({', '.join(['X', 'y', *filter(options.get, options)])})"
