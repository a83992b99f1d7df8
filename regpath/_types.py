"""Names for the kinds of array and argument that recur."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

# An array, sparse matrix, frame, memory map, Dask collection or Gram.
Data: TypeAlias = Any
# Column positions, names or a mask.
Selection: TypeAlias = int | str | Iterable[int | str]
# One value for all columns, one for each, or a mapping from names.
PerColumn: TypeAlias = ArrayLike | Mapping[Any, float]
