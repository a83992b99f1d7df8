"""The map of which columns each model holds."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from regpath._options import whole_number
from regpath.plots import canvas
from regpath.results.summaries import heading

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from regpath.results.path import Path

MOST_TICKS, MOST_RULED = 21, 50  # models that get a tick, and that get lines between them


def plot_membership(path: Path, ax: Axes | None = None, *, top: int = 40) -> Axes:
    """A row for each of the `top` columns that are held most often, a cell for each model."""
    members = np.asarray(path.facts.get("members", path.values.any(axis=2)))
    counts = members.sum(axis=0)
    held = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    shown = held[: whole_number(top, "top", 1)]
    ax = canvas.axes(ax, canvas.rows_size(len(shown)))
    from matplotlib.colors import ListedColormap

    if len(shown):
        ax.pcolormesh(
            np.arange(len(path) + 1) - 0.5,
            np.arange(len(shown) + 1) - 0.5,
            members[:, shown].T,
            cmap=ListedColormap(["#eeeeee", canvas.MAIN]),
            vmin=0,
            vmax=1,
            edgecolors="white" if len(path) <= MOST_RULED else "none",
            linewidth=0.5,
        )
    canvas.name_rows(ax, [path.context.schema.name(j) for j in path.used[shown]])
    ticks = np.arange(0, len(path), math.ceil(len(path) / MOST_TICKS))
    ax.set_xticks(ticks, path.sizes[ticks], fontsize=9)
    ax.set_xlabel("Each model, by its size")
    note = f": the {len(shown)} most held of {len(held)} columns" * (len(shown) < len(held))
    canvas.title(ax, heading(path.context) + note)
    return ax
