"""The estimators that search for a subset of the columns."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from regpath._options import one_of, whole_number
from regpath._runtime import ConvergenceWarning, callers_level
from regpath._types import Data, Selection
from regpath.data.building import make_problem
from regpath.data.problem import Problem
from regpath.estimators.base import Classifier, Estimator, Options, Regressor, keep
from regpath.estimators.reach import is_provable, l0_size, provable_size
from regpath.families import Family
from regpath.methods.l0 import l0_path
from regpath.methods.stepwise import stepwise
from regpath.methods.subsets import TooWide, best_subsets
from regpath.results.fit import Fit
from regpath.results.path import Path

SEARCHES: dict[str, Callable[..., Path]] = {
    "exact": best_subsets,
    "l0": l0_path,
    "stepwise": stepwise,
}
# The options that only some methods have: each one's default, and those methods.
PARTICULAR = {
    "l2": (0, ("auto", "exact", "l0")),
    "time_limit": (None, ("auto", "exact")),
    "direction": ("both", ("stepwise",)),
    "terms": (None, ("stepwise",)),
}


class Subset(Estimator):
    """The options of `best_subsets`, `l0_path` and `stepwise`."""

    def __init__(
        self,
        size: int | None = None,
        *,
        method: str = "auto",
        select: str = "min",
        cv: Any = 5,
        metric: Any = "deviance",
        max_size: int | None = None,
        include: Selection | None = None,
        l2: float = 0,
        time_limit: float | None = None,
        direction: str = "both",
        terms: Any = None,
        fit_intercept: bool = True,
        standardize: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        keep(self, locals())

    @property
    def _fixed(self) -> bool:
        return self.size is not None

    @property
    def _stops_itself(self) -> bool:
        return (
            self.method == "stepwise" and not self._fixed and self.select in ("aic", "bic", "ebic")
        )

    def _fit(self, X: Data, y: Data, shared: Options, groups: ArrayLike | None) -> None:
        method = one_of(self.method, "method", ("auto", *SEARCHES))
        for name, (default, methods) in PARTICULAR.items():
            if getattr(self, name) != default and method not in methods:
                raise ValueError(f"{name} does not apply to method={method!r}.")
        largest = self.size if self._fixed else self.max_size
        if largest is not None:
            largest = whole_number(largest, "size" if self._fixed else "max_size")
        problem = make_problem(X, y, **shared, penalised=False)
        if method == "auto":
            ends = self.time_limit is not None or is_provable(problem, largest)
            method = "exact" if ends else "l0"
        try:
            self._search(method, problem, largest, groups)
        except TooWide:
            if self.method == "auto":
                self._search("l0", problem, largest, groups)
            else:
                self._prove_small_sizes(problem, groups)

    def _search(
        self, method: str, problem: Problem, largest: int | None, groups: ArrayLike | None
    ) -> None:
        if method == "l0" and largest is None:
            largest = max(l0_size(problem), len(problem.find(self.include, "include")))
        options = {"max_size": largest, "include": self.include}
        options |= {
            name: getattr(self, name)
            for name, (_, methods) in PARTICULAR.items()
            if method in methods
        }
        if method == "stepwise":
            options["criterion"] = self.select if self._stops_itself else None
        elif method == "exact" and not (self._fixed or self._validating or self.l2):
            options["criterion"] = self.select  # lets the search skip sizes that cannot win
        self._run(SEARCHES[method], problem, None, options, groups)
        self.method_ = method

    def _prove_small_sizes(self, problem: Problem, groups: ArrayLike | None) -> None:
        largest = len(problem.find(self.include, "include")) + provable_size(problem)
        self._search("exact", problem, largest, groups)
        if self.size_ == largest:
            warnings.warn(
                f"With {problem.p} columns the exact search stopped at size {largest}, and that "
                'size won, so a larger model may be better. Raise max_size, or use method="l0".',
                ConvergenceWarning,
                stacklevel=callers_level(),
            )

    def _without_folds(self, path: Path) -> Fit:
        if not self._fixed:
            return path[-1] if self._stops_itself else path.select(self.select)
        return path.at(size=path.sizes[path.sizes <= self.size].max())

    @property
    def size_(self) -> int:
        """The columns in the chosen model."""
        return self._model.size


class SubsetRegressor(Subset, Regressor):
    """Regression on a few chosen columns.

    Parameters
    ----------
    size
        The number of columns, or fewer where the rank of X or a term's levels rule it out. By
        default, `select` chooses it.
    method
        "exact" for `best_subsets`, whose work can grow exponentially with the columns; "l0" for
        `l0_path`, which suits thousands; or "stepwise". "auto" is "exact" where the shape of X, a
        small size or a `time_limit` lets that search end soon, and "l0" elsewhere.
    select, cv, metric, random_state, fit_intercept
        As for `ElasticNetRegressor`. "stepwise" stops itself by "aic", "bic" or "ebic".
    family, max_size, include, l2, time_limit, direction, terms, standardize, n_jobs
        As for the method. Setting one that it lacks is an error. With no `max_size`, "exact"
        proves every size in each fold or, where `best_subsets` would refuse that, the small ones.

    Attributes
    ----------
    fit_, path_, cv_, coef_, intercept_, feature_importances_
        As for `ElasticNetRegressor`.
    size_ : int
        The columns in the chosen model.
    method_ : str
        The search that ran: "exact", "l0" or "stepwise".
    """

    def __init__(
        self,
        size: int | None = None,
        *,
        family: str | Family = "gaussian",
        method: str = "auto",
        select: str = "min",
        cv: Any = 5,
        metric: Any = "deviance",
        max_size: int | None = None,
        include: Selection | None = None,
        l2: float = 0,
        time_limit: float | None = None,
        direction: str = "both",
        terms: Any = None,
        fit_intercept: bool = True,
        standardize: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        keep(self, locals())


class SubsetClassifier(Subset, Classifier):
    """Logistic regression of two classes on a few chosen columns.

    It has the parameters and attributes of `SubsetRegressor`, less `family`, and `classes_`.
    Where a subset separates the classes, a small `l2` keeps its coefficients finite.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
