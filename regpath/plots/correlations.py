"""The correlation map."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from regpath._options import whole_number
from regpath._types import Floats, Indices
from regpath.plots import canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from regpath.diagnostics.collinearity import Correlation

MOST_NUMBERED = 12  # columns up to which each cell has room for its value


def most_correlated(matrix: Floats, count: int) -> Indices:
    """The sorted positions of the `count` columns that make the strongest pairs."""
    if len(matrix) <= count:
        return np.arange(len(matrix))
    partners, strengths = np.empty(len(matrix), np.intp), np.empty(len(matrix))
    for j, row in enumerate(matrix):  # row by row, since the matrix may be too large to copy
        sizes = np.fmax(np.abs(row), -1)
        sizes[j] = -2
        partners[j], strengths[j] = sizes.argmax(), sizes.max()
    order = np.argsort(-strengths, kind="stable")[:count]
    chosen = dict.fromkeys(np.column_stack([order, partners[order]]).ravel())
    return np.sort(list(chosen)[:count])


def caption(shown: int, total: int) -> str:
    return f"The {shown} most correlated of {total:,} columns" if shown < total else ""


def plot_correlation(correlation: Correlation, ax: Axes | None = None, top: int = 30) -> Axes:
    """A cell for each pair of columns, of the `top` most correlated if there are more."""
    shown = most_correlated(correlation.values, whole_number(top, "top", 2))
    values = correlation.values[np.ix_(shown, shown)]
    names = [canvas.short(correlation.schema.name(j)) for j in shown]
    side = max(5.4, 1.6 + 0.16 * len(shown))
    ax = canvas.axes(ax, (side + 1, side))
    image = ax.imshow(values, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, shrink=0.8, label="Correlation")
    canvas.name_rows(ax, names)
    ax.set_xticks(range(len(names)), names, rotation=90, fontsize=9, **canvas.VERBATIM)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    if len(shown) <= MOST_NUMBERED:
        for (i, j), value in np.ndenumerate(values):
            text = "n/a" if np.isnan(value) else f"{value:z.2f}"
            colour = "white" if abs(value) > 0.6 else "black"
            ax.text(j, i, text, color=colour, fontsize=7.5, ha="center", va="center")
    canvas.title(ax, caption(len(shown), len(correlation.values)))
    return ax
