"""Groups of columns that enter and leave a model together."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from regpath._types import Indices, Selection
from regpath.data.schema import Schema

Terms = Mapping[str, Selection]


def make_terms(schema: Schema, given: Terms | None, positions: Indices) -> dict[str, Indices]:
    """Each term's places among `positions`: the caller's terms, then each other source column."""
    if given is not None and not isinstance(given, Mapping):
        raise ValueError("terms must map each term's name to its columns.")
    place = np.full(schema.width, -1)
    place[positions] = np.arange(len(positions))
    taken, terms = np.zeros(schema.width, bool), []
    for name, selection in (given or {}).items():
        columns = schema.resolve(selection, "terms")
        if taken[columns].any():
            repeated = schema.name(columns[taken[columns]][0])
            raise ValueError(f"terms has column {repeated!r} in more than one term.")
        taken[columns] = True
        terms.append((str(name), place[columns]))
    place[taken] = -1
    terms += [(name, place[span.start : span.stop]) for name, span in schema.groups]
    terms = [(name, kept) for name, places in terms if (kept := places[places >= 0]).size]
    if len(dict(terms)) < len(terms):
        raise ValueError("terms uses the name of a column that it does not hold.")
    return dict(sorted(terms, key=lambda term: term[1][0]))
