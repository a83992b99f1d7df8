"""Say which family a response is meant for, once the chosen one has refused it."""

from __future__ import annotations

from typing import Any

import numpy as np

from regpath._vectors import as_array
from regpath.families.base import Family
from regpath.families.classes import Binomial, Multinomial
from regpath.families.cox import Cox, Survival


def mismatch(y: Any, family: Family) -> str | None:
    """The error's message, or None if y is of a kind that the family takes."""
    of_classes = isinstance(family, Binomial | Multinomial)
    if isinstance(family, Cox) or not (of_classes or type(family).read is Family.read):
        return None
    if isinstance(y, Survival):
        return f'y is a Survival, which {family.name} does not take. Pass family="cox".'
    values = as_array(y, "y")
    if values.ndim == 2 and values.shape[1] == 2:
        return (
            f"y has two columns, and {family.name} takes one. For (time, event), pass "
            'family="cox". For counts of successes and failures, pass the proportions with '
            'family="binomial" and the totals as weights.'
        )
    if of_classes or values.ndim != 1 or values.dtype.kind not in "OSUT":
        return None
    text = [(row, v) for row, v in enumerate(values.tolist()) if isinstance(v, str | bytes)]
    if 2 * len(text) <= len(values):  # numbers with some stray text
        return None
    classes = "binomial" if np.unique([v for _, v in text]).size <= 2 else "multinomial"
    return (
        f"y is text (row {text[0][0]} is {text[0][1]!r}), and {family.name} takes numbers. "
        f'For class labels, pass family="{classes}"; otherwise convert y to numbers.'
    )
