"""What every result can do: print, show in a notebook, save and pickle."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from regpath.results import tables


class Result(ABC):
    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"A {type(self).__name__} is immutable.")

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"A {type(self).__name__} is immutable.")

    @abstractmethod
    def table(self) -> dict[str, Any]: ...

    @abstractmethod
    def _sections(self) -> list[tables.Section]:
        """Lines of text and tables, in the order shown."""

    def __repr__(self) -> str:
        return tables.as_text(self._sections())

    def _repr_html_(self) -> str:
        return tables.as_html(self._sections())

    def save(self, file: str | os.PathLike[str]) -> None:
        """Write one `.npz` file, atomically, that `regpath.load` reads back."""
        from regpath.results import storage

        storage.save(self, file)

    def __reduce__(self) -> tuple[Any, ...]:
        from regpath.results import storage

        return storage.restore, storage.pickled(self)


def frozen(array: Any) -> Any:
    if isinstance(array, np.ndarray):
        array.setflags(write=False)
    return array
