"""Which picture a path gets."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from regpath._options import one_of
from regpath.plots.convergence import plot_convergence
from regpath.plots.criteria import plot_criterion
from regpath.plots.membership import plot_membership
from regpath.plots.traces import plot_traces

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from regpath.results.path import Path

KINDS: dict[str, Any] = {
    "coefficients": plot_traces,
    "criterion": plot_criterion,
    "subsets": plot_membership,
    "convergence": plot_convergence,
}


def plot_path(path: Path, kind: str | None, ax: Axes | None, **options: Any) -> Axes:
    """See `Path.plot`."""
    if kind is None:
        kind = default_kind(path, options)
    draw = KINDS[one_of(kind, "kind", KINDS)]
    if unknown := sorted(options.keys() - draw.__kwdefaults__.keys()):
        valid = ", ".join(draw.__kwdefaults__)
        raise TypeError(f"The {kind!r} plot has no option {unknown[0]!r}; it takes {valid}.")
    return draw(path, ax, **options)


def default_kind(path: Path, options: dict[str, Any]) -> str:
    if "criterion" in options:
        return "criterion"
    if options.keys() & {"against", "labels", "standardize"}:
        return "coefficients"
    if path.history is not None:
        return "convergence"
    return "criterion" if path.lambdas is None else "coefficients"
