"""The progress of proximal gradient descent."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from regpath._options import whole_number
from regpath.plots import canvas
from regpath.results.summaries import heading
from regpath.results.tables import spread

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from regpath.results.path import Path


def plot_convergence(path: Path, ax: Axes | None = None, *, top: int = 6) -> Axes:
    """How far the objective is above its least value, for `top` lambdas along the path."""
    if path.history is None:
        raise ValueError('kind="convergence" needs a path from ista_path(..., history=True).')
    top = whole_number(top, "top", 1)
    gaps = [h - h.min(initial=np.inf) for h in path.history]
    moved = np.flatnonzero([gap.any() for gap in gaps])
    ax = canvas.axes(ax)
    ax.set_yscale("log")
    for rank, i in enumerate(moved[spread(len(moved), top)]):
        above = np.where(gaps[i] > 0, gaps[i], np.nan)
        colour = canvas.COLOURS[rank % len(canvas.COLOURS)]
        ax.plot(above, color=colour, marker=".", ms=3, lw=1.2, label=f"λ = {path.lambdas[i]:.3g}")
    if len(moved):
        ax.legend(frameon=False, loc="upper right", fontsize=9)
    canvas.count_axis(ax, "Iteration")
    ax.set_ylabel("Objective above its least value")
    canvas.title(ax, heading(path.context))
    return ax
