"""One fitted model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from regpath._types import Data, Floats, Indices
from regpath.families.metrics import Metric
from regpath.results import prediction, summaries
from regpath.results.result import Result
from regpath.results.tables import Section

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from regpath.results.path import Path
    from regpath.results.regression import Regression


def own(name: str, doc: str) -> Any:
    """This model's entry in an attribute of its path."""

    def get(fit: Fit) -> Any:
        values = getattr(fit.path, name)
        if values is None:
            return None
        return values[0].item() if np.ndim(values[0]) == 0 else values[0]

    return property(get, doc=doc)


def shared(name: str, doc: str) -> Any:
    return property(lambda fit: getattr(fit.path, name), doc=doc)


class Fit(Result):
    """One model of a `Path`. An attribute that its method does not have is None."""

    path: Path  # of this model alone

    def __init__(self, path: Path) -> None:
        vars(self).update(path=path)

    coef = own("coefs", "Shape (p,), or (p, K) for K classes, in the units of X.")
    intercept = own("intercepts", "A number, or one for each class.")
    lam = own("lambdas", "The penalty.")
    l1_norm = own("l1_norms", "The bound on the l1 norm, in the constrained form of the lasso.")
    degree = own("degrees", "A polynomial's degree.")
    size = own("sizes", "The columns in the model, not counting the intercept.")
    df = own("df", "The effective degrees of freedom, counting the intercept.")
    deviance = own("deviance", "For gaussian, the residual sum of squares.")
    kkt = own("kkt", "The largest violation of optimality, relative to the penalty.")
    converged = own("converged", "Whether the model is finite and has `kkt` within `tol`.")
    proven = own("proven", "Whether this subset is proven to be the best.")
    lower_bound = own("lower_bounds", "The least deviance that a subset of this size can have.")
    history = own("history", "The objective at each iteration of `ista_path(history=True)`.")
    family = shared("family", "The family that was fitted.")
    classes = shared("classes", "The sorted class labels. Binomial models the last.")
    feature_names = shared("feature_names", "A name for each coefficient.")
    scales = shared("scales", "Penalties apply to `coef * scales`.")
    null_deviance = shared("null_deviance", "The deviance of the model with no columns.")

    @property
    def support(self) -> Indices:
        """The positions of the columns in the model."""
        facts = self.path.facts
        return self.path.used[
            facts["members"][0] if "members" in facts else self.path.values[0].any(1)
        ]

    @property
    def selected(self) -> list[str]:
        """Their names."""
        return [self.path.context.schema.name(j) for j in self.support]

    def criterion(self, name: str, *, sigma2: float | None = None, gamma: float = 1.0) -> float:
        """See `Path.criterion`."""
        return float(self.path.criterion(name, sigma2=sigma2, gamma=gamma)[0])

    def predict(self, X: Data, *, kind: str = "response", offset: ArrayLike | None = None) -> Any:
        """The "response", "link" or "class" of each row: shape (n,), or (n, K) for K classes."""
        return self.path.predict(X, kind=kind, offset=offset)[:, 0]

    def score(
        self,
        X: Data,
        y: Data,
        *,
        metric: Metric = "deviance",
        weights: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> float:
        """See `Path.score`."""
        return float(self.path.score(X, y, metric=metric, weights=weights, offset=offset)[0])

    def survival(
        self,
        X: Data,
        times: ArrayLike,
        strata: ArrayLike | None = None,
        *,
        offset: ArrayLike | None = None,
    ) -> Floats:
        """A Cox model's probability that each row survives each time: shape (n, len(times))."""
        if "log_hazards" not in self.path.facts:
            raise ValueError(f"survival needs a cox fit, and this one is {self.family.name}.")
        eta = prediction.predictors(self.path, X, offset)[0, 0]
        return prediction.survival_curves(self.path, eta, times, strata)

    def refit(
        self,
        X: Data,
        y: Data = None,
        *,
        weights: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> Regression:
        """`regress` with this model's family and columns.

        On the rows that chose those columns, its p-values and intervals are optimistic.
        """
        from regpath.methods.regress import refit

        return refit(self, X, y, weights, offset)

    def table(self) -> dict[str, Any]:
        """A dict of columns with a row for the intercept and each selected column."""
        return summaries.fit_table(self)

    def plot(self, *, ax: Axes | None = None, top: int = 30, standardize: bool = True) -> Axes:
        """Draw the `top` largest coefficients, times `scales` if `standardize`, and return `ax`."""
        from regpath.plots.coefficients import plot_coefficients

        return plot_coefficients(self.path, ax, top, standardize)

    def _sections(self) -> list[Section]:
        return summaries.fit_sections(self)
