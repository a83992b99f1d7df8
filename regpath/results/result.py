"""What every result can do: print, show in a notebook, save and pickle."""

from __future__ import annotations

import os
from abc import abstractmethod
from typing import Any

import numpy as np

from regpath.results.tables import Printable


class Result(Printable):
    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"A {type(self).__name__} is immutable.")

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"A {type(self).__name__} is immutable.")

    @abstractmethod
    def table(self) -> dict[str, Any]: ...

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
