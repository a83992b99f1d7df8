import numpy as np
from numpy.typing import NDArray

from regpath._types import Floats, Indices

LENGTH: float

def shifted_sums(
    X: Floats, weights: Floats, origin: Floats, first: Floats, second: Floats
) -> None: ...
def sample_means(X: Floats, y: Floats, weights: Floats) -> Floats: ...
def add_products(
    X: Floats, y: Floats, roots: Floats, origin: Floats, out: Floats, index: Indices | None = None
) -> None: ...
def center_products(sums: Floats) -> tuple[Floats, Floats, int]: ...
def standardise(
    X: Floats, columns: Indices, center: Floats, factor: Floats, out: Floats, slots: Indices
) -> None: ...
def add_correlations(X: Floats, vectors: Floats, out: Floats) -> None: ...
def round_columns(X: Floats, center: Floats, out: NDArray[np.int16], units: Floats) -> None: ...
def integer_products(
    X: NDArray[np.int16], x_units: Floats, V: NDArray[np.int16], v_units: Floats, out: Floats
) -> None: ...
def pressure(
    gradients: Floats,
    lambdas: Floats,
    rising: Floats,
    falling: Floats,
    column_error: Floats,
    row_error: Floats,
) -> Floats: ...
