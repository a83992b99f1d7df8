"""What all the models of a result share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from regpath._types import Floats
from regpath.data.schema import Schema, Source
from regpath.families import Family


def schema_from(width: int, sources: Any) -> Schema:
    """A schema from its fields, which JSON has turned into lists."""
    if sources is None:
        return Schema(width)
    return Schema(width, tuple(Source(n, levels and tuple(levels), k) for n, levels, k in sources))


@dataclass(frozen=True, eq=False)
class Context:
    method: str
    key: str  # the attribute by which the folds of a cross-validation are matched
    family: Family
    schema: Schema
    classes: NDArray[Any] | None
    scales: Floats
    intercept: bool
    weighted: bool
    has_offset: bool
    observations: int  # the n of the criteria
    candidates: int  # the p of the criteria
    saturates: bool  # whether the full model has no residual degrees of freedom
    null_deviance: float
    log_likelihood_base: float  # -2 log L less the deviance
    dispersion: Callable[[], float]  # the full model's, or NaN
    # Arrays and plain values that only some methods and families have.
    extras: dict[str, Any] = field(default_factory=dict)

    @property
    def gaussian(self) -> bool:
        return self.family.name == "gaussian"
