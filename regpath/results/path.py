"""A sequence of fitted models."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray

from regpath._cached import cached_property
from regpath._memory import require_memory
from regpath._options import number, one_of, whole_number
from regpath._types import Data, Floats, Indices
from regpath._vectors import check_rows, read_weights
from regpath.data.reading import check_alignment
from regpath.families import Family
from regpath.families.metrics import Metric, scores
from regpath.results import criteria, prediction, shrinkage, summaries
from regpath.results.context import Context
from regpath.results.fit import Fit
from regpath.results.result import Result, frozen
from regpath.results.steps import Steps
from regpath.results.tables import Section

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RULES = ("min", "1se")  # the choices that need a cross-validation


def fact(name: str, doc: str) -> Any:
    return property(lambda path: path.facts.get(name), doc=doc)


class Path(Result):
    """The models that a method returns. `path[i]` is one of them, as a `Fit`.

    Coefficients are in the units of the caller's columns. An attribute that the method does not
    have is None.
    """

    context: Context
    used: Indices  # the columns that some model uses
    values: Floats  # their coefficients, (m, len(used), width)
    levels: Floats  # the intercepts, (m, width)
    facts: Mapping[str, Any]  # arrays with a row for each model

    def __init__(
        self,
        context: Context,
        used: Indices,
        values: Floats,
        levels: Floats,
        facts: Mapping[str, Any],
    ) -> None:
        for array in (used, values, levels, context.scales, context.classes, *facts.values()):
            frozen(array)
        vars(self).update(
            context=context, used=used, values=values, levels=levels, facts=MappingProxyType(facts)
        )

    lambdas = fact("lambdas", "Each model's penalty.")
    l1_norms = fact("l1_norms", "The bounds on the l1 norm, in the constrained form of the lasso.")
    degrees = fact("degrees", "Each polynomial's degree.")
    deviance = fact("deviance", "Each model's deviance; for gaussian, its residual sum of squares.")
    kkt = fact("kkt", "Each model's largest violation of optimality, relative to its penalty.")
    converged = fact("converged", "Whether each model is finite and has `kkt` within `tol`.")
    proven = fact("proven", "Whether each subset is proven to be the best of its size and rank.")
    lower_bounds = fact("lower_bounds", "The least deviance that a subset of each size can have.")

    @property
    def family(self) -> Family:
        """The family that was fitted."""
        return self.context.family

    @property
    def classes(self) -> NDArray[Any] | None:
        """The sorted class labels. Binomial models the last."""
        return self.context.classes

    @property
    def feature_names(self) -> tuple[str, ...]:
        """A name for each coefficient."""
        return self.context.schema.names

    @property
    def scales(self) -> Floats:
        """Penalties apply to `coef * scales`."""
        return self.context.scales

    @property
    def null_deviance(self) -> float:
        """The deviance of the model with no columns."""
        return self.context.null_deviance

    @property
    def intercepts(self) -> Floats:
        """Shape (m,), or (m, K) for K classes."""
        return self.levels if self.levels.shape[1] > 1 else self.levels[:, 0]

    @cached_property
    def coefs(self) -> Floats:
        """Shape (m, p), or (m, p, K) for K classes."""
        m, _, width = self.values.shape
        require_memory(8.0 * m * self.context.schema.width * width, "coefs (see sparse_coefs)")
        out = np.zeros((m, self.context.schema.width, width))
        out[:, self.used] = self.values
        return frozen(out if width > 1 else out[:, :, 0])

    @property
    def sparse_coefs(self) -> sp.csr_array:
        """The coefficients as CSR of shape (m, p * K)."""
        m, _, width = self.values.shape
        model, column, k = self.values.nonzero()
        entries = self.values[model, column, k], (model, self.used[column] * width + k)
        return sp.csr_array(entries, shape=(m, self.context.schema.width * width))

    @cached_property
    def sizes(self) -> Indices:
        """The columns in each model, not counting the intercept."""
        if "sizes" in self.facts:
            return self.facts["sizes"]
        return frozen(self.values.any(axis=2).sum(axis=1))

    @cached_property
    def df(self) -> Floats:
        """Each model's effective degrees of freedom, counting the intercept."""
        if "df" in self.facts:
            return self.facts["df"]
        df = shrinkage.effective_df(self.context.extras, self.facts["free"], self.facts["ridge"])
        return frozen(df + self.context.intercept * max(self.levels.shape[1] - 1, 1))

    @cached_property
    def entry_lambdas(self) -> Floats | None:
        """For each column, the largest lambda on the grid at which it is non-zero, else 0."""
        if self.lambdas is None:
            return None
        out = np.zeros(self.context.schema.width)
        out[self.used] = (self.values.any(axis=2) * self.lambdas[:, None]).max(axis=0)
        return frozen(out)

    @property
    def steps(self) -> Steps | None:
        """The candidates that `stepwise` compared at each step; prints as a trace."""
        extras = self.context.extras
        return Steps(extras["steps"], self.context.gaussian) if "steps" in extras else None

    @property
    def history(self) -> tuple[Floats, ...] | None:
        """For each model of `ista_path(history=True)`, the objective at each iteration."""
        if "history_spans" not in self.facts:
            return None
        objectives = frozen(self.context.extras["history"])
        return tuple(objectives[start:stop] for start, stop in self.facts["history_spans"])

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Fit]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, index: int) -> Fit:
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"This path has {len(self)} models; there is none at {index}.")
        return Fit(self.take([index]))

    def take(self, rows: Any, **changes: Any) -> Path:
        """The path of some of the models."""
        facts = {name: values[rows] for name, values in self.facts.items()} | changes
        return Path(self.context, self.used, self.values[rows], self.levels[rows], facts)

    def at(self, *, lam: float | None = None, size: int | None = None) -> Fit:
        """The model at a lambda of the grid, or the best-fitting model of a size."""
        if (lam is None) == (size is None):
            raise ValueError("Pass exactly one of lam and size.")
        if size is not None:
            rows = (self.sizes == whole_number(size, "size")).nonzero()[0]
            if not rows.size:
                raise ValueError(
                    f"No model has size {size}; the sizes are {np.unique(self.sizes).tolist()}."
                )
            return self[rows[self.facts.get("objective", self.deviance)[rows].argmin()]]
        if self.lambdas is None:
            raise ValueError(f"{self.context.method} has no lambdas; use at(size=).")
        gaps = np.abs(self.lambdas - number(lam, "lam"))
        if gaps.min() > 1e-9 * number(lam, "lam"):
            nearest = float(self.lambdas[gaps.argmin()])
            raise ValueError(
                f"lam={lam} is not on this path; the nearest is {nearest}. "
                f"Nothing is interpolated: call {self.context.method} with lambdas=[{lam}]."
            )
        return self[gaps.argmin()]

    def criterion(self, name: str, *, sigma2: float | None = None, gamma: float = 1.0) -> Floats:
        """Each model's "aic", "aicc", "bic", "ebic", "cp", "mse", "adj_r2", "gcv" or "press".

        `sigma2` is the noise variance or dispersion, by default the full model's estimate, and
        `gamma` weighs EBIC's extra term.
        """
        if name in RULES:
            raise ValueError(
                f"{name!r} chooses by cross-validation: use "
                f"cross_validate({self.context.method}, X, y).select({name!r})."
            )
        if one_of(name, "criterion", (*criteria.NAMES, "press")) != "press":
            rule = criteria.Criterion(name, self.context, sigma2, gamma)
            return rule(self.deviance, self.df, self.sizes)
        if "press" not in self.facts:
            raise ValueError(
                '"press" has a closed form only on gaussian ridge and polynomial paths, and not '
                "for a Gram, tall Dask data or large sparse data. For one model, use "
                "fit.refit(X, y).press."
            )
        return self.facts["press"]

    def index(self, name: str, *, sigma2: float | None = None, gamma: float = 1.0) -> int:
        """The position of the model that `select` returns."""
        values = criteria.sign(name) * self.criterion(name, sigma2=sigma2, gamma=gamma)
        if self.converged is not None and self.converged.any():
            values = np.where(self.converged, values, np.inf)
        return int(np.lexsort((self.df, values))[0])

    def select(self, name: str, *, sigma2: float | None = None, gamma: float = 1.0) -> Fit:
        """The model that a criterion prefers; of equals, the simplest."""
        best = self.index(name, sigma2=sigma2, gamma=gamma)
        if self.proven is None:
            return self[best]
        rule = criteria.Criterion(name, self.context, sigma2, gamma)
        least = rule.sign * rule(self.deviance, self.df, self.sizes)[best]
        hopes = rule.sign * rule(self.lower_bounds, self.df, self.sizes)
        searched = self.context.extras.get("criterion")
        proven = (
            self.proven[best]
            and (searched is None or (searched, sigma2, gamma) == (name, None, 1))
            and not np.any(~self.proven & ((hopes < least) | ("objective" in self.facts)))
        )
        return Fit(self.take([best], proven=np.array([proven], dtype=bool)))

    def predict(self, X: Data, *, kind: str = "response", offset: ArrayLike | None = None) -> Any:
        """Each model's "response", "link" or "class": shape (n, m), or (n, m, K) for K classes."""
        return prediction.predict(self, X, kind, offset)

    def score(
        self,
        X: Data,
        y: Data,
        *,
        metric: Metric = "deviance",
        weights: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> Floats:
        """Each model's weighted mean score on these rows.

        `metric` is "deviance", "mse", "mae", "misclassification", "auc", "concordance", or a
        function of y and the predicted response, which gets unequal weights as `sample_weight`.
        """
        check_alignment(X, y=y, weights=weights)
        eta = prediction.predictors(self, X, offset)
        response = self.family.read(y, self.classes)[0]
        check_rows(response, "y", eta.shape[2])
        weights = read_weights(weights, eta.shape[2])
        return scores(metric, self.family, response, self.classes, weights, eta)

    def table(self) -> dict[str, Any]:
        """A dict of columns with a row for each model, which any frame library takes."""
        return summaries.path_table(self, with_df=True)

    def plot(self, kind: str | None = None, *, ax: Axes | None = None, **options: Any) -> Axes:
        """Draw the path with matplotlib, and return the axes.

        Parameters
        ----------
        kind
            By default "convergence" if the path has a `history`, "coefficients" if it has
            lambdas, and otherwise "criterion".

            - "coefficients": a curve for each column. The ``labels=10`` largest are named, and
              ``standardize=False`` shows them in the units of X.
            - "criterion": ``criterion="bic"``, another name that `criterion` takes (with its
              `sigma2` and `gamma`), or "deviance".
            - "subsets": which of the ``top=40`` most used columns each model holds.
            - "convergence": the objective by iteration, at ``top=6`` lambdas.
        ax
            The axes to draw on; by default, those of a new figure.
        **options
            Those above. The first two kinds also take `against`, the x axis: "lambda",
            "l1_norm", "df", "deviance" or "size".
        """
        from regpath.plots.paths import plot_path

        return plot_path(self, kind, ax, **options)

    def _sections(self) -> list[Section]:
        return summaries.path_sections(self)
