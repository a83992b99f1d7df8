"""The residuals of an unpenalised fit."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from regpath.plots import canvas
from regpath.results.summaries import heading

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from regpath.results.regression import Regression

BINS, LEAST_IN_BIN = 12, 15  # of the running mean: more bins show finer bends, and more noise
MANY_POINTS = 2000  # beyond this, points shrink and become pixels
LABELS = {
    "gaussian": ("Fitted value", "Residual"),
    "multinomial": ("Fitted probability of each class", "Residual"),
    "cox": ("Fitted relative risk", "Martingale residual"),
}


def plot_residuals(fit: Regression, ax: Axes | None) -> Axes:
    """Residuals against fitted values, with their mean in bins of equal count.

    Deviance residuals do not have mean zero under a true model, so Pearson's take their place.
    Where the fit has none of those, no mean is drawn.
    """
    if fit.residuals is None:
        raise ValueError(
            'A fit to a Gram or Dask input keeps no residuals; use kind="coefficients".'
        )
    pearson = fit.path.facts.get("pearson_residuals")
    fitted, residuals = (
        np.ravel(fit.fitted),
        np.ravel(fit.residuals if pearson is None else pearson),
    )
    centred = fit.family.name in LABELS or pearson is not None
    many = len(fitted) > MANY_POINTS
    ax = canvas.axes(ax)
    ax.axhline(0, color=canvas.RULE, lw=0.6)
    ax.scatter(
        fitted, residuals, s=4 if many else 16, c=canvas.MAIN, alpha=0.5, lw=0, rasterized=many
    )
    if centred and (count := min(BINS, len(fitted) // LEAST_IN_BIN)) > 2:
        bins = np.array_split(np.argsort(fitted), count)
        means = np.array([(fitted[rows].mean(), residuals[rows].mean()) for rows in bins])
        ax.plot(*means.T, color=canvas.ACCENT, label="binned mean")
        ax.legend(loc="upper right", edgecolor="none")
    if fit.family.name == "cox":
        ax.set_xscale("log")
    kind = "Deviance residual" if pearson is None else "Pearson residual"
    xlabel, ylabel = LABELS.get(fit.family.name, ("Fitted mean", kind))
    ax.set(xlabel=xlabel, ylabel=ylabel)
    canvas.title(ax, heading(fit.path.context))
    return ax
