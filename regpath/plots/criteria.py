"""A criterion along a path."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from regpath.plots import canvas
from regpath.plots.abscissa import Abscissa
from regpath.results.criteria import sign
from regpath.results.summaries import heading

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from regpath.results.path import Path

LABELS = {"aicc": "AICc", "cp": "Mallows' Cp", "adj_r2": "Adjusted R²", "deviance": "Deviance"}


def plot_criterion(
    path: Path,
    ax: Axes | None = None,
    *,
    criterion: str | None = None,
    against: str | None = None,
    sigma2: float | None = None,
    gamma: float = 1.0,
) -> Axes:
    """Each model's criterion, with a line through the best of each size and a ring on the best."""
    name, abscissa = criterion or default_criterion(path, sigma2), Abscissa(path, against)
    values = path.deviance
    if name != "deviance":
        values = path.criterion(name, sigma2=sigma2, gamma=gamma)
    x, losses = abscissa.values, sign(name) * values
    line = abscissa.curve(losses)
    ax = canvas.axes(ax)
    abscissa.label(ax)
    ax.plot(x[line], values[line], "o-", color=canvas.MAIN, ms=4, lw=1.2)
    ax.plot(np.delete(x, line), np.delete(values, line), ".", color=canvas.FAINT, zorder=1)
    if path.proven is not None and not path.proven.all():
        open_ = ~path.proven
        ax.plot(x[open_], values[open_], "o", c=canvas.MAIN, mfc="white", ms=4, label="not proven")
    if name != "deviance":
        best = path.index(name, sigma2=sigma2, gamma=gamma)
        label = f"best: {abscissa.describe(best)}"
        ax.plot(x[best], values[best], "o", c=canvas.ACCENT, mfc="none", ms=11, mew=2, label=label)
    if ax.get_legend_handles_labels()[0]:
        ax.legend()
    rss = name == "deviance" and path.context.gaussian
    ax.set_ylabel("Residual sum of squares" if rss else LABELS.get(name, name.upper()))
    canvas.title(ax, heading(path.context))
    return ax


def default_criterion(path: Path, sigma2: float | None) -> str:
    """The one that guided the search, or else the first that this problem allows."""
    searched = path.steps[0].criterion if path.steps else path.context.extras.get("criterion")
    for name in (searched or "bic", "bic", "ebic"):
        with suppress(ValueError):
            path.criterion(name, sigma2=sigma2)
            return name
    return "deviance"
