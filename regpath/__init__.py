"""Certified regularisation paths and exact variable selection."""

try:
    from regpath import _simd as _simd
except ImportError as error:
    raise ImportError(
        f"regpath's compiled code is missing from {__path__[0]}. If that is the source folder, "
        "run `pip install .` and start Python elsewhere, or develop in place with "
        "`pip install --no-build-isolation -e .`."
    ) from error

from regpath._runtime import ConvergenceWarning
from regpath.data.gram import Gram
from regpath.families import Cox, Family, Gamma, NegativeBinomial, Survival, Tweedie
from regpath.methods.enet import enet_path, lasso_path
from regpath.results.fit import Fit
from regpath.results.path import Path
from regpath.simulation import simulate

__version__ = "0.1.0"

__all__ = [
    "ConvergenceWarning",
    "Cox",
    "Family",
    "Fit",
    "Gamma",
    "Gram",
    "NegativeBinomial",
    "Path",
    "Survival",
    "Tweedie",
    "enet_path",
    "lasso_path",
    "simulate",
]
