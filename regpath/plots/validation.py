"""The cross-validation curve."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from regpath.plots import canvas
from regpath.plots.abscissa import Abscissa
from regpath.results.summaries import heading

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from regpath.results.validation import CrossValidation


def plot_validation(cv: CrossValidation, ax: Axes | None, against: str | None) -> Axes:
    """Each model's mean score with a standard error either side, and the two choices."""
    path = cv.path
    abscissa = Abscissa(path, against)
    x, finite = abscissa.values, np.isfinite(cv.mean) & np.isfinite(cv.se)
    ax = canvas.axes(ax)
    abscissa.label(ax)
    ax.errorbar(
        x[finite],
        cv.mean[finite],
        cv.se[finite],
        fmt="o",
        ms=3,
        color=canvas.MAIN,
        ecolor=canvas.FAINT,
        elinewidth=1,
    )
    for rule, colour, style in (("min", canvas.ACCENT, "--"), ("1se", canvas.RULE, ":")):
        i = cv.index(rule)
        lam = "" if path.lambdas is None else f"λ = {path.lambdas[i]:.3g}, "
        label = f"{rule}: {lam}{abscissa.describe(i)}"
        ax.axvline(x[i], color=colour, ls=style, lw=1.3, label=label)
    ax.legend(edgecolor="none", framealpha=0.9)
    ax.set_ylabel(f"{len(cv.scores)}-fold {cv.metric} ± standard error", **canvas.VERBATIM)
    best = "".join(f", {canvas.short(f'{k}={v}')}" for k, v in cv.best_options.items())
    canvas.title(ax, heading(path.context) + best)
    return ax
