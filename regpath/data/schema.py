"""The names of a fit's columns, and how a caller refers to them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from regpath._cached import cached_property
from regpath._types import Floats, Indices, PerColumn, Selection


class Source(NamedTuple):
    """A frame's column. If it has `levels`, each from the `skip`-th on becomes an indicator."""

    name: str
    levels: tuple[str, ...] | None = None
    skip: int = 0

    @property
    def features(self) -> list[str]:
        if self.levels is None:
            return [self.name]
        return [f"{self.name}[{level}]" for level in self.levels[self.skip :]]


@dataclass(frozen=True)
class Schema:
    """`width` numeric columns, made from `sources` if the input had names."""

    width: int
    sources: tuple[Source, ...] | None = None

    @classmethod
    def of(cls, sources: list[Source]) -> Schema:
        width = sum(1 if s.levels is None else len(s.levels) - s.skip for s in sources)
        return cls(width, tuple(sources))

    @cached_property
    def names(self) -> tuple[str, ...]:
        if self.sources is None:
            return tuple(f"x{j}" for j in range(self.width))
        return tuple(name for source in self.sources for name in source.features)

    def name(self, j: int) -> str:
        return f"x{j}" if self.sources is None else self.names[j]

    @cached_property
    def groups(self) -> list[tuple[str, range]]:
        """Each source column with the positions that it became."""
        if self.sources is None:
            return [(name, range(j, j + 1)) for j, name in enumerate(self.names)]
        ends = np.cumsum([len(source.features) for source in self.sources]).tolist()
        return [
            (source.name, range(start, end))
            for source, start, end in zip(self.sources, [0, *ends], ends, strict=False)
        ]

    @cached_property
    def meanings(self) -> dict[str, set[range]]:
        found: dict[str, set[range]] = {}
        for name, span in self.groups + [(n, range(j, j + 1)) for j, n in enumerate(self.names)]:
            found.setdefault(name, set()).add(span)
        return found

    def spanning_constant(self) -> Schema:
        """With no intercept, the first categorical column keeps every level, as in R."""
        sources = list(self.sources or ())
        for j, source in enumerate(sources):
            if source.levels:
                return Schema.of([*sources[:j], source._replace(skip=0), *sources[j + 1 :]])
        return self

    def find(self, key: Any, argument: str) -> range:
        if isinstance(key, Integral) and not isinstance(key, bool):
            if not -self.width <= int(key) < self.width:
                raise ValueError(f"{argument} has column {key}, but X has {self.width} columns.")
            return range(int(key) % self.width, int(key) % self.width + 1)
        spans = self.meanings.get(key) if isinstance(key, str) else None
        if not spans:
            shown = ", ".join(self.names[:12]) + ", ..." * (self.width > 12)
            raise ValueError(f"{argument} names the unknown column {key!r}; X has {shown}.")
        if len(spans) > 1:
            raise ValueError(f"{argument} names {key!r}, which is ambiguous; use its position.")
        return next(iter(spans))

    def resolve(self, selection: Selection | None, argument: str) -> Indices:
        """The sorted positions of some names or positions, or of a mask."""
        if selection is None:
            return np.empty(0, np.intp)
        keys: Any = [selection] if np.isscalar(selection) else selection
        keys = keys if isinstance(keys, np.ndarray) else list(keys)
        array = np.asarray(keys)
        if array.dtype == bool and array.shape == (self.width,):
            return np.flatnonzero(array)
        if array.dtype.kind in "iu" and array.size:
            for extreme in (array.min(), array.max()):
                self.find(extreme, argument)
            return np.unique(array.astype(np.intp) % self.width)
        return np.unique(np.array([j for key in keys for j in self.find(key, argument)], np.intp))

    def per_column(self, values: PerColumn, default: float, argument: str) -> Floats:
        """One number for each column, from a number, a sequence or a mapping from names."""
        if self.sources is not None and hasattr(values, "to_dict"):
            named = values.to_dict()
            values = named if all(isinstance(key, str) for key in named) else values
        out = np.full(self.width, default)
        if isinstance(values, Mapping):
            for key, value in values.items():
                out[self.find(key, argument)] = as_floats(value, argument)
        else:
            array = as_floats(values, argument)
            if array.shape not in ((), (self.width,)):
                raise ValueError(
                    f"{argument} needs one value for each of {self.width} columns, or a mapping "
                    f"from names; got shape {array.shape}."
                )
            out[:] = array
        self.require(~np.isnan(out), argument, "is NaN")
        return out

    def require(self, valid: Any, argument: str, fault: str) -> None:
        if not valid.all():
            raise ValueError(f"{argument} {fault} for column {self.name(int(np.argmin(valid)))!r}.")


def as_floats(values: Any, argument: str) -> Floats:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{argument} must be numbers; got {values!r}.") from None
