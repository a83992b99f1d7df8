"""What the models of a path are drawn against."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from regpath._options import one_of
from regpath._types import Floats, Indices
from regpath.plots import canvas
from regpath.results.summaries import explained

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from regpath.results.path import Path

LABELS = {
    "lambda": "λ",
    "l1_norm": "L1 norm of the scaled coefficients",
    "df": "Effective degrees of freedom",
    "deviance": "Share of deviance explained",
    "size": "Columns in the model",
}


class Abscissa:
    """A position for each model, by default the quantity that the path was solved over."""

    def __init__(self, path: Path, against: str | None = None) -> None:
        if against is None:
            against = "size" if path.lambdas is None else "lambda"
            against = against if path.l1_norms is None else "l1_norm"
        valid = [name for name in LABELS if name != "lambda" or path.lambdas is not None]
        self.path, self.name = path, one_of(against, "against", valid)
        self.values = positions(path, self.name)

    def curve(self, losses: Floats) -> Indices:
        """The models that a curve joins, simplest first; of each size, the one of least loss."""
        if self.path.lambdas is not None:
            return np.lexsort((self.values, -self.path.lambdas))
        order = np.lexsort((losses, self.path.sizes))
        return order[np.unique(self.path.sizes[order], return_index=True)[1]]

    def describe(self, index: int) -> str:
        """A model's size or degree, for a legend."""
        return f"{'size' if self.path.degrees is None else 'degree'} {self.path.sizes[index]}"

    def label(self, ax: Axes) -> None:
        """Scale and name the x axis."""
        if self.name == "lambda":
            canvas.lambda_axis(ax, self.values)
        elif self.name == "size":
            canvas.count_axis(ax, LABELS["size"] if self.path.degrees is None else "Degree")
        else:
            ax.set_xlabel(LABELS[self.name])


def positions(path: Path, name: str) -> Floats:
    if name == "l1_norm" and path.l1_norms is None:
        return np.abs(path.values).sum(axis=2) @ path.scales[path.used]
    if name == "deviance":
        return explained(path)
    return getattr(path, name if name == "df" else f"{name}s")
