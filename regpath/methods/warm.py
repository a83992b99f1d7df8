"""A caller's starting coefficients."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from regpath._linalg import reciprocal
from regpath._types import Floats
from regpath._vectors import numbers
from regpath.data.problem import Problem
from regpath.results.fit import Fit
from regpath.results.path import Path

WarmStart = Fit | Path | ArrayLike


def starting_coefs(problem: Problem, warm_start: WarmStart, lam: float) -> Floats:
    """Shape (p, width), in the kernels' units. A path offers its model nearest to `lam`."""
    if isinstance(warm_start, Path):
        lambdas = warm_start.lambdas
        warm_start = warm_start[-1 if lambdas is None else int(np.abs(lambdas - lam).argmin())]
    coefs = numbers(warm_start.coef if isinstance(warm_start, Fit) else warm_start, "warm_start")
    shape = (problem.schema.width, problem.width)
    if coefs.shape != shape[: 1 + (problem.width > 1)]:
        raise ValueError(
            f"warm_start has coefficients of shape {coefs.shape}, and this fit needs "
            f"{shape[: 1 + (problem.width > 1)]}."
        )
    return coefs.reshape(shape)[problem.positions] * reciprocal(problem.scaling.factor)[:, None]
