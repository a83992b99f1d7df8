"""The axes, colours and text that all plots share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from regpath._types import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAIN, ACCENT, FAINT, RULE = "#1f77b4", "#d95f02", "#b8b8b8", "#555555"
COLOURS = (
    *("#1f77b4", "#d95f02", "#1b9e77", "#d62728", "#7550a8"),
    *("#8c564b", "#d6409f", "#5f7f0f", "#b08400", "#0e8fa3"),
)
LONGEST_NAME = 28  # characters
# Keywords that show a caller's names as they are, whatever matplotlib would make of "$" or "_".
VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}


def axes(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    """The caller's axes, or those of a new figure of `size` inches."""
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError(
            "Plots need matplotlib: run `pip install matplotlib`, or install regpath[plot]."
        ) from error
    ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def short(name: str, longest: int = LONGEST_NAME) -> str:
    """One line that keeps both ends of a long name, since either may be what tells it apart."""
    name, half = " ".join(name.splitlines()), (longest - 1) // 2
    return name if len(name) <= longest else f"{name[:half]}…{name[-half:]}"


def title(ax: Axes, text: str) -> None:
    """A quiet title, which the caller's `set_title` replaces."""
    ax.set_title(text, fontsize="medium", **VERBATIM)


def name_rows(ax: Axes, names: list[str]) -> None:
    """Label the rows 0, 1, ... from the top."""
    ax.set_yticks(range(len(names)), [short(name) for name in names], fontsize=9, **VERBATIM)
    ax.set_ylim(max(len(names), 1) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def rows_size(count: int) -> tuple[float, float]:
    """The size of a figure with this many named rows."""
    return 6.4, max(1.2 + 0.21 * count, 2.6)


def count_axis(ax: Axes, label: str) -> None:
    """An x axis of whole numbers."""
    from matplotlib.ticker import MaxNLocator

    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    ax.set_xlabel(label)


def lambda_axis(ax: Axes, lambdas: Floats) -> None:
    """A logarithmic x axis, with room for 0 if needed, on which models grow to the right."""
    from matplotlib.ticker import LogLocator, NullFormatter

    if lambdas.all():
        ax.set_xscale("log")
        if (span := lambdas.max() / lambdas.min()) < 30:  # too few powers of ten to read it by
            ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if span > 4 else "all"))
            ax.xaxis.set_major_formatter("{x:g}")
            ax.xaxis.set_minor_formatter(NullFormatter())
    elif lambdas.any():
        ax.set_xscale("symlog", linthresh=lambdas[lambdas > 0].min())
    ax.xaxis.set_inverted(True)
    ax.set_xlabel("λ")
