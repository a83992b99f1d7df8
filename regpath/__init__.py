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
from regpath.diagnostics.collinearity import Correlation, correlation, vif
from regpath.diagnostics.smoother import RidgeSmoother
from regpath.families import Cox, Family, Gamma, NegativeBinomial, Survival, Tweedie
from regpath.methods.enet import enet_path, lasso_path
from regpath.methods.polynomial import polynomial_path
from regpath.methods.regress import regress
from regpath.methods.ridge import ridge_path
from regpath.results.fit import Fit
from regpath.results.path import Path
from regpath.results.regression import Regression
from regpath.results.storage import load
from regpath.results.validation import CrossValidation
from regpath.rules import hard_threshold, james_stein, soft_threshold
from regpath.selection.cross_validation import cross_validate
from regpath.simulation import simulate

__version__ = "0.1.0"

__all__ = [
    "ConvergenceWarning",
    "Correlation",
    "Cox",
    "CrossValidation",
    "Family",
    "Fit",
    "Gamma",
    "Gram",
    "NegativeBinomial",
    "Path",
    "Regression",
    "RidgeSmoother",
    "Survival",
    "Tweedie",
    "correlation",
    "cross_validate",
    "enet_path",
    "hard_threshold",
    "james_stein",
    "lasso_path",
    "load",
    "polynomial_path",
    "regress",
    "ridge_path",
    "simulate",
    "soft_threshold",
    "vif",
]
