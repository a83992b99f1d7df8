"""The coefficients of one model."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from regpath._options import flag, whole_number
from regpath._types import Floats, Indices
from regpath.plots import canvas
from regpath.results.summaries import heading

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from regpath.results.path import Path


def scaled(path: Path, standardize: bool) -> Floats:
    """A row for each model, and a column for each used column and class."""
    values = path.values * path.scales[path.used, None] if standardize else path.values
    return values.reshape(len(path), -1)


def term_names(path: Path, places: Indices) -> list[str]:
    """The names of some of the columns of `scaled`."""
    width = path.values.shape[2]
    names = [path.context.schema.name(j) for j in path.used[places // width]]
    if width == 1 or path.classes is None:
        return names
    return [f"{name}: {k}" for name, k in zip(names, path.classes[places % width], strict=True)]


def coefficient_label(path: Path, standardize: bool) -> str:
    return "Standardised coefficient" if standardize and (path.scales != 1).any() else "Coefficient"


def plot_coefficients(path: Path, ax: Axes | None, top: int, standardize: bool) -> Axes:
    """A bar for each of the largest coefficients of a path of one model."""
    values = scaled(path, flag(standardize, "standardize"))[0]
    count = int(np.count_nonzero(values))
    shown = np.argsort(-np.abs(values), kind="stable")[: min(whole_number(top, "top", 1), count)]
    ax = canvas.axes(ax, canvas.rows_size(len(shown)))
    colours = [canvas.MAIN if value > 0 else canvas.ACCENT for value in values[shown]]
    ax.barh(np.arange(len(shown)), values[shown], height=0.7, color=colours)
    ax.axvline(0, color=canvas.RULE, lw=0.6)
    canvas.name_rows(ax, term_names(path, shown))
    ax.set_xlabel(coefficient_label(path, standardize))
    note = f": the largest {len(shown)} of {count}" if len(shown) < count else ""
    canvas.title(ax, heading(path.context) + (note if count else ": no columns selected"))
    return ax
