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
from regpath.methods.ista import ista_path
from regpath.methods.l0 import l0_path
from regpath.methods.polynomial import polynomial_path
from regpath.methods.regress import regress
from regpath.methods.ridge import ridge_path
from regpath.methods.stepwise import stepwise
from regpath.methods.subsets import best_subsets
from regpath.plots.pairs import plot_pairs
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
    "best_subsets",
    "correlation",
    "cross_validate",
    "enet_path",
    "hard_threshold",
    "ista_path",
    "james_stein",
    "l0_path",
    "lasso_path",
    "load",
    "plot_pairs",
    "polynomial_path",
    "regress",
    "ridge_path",
    "simulate",
    "soft_threshold",
    "stepwise",
    "vif",
]


def __getattr__(name: str) -> object:
    if name == "estimators":  # on demand, since it imports scikit-learn
        import importlib

        return importlib.import_module("regpath.estimators")
    raise AttributeError(f"module 'regpath' has no attribute {name!r}")
