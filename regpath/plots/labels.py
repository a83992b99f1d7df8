"""Names at the ends of curves, moved apart so that none overlap."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from regpath._types import Floats
from regpath.plots.canvas import VERBATIM

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Annotation

FONT, LINE, LEADER = 9, 12.5, 16  # points: the text, a label's height, the gap from its curve


def extent(ax: Axes) -> Floats:
    """The width and height of the axes in points."""
    return np.array(ax.bbox.size) * 72 / ax.figure.dpi


def capacity(ax: Axes) -> int:
    """How many labels fit above each other."""
    return int(extent(ax)[1] // LINE)


def separate(wanted: Floats, gap: float, limit: float) -> Floats:
    """The positions within ±`limit` and `gap` apart that are nearest to `wanted`.

    Less the gaps that they need, sorted positions only have to rise: an isotonic regression.
    """
    from scipy.optimize import isotonic_regression

    order, gaps = np.argsort(wanted, kind="stable"), gap * np.arange(len(wanted))
    rising = isotonic_regression(wanted[order] - gaps).x
    return (np.clip(rising, -limit, limit - gaps[-1]) + gaps)[order.argsort()]


def label_ends(
    ax: Axes, x: float, heights: Floats, names: Sequence[str], colours: Sequence[str]
) -> None:
    """Widen the axes beyond the curves' right end, `x`, and name each curve there."""
    from matplotlib.transforms import ScaledTranslation

    if not names:
        return
    width, height = extent(ax)
    ax.get_ylim()  # settles any pending autoscaling
    shares = (ax.transScale + ax.transLimits).transform([(x, y) for y in heights])[:, 1]
    places = separate((shares - 0.5) * height, LINE, (height - LINE) / 2)
    # Labels sit in inches from one anchor, so they stay apart when the axes are resized.
    anchor = ScaledTranslation(x, 0.5, ax.get_xaxis_transform())  # type: ignore[arg-type]
    inches = ax.figure.dpi_scale_trans + anchor
    widest = 0.0
    for name, y, place, colour in zip(names, heights, places, colours, strict=True):
        label = ax.annotate(
            name,
            (x, y),
            (LEADER / 72, place / 72),
            textcoords=inches,
            color=colour,
            fontsize=FONT,
            va="center",
            arrowprops={"arrowstyle": "-", "color": colour, "lw": 0.5, "ls": ":"}
            | {"relpos": (0, 0.5), "patchA": None},
            **VERBATIM,
        )
        widest = max(widest, text_width(label) * 72 / ax.figure.dpi)
    make_room(ax, x, min((widest + LEADER + 4) / width, 0.5))


def text_width(label: Annotation) -> float:
    """In pixels, without the leader."""
    from matplotlib.text import Text

    return Text.get_window_extent(label).width


def make_room(ax: Axes, x: float, share: float) -> None:
    """Leave this share of the axes to the right of `x`, with no ticks in it."""
    scale, start = ax.xaxis.get_transform(), ax.get_xlim()[0]
    left, right = scale.transform(np.array([start, x]))
    low, high = sorted((start, ax.get_xlim()[1]))
    for minor in (False, True):
        ticks = ax.get_xticks(minor=minor)
        ax.set_xticks(ticks[(low <= ticks) & (ticks <= high)], minor=minor)
    end = scale.inverted().transform(np.array([left + (right - left) / (1 - share)]))
    ax.set_xlim(start, end[0])
