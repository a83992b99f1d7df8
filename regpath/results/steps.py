"""The trace of a stepwise search."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from regpath.results import tables


class Step(NamedTuple):
    """A model that the search visited, and the moves that it compared there, best first.

    `candidates` is a dict of columns: the `move` ("+ term", "- term" or "<none>"), its `df`, the
    `change` in deviance (the sum of squares), the `deviance` and the criterion after it.
    """

    terms: tuple[str, ...]
    criterion: str
    value: float
    candidates: dict[str, Any]
    move: str | None  # the one taken, if any


class Steps(tables.Printable, Sequence[Step]):
    """The steps in order."""

    def __init__(self, records: list[dict[str, Any]], gaussian: bool) -> None:
        self.records, self.gaussian = records, gaussian

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Steps(self.records[index], self.gaussian)
        record = self.records[index]
        candidates = {
            name: list(column) if name == "move" else np.array(column)
            for name, column in record["candidates"].items()
        }
        return Step(**record | {"terms": tuple(record["terms"]), "candidates": candidates})

    def _sections(self) -> list[tables.Section]:
        titles = {"move": "", "df": "Df", "p_value": "p-value"} | (
            {"change": "Sum of Sq", "deviance": "RSS"}
            if self.gaussian
            else {"change": "Change", "deviance": "Deviance"}
        )
        sections: list[tables.Section] = []
        for number, step in enumerate(self):
            title = f"{'Step' if number else 'Start'}:  {step.criterion.upper()}={step.value:.2f}"
            table = {titles.get(name, name.upper()): v for name, v in step.candidates.items()}
            table["Df"] = np.where(table["Df"] > 0, table["Df"], np.nan)
            sections += [title, f"y ~ {' + '.join(step.terms) or 1}", "", table, ""]
        return sections[:-1]
