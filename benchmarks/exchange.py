"""Arrays as raw column-major doubles, which R and any NumPy can read."""

from pathlib import Path

import numpy as np


def write(folder, arrays):
    """Write each array to its own file and return their shapes."""
    for name, array in arrays.items():
        np.asarray(array, float).ravel(order="F").tofile(Path(folder) / name)
    return {name: list(np.shape(array)) for name, array in arrays.items()}


def read(folder, shapes):
    return {
        name: np.fromfile(Path(folder) / name).reshape(shape, order="F")
        for name, shape in shapes.items()
    }
