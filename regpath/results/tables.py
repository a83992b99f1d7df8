"""Tables as text and as HTML."""

from __future__ import annotations

import html
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

Table = dict[str, Any]
Section = str | Table

MOST_ROWS = 40
LONGEST_CELL = 70


class Printable(ABC):
    """Shows itself as text in a terminal, and as HTML in a notebook."""

    @abstractmethod
    def _sections(self) -> list[Section]:
        """Lines of text and tables, in the order shown."""

    def __repr__(self) -> str:
        return "\n".join(s if isinstance(s, str) else render(s, "simple") for s in self._sections())

    def _repr_html_(self) -> str:
        return "\n".join(
            f"<p>{html.escape(s)}</p>" if isinstance(s, str) else render(s, "html")
            for s in self._sections()
        )


def cell(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else f"{value:.6g}"
    text = str(value)
    return text if len(text) <= LONGEST_CELL else text[: LONGEST_CELL - 3] + "..."


def render(table: Table, style: str) -> str:
    from tabulate import tabulate

    rows = [[cell(value) for value in row] for row in zip(*table.values(), strict=True)]
    numeric = [np.asarray(column).dtype.kind in "biuf" for column in table.values()]
    align = ["right" if is_number else "left" for is_number in numeric] if rows else None
    return str(tabulate(rows, list(table), style, disable_numparse=True, colalign=align))


def abridged(table: Table, rows: Any, what: str) -> list[Section]:
    """Some of a table's rows, with a line that says so."""
    total = len(next(iter(table.values())))
    if len(rows) == total:
        return [table]
    part = {name: [column[i] for i in rows] for name, column in table.items()}
    return [part, f"{len(rows)} of {total} {what} shown; table() has them all."]


def spread(total: int, count: int) -> Any:
    return np.unique(np.linspace(0, total - 1, min(total, count)).round().astype(int))
