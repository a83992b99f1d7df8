"""Coefficient paths and the ridge trace."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from regpath._options import flag, whole_number
from regpath.plots import canvas
from regpath.plots.abscissa import Abscissa
from regpath.plots.coefficients import coefficient_label, scaled, term_names
from regpath.plots.labels import capacity, label_ends
from regpath.results.summaries import heading

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from regpath.results.path import Path

MANY_CURVES = 500  # beyond this, unnamed curves become pixels to keep vector files small


def plot_traces(
    path: Path,
    ax: Axes | None = None,
    *,
    against: str | None = None,
    labels: int = 10,
    standardize: bool = True,
) -> Axes:
    """A curve for each coefficient. Those that grow largest are coloured and named."""
    abscissa, labels = Abscissa(path, against), whole_number(labels, "labels")
    order = abscissa.curve(path.deviance)
    x = abscissa.values[order]
    curves = scaled(path, flag(standardize, "standardize"))[order].T
    ax = canvas.axes(ax)
    from matplotlib.collections import LineCollection

    peaks = np.abs(curves).max(axis=1)
    ranked = np.argsort(-peaks, kind="stable")[: np.count_nonzero(peaks)]
    leading, others = np.split(ranked, [min(labels, capacity(ax))])
    colours = [canvas.COLOURS[i % len(canvas.COLOURS)] for i in range(len(leading))]
    abscissa.label(ax)
    ax.plot([x.min(), x.max()], [0, 0], color=canvas.RULE, lw=0.6)
    crowd = LineCollection(
        list(np.stack(np.broadcast_arrays(x, curves[others]), axis=2)),
        colors=canvas.FAINT,
        linewidths=0.7,
        alpha=0.7,
        zorder=1,
        rasterized=len(others) > MANY_CURVES,
    )
    ax.add_collection(crowd)
    if len(x) == 1:
        ax.plot(x.repeat(len(others)), curves[others, 0], ".", color=canvas.FAINT)
    marker = "o" if len(x) == 1 or path.lambdas is None else ""
    for curve, colour in zip(curves[leading], colours, strict=True):
        ax.plot(x, curve, color=colour, lw=1.5, marker=marker, ms=3)
    ax.autoscale_view()
    ax.set_ylabel(coefficient_label(path, standardize))
    note = f": {len(leading)} of {len(ranked)} named" if len(others) and len(leading) else ""
    canvas.title(ax, heading(path.context) + note)
    end = x.argmin() if abscissa.name == "lambda" else x.argmax()
    names = [canvas.short(name) for name in term_names(path, leading)]
    label_ends(ax, x[end], curves[leading, end], names, colours)
    return ax
