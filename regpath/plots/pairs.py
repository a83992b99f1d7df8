"""The scatter matrix."""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from regpath._options import whole_number
from regpath._types import Data, Floats, Selection
from regpath.data.gram import Gram
from regpath.data.reading import read
from regpath.diagnostics.collinearity import correlation
from regpath.plots import canvas
from regpath.plots.correlations import caption, most_correlated

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GAP = 0.08  # between panels, as a share of one
MANY_POINTS = 1000  # beyond this, points shrink and become pixels


def plot_pairs(
    X: Data, *, columns: Selection | None = None, top: int = 6, ax: Axes | None = None
) -> Axes:
    """Draw each pair of columns, over the rows where both are present.

    Scatter plots lie below the diagonal, histograms on it and correlations above it.

    Parameters
    ----------
    X
        An array, sparse matrix or frame.
    columns
        Show these, by position or name.
    top
        Without `columns`, show at most this many: the most correlated, as the title then says.
    ax
        The matplotlib axes to fill; by default, those of a new figure.

    Returns
    -------
    Axes
        `ax`, whose `child_axes` are the panels, row by row.
    """
    if isinstance(X, Gram):
        raise ValueError("A Gram has no rows to draw; use correlation(X).plot().")
    top = whole_number(top, "top", 2)
    design, schema = read(X)
    if columns is None:
        shown = most_correlated(correlation(X).values, top)
    elif not len(shown := schema.resolve(columns, "columns")):
        raise ValueError("columns must name at least one column.")
    data, count = design.take(shown).dense(), len(shown)
    values = correlation(data).values
    names = [canvas.short(schema.name(j), 15) for j in shown]
    side = max(4.0, 0.8 + 1.15 * count)
    ax = canvas.axes(ax, (side, side))
    ax.set_axis_off()
    for i, j in product(range(count), repeat=2):
        box = np.array([j, count - 1 - i, 1 - GAP, 1 - GAP]) / (count - GAP)
        panel = ax.inset_axes(tuple(box))
        if i < j:
            draw_value(panel, values[i, j])
            continue
        draw_points(panel, data[:, j], None if i == j else data[:, i])
        panel.tick_params(labelsize=7, length=2, labelbottom=i == count - 1, labelleft=j == 0)
        if i == count - 1:
            panel.set_xlabel(names[j], fontsize=9, **canvas.VERBATIM)
        if j == 0:
            panel.set_ylabel(names[i], fontsize=9, **canvas.VERBATIM)
    canvas.title(ax, caption(count, schema.width) if columns is None else "")
    return ax


def draw_points(panel: Axes, x: Floats, y: Floats | None) -> None:
    """A scatter plot or, with no y, a histogram. Limits ignore y's gaps, so that panels align."""
    seen = x[~np.isnan(x)]
    if y is None:
        panel.hist(seen, bins=15, color=canvas.FAINT, histtype="stepfilled")
        panel.set_yticks([])
    else:
        many = len(x) > MANY_POINTS
        panel.scatter(x, y, s=1 if many else 6, c=canvas.MAIN, alpha=0.5, lw=0, rasterized=many)
        if len(seen) and not np.isnan(y).all():
            panel.update_datalim([(seen.min(), np.nanmin(y)), (seen.max(), np.nanmax(y))])
    panel.locator_params(axis="x" if y is None else "both", nbins=3)
    panel.spines[["top", "right"]].set_visible(False)


def draw_value(panel: Axes, value: float) -> None:
    """A correlation, in larger type the stronger it is."""
    text = "n/a" if np.isnan(value) else f"{value:z.2f}"
    size = 8 + 8 * np.fmax(abs(value), 0)
    panel.text(0.5, 0.5, text, fontsize=size, color=canvas.RULE, ha="center", va="center")
    panel.set_axis_off()
