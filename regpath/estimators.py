"""scikit-learn estimators: each fits a path, chooses one model and keeps it as `fit_`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.model_selection import check_cv
    from sklearn.utils import check_array, column_or_1d
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "regpath.estimators needs scikit-learn 1.6 or later: run `pip install scikit-learn`, "
        "or install regpath[sklearn]."
    ) from error

import regpath
from regpath._options import number, one_of, whole_number
from regpath._types import Data, Floats, PerColumn, Selection
from regpath._vectors import labels
from regpath.data.reading import check_alignment
from regpath.families import Family, as_family
from regpath.results import criteria
from regpath.results.fit import Fit
from regpath.results.path import Path
from regpath.results.validation import CrossValidation
from regpath.solvers.penalty import Bounds

__all__ = ["ElasticNetClassifier", "ElasticNetRegressor", "SubsetClassifier", "SubsetRegressor"]

RULES = ("min", "1se")  # the choices that need a cross-validation
SEARCHES = {"exact": "best_subsets", "l0": "l0_path", "stepwise": "stepwise"}
Options = dict[str, Any]


def is_frame(X: Data) -> bool:
    return hasattr(X, "columns")


class Estimator(BaseEstimator, ABC):
    """Reading the input and choosing a model. Subclasses supply the response and the method."""

    select: str
    cv: Any
    metric: Any
    random_state: int
    fit_intercept: bool
    standardize: bool
    n_jobs: int | None
    cv_: CrossValidation | None

    @abstractmethod
    def _response(self, y: Data) -> tuple[Data, str | Family]:
        """y, checked, and its family."""

    @abstractmethod
    def _method(self) -> tuple[Callable[..., Path], Options]:
        """The function that fits the path, and its own options."""

    @abstractmethod
    def _without_folds(self, path: Path) -> Fit:
        """The model of a fixed lambda or size, or the one that the criterion prefers."""

    @property
    @abstractmethod
    def _fixed(self) -> bool:
        """Whether the caller has named the model."""

    def fit(
        self,
        X: Data,
        y: Data,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the path and choose a model.

        Parameters
        ----------
        X
            An array, a sparse matrix or a frame, which may have categorical and text columns.
        y
            The response.
        sample_weight
            For each row.
        groups
            A label for each row; rows that share one stay in the same fold.
        """
        one_of(self.select, "select", (*RULES, *criteria.NAMES))
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        check_alignment(X, y=y)  # before y loses its index
        validating = not self._fixed and self.select in RULES
        # The methods check the values as they read them, which saves a pass over X.
        X = self._read(X, reset=True, ensure_all_finite=False, ensure_min_samples=1 + validating)
        y, family = self._response(y)
        method, options = self._method()
        options |= {"family": family, "weights": sample_weight, "n_jobs": self.n_jobs}
        options |= {"intercept": self.fit_intercept, "standardize": self.standardize}
        if validating:
            folds = self.cv if isinstance(self.cv, Integral | str) else check_cv(self.cv)
            options |= {"folds": folds, "groups": groups, "seed": self.random_state}
            cv = regpath.cross_validate(method, X, y, metric=self.metric, **options)
            self.cv_, self.path_, self.fit_ = cv, cv.path, cv.select(self.select)
        else:
            self.cv_, self.path_ = None, method(X, y, **options)
            self.fit_ = self._without_folds(self.path_)
        return self

    def _read(self, X: Data, reset: bool, **checks: Any) -> Data:
        """X in scikit-learn's terms, with no copy. A frame stays one, to be matched by name."""
        if not is_frame(X):
            plain = isinstance(X, np.ndarray) and X.dtype.kind in "biuf" and X.ndim == 2
            if not (reset and plain and X.shape[0] > 1 and X.shape[1]):  # else nothing to check
                formats = True if sp.issparse(X) and reset else ("csr", "csc", "coo")
                X = check_array(X, formats, estimator=self, input_name="X", **checks)
        elif not reset and hasattr(self, "feature_names_in_"):
            return X
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _predict(self, X: Data, kind: str) -> Any:
        check_is_fitted(self)
        return self.fit_.predict(self._read(X, reset=False), kind=kind)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fit_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @property
    def feature_importances_(self) -> Floats:
        """For each column of X, its largest scaled coefficient in size, over levels and classes."""
        fit = self.fit_
        sizes = np.abs(fit.coef.reshape(len(fit.scales), -1)).max(axis=1) * fit.scales
        return np.array([sizes[span].max(initial=0) for _, span in fit.path.context.schema.groups])


class Regressor(RegressorMixin, Estimator):
    """A numeric response."""

    family: str | Family

    def _response(self, y: Data) -> tuple[Data, str | Family]:
        if as_family(self.family).name in ("multinomial", "cox"):
            raise ValueError(
                f"family={self.family!r} has no numeric response; use a classifier, or call the "
                "method itself."
            )
        plain = isinstance(y, np.ndarray) and y.ndim == 1 and y.dtype.kind != "c"
        return y if plain else column_or_1d(y, warn=True), self.family

    @property
    def coef_(self) -> Floats:
        """Shape (p,), in the units of X, in the order of ``fit_.feature_names``."""
        return self.fit_.coef

    @property
    def intercept_(self) -> float:
        """On the link scale."""
        return self.fit_.intercept

    def predict(self, X: Data) -> Floats:
        """Each row's mean response."""
        return self._predict(X, "response")


class Classifier(ClassifierMixin, Estimator):
    """Logistic regression for two classes, and multinomial for more."""

    def _response(self, y: Data) -> tuple[Data, str | Family]:
        plain = isinstance(y, np.ndarray) and y.ndim == 1 and y.dtype.kind in "biuU"
        if not plain:
            y = column_or_1d(y, warn=True)
            labels(y, "y")
            check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) == 1:
            raise ValueError(f"y has only one class, {self.classes_.tolist()[0]!r}.")
        if len(self.classes_) > 2 and not self.__sklearn_tags__().classifier_tags.multi_class:
            raise ValueError(
                f"Only binary classification is supported, and y has {len(self.classes_)} classes. "
                "Use ElasticNetClassifier, or wrap this estimator in OneVsRestClassifier."
            )
        return y, "binomial" if len(self.classes_) == 2 else "multinomial"

    @property
    def coef_(self) -> Floats:
        """Shape (1, p), or (K, p) for more than two classes, in the units of X."""
        return np.atleast_2d(self.fit_.coef.T)

    @property
    def intercept_(self) -> Floats:
        """Shape (1,), or (K,) for more than two classes."""
        return np.atleast_1d(self.fit_.intercept)

    def decision_function(self, X: Data) -> Floats:
        """The log odds of the second of two classes, (n,), or else each class's score, (n, K)."""
        return self._predict(X, "link")

    def predict_proba(self, X: Data) -> Floats:
        """Shape (n, K), in the order of `classes_`."""
        chances = self._predict(X, "response")
        return chances if chances.ndim == 2 else np.column_stack([1 - chances, chances])

    def predict(self, X: Data) -> NDArray[Any]:
        """Each row's most probable class."""
        return self._predict(X, "class").astype(self.classes_.dtype)


class ElasticNet(Estimator):
    """The options of `enet_path`."""

    def __init__(
        self,
        lam: float | None = None,
        *,
        l1_ratio: float = 0.5,
        select: str = "min",
        cv: Any = 5,
        metric: Any = "deviance",
        lambdas: ArrayLike | None = None,
        n_lambdas: int = 100,
        lambda_min_ratio: float | None = None,
        penalty_factor: PerColumn | None = None,
        bounds: Bounds | None = None,
        max_size: int | None = None,
        relax: float = 0,
        tol: float = 1e-6,
        fit_intercept: bool = True,
        standardize: bool = True,
        random_state: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        keep(self, locals())

    @property
    def _fixed(self) -> bool:
        return self.lam is not None

    def _method(self) -> tuple[Callable[..., Path], Options]:
        names = ["l1_ratio", "penalty_factor", "bounds", "max_size", "relax", "tol"]
        names += [] if self._fixed else ["lambdas", "n_lambdas", "lambda_min_ratio"]
        grid = {"lambdas": [number(self.lam, "lam")]} if self._fixed else {}
        return regpath.enet_path, {name: getattr(self, name) for name in names} | grid

    def _without_folds(self, path: Path) -> Fit:
        return path[0] if self._fixed else path.select(self.select)

    @property
    def lam_(self) -> float:
        """The penalty of the chosen model."""
        return self.fit_.lam


class Subset(Estimator):
    """The options of `best_subsets`, `l0_path` and `stepwise`."""

    def __init__(
        self,
        size: int | None = None,
        *,
        method: str = "exact",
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
        random_state: int = 0,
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

    def _method(self) -> tuple[Callable[..., Path], Options]:
        method = getattr(regpath, SEARCHES[one_of(self.method, "method", SEARCHES)])
        largest = whole_number(self.size, "size") if self._fixed else self.max_size
        options = {"max_size": largest, "include": self.include}
        for name, (default, methods) in PARTICULAR.items():
            if (value := getattr(self, name)) != default:
                if self.method not in methods:
                    raise ValueError(f"{name} does not apply to method={self.method!r}.")
                options[name] = value
        if self.method == "stepwise":
            options["criterion"] = self.select if self._stops_itself else None
        elif self.method == "exact" and not self._fixed and self.select not in RULES:
            options["criterion"] = self.select  # lets the search skip sizes that cannot win
        return method, options

    def _without_folds(self, path: Path) -> Fit:
        if not self._fixed:
            return path[-1] if self._stops_itself else path.select(self.select)
        return path.at(size=path.sizes[path.sizes <= self.size].max())

    @property
    def size_(self) -> int:
        """The columns in the chosen model."""
        return self.fit_.size


# The options that only some searches have: each one's default, and those searches.
PARTICULAR = {
    "l2": (0, ("exact", "l0")),
    "time_limit": (None, ("exact",)),
    "direction": ("both", ("stepwise",)),
    "terms": (None, ("stepwise",)),
}


def keep(estimator: Estimator, arguments: Mapping[str, Any]) -> None:
    """Store a constructor's arguments unchanged, as scikit-learn requires."""
    for name, value in arguments.items():
        if name != "self":
            setattr(estimator, name, value)


class ElasticNetRegressor(ElasticNet, Regressor):
    """The elastic net, with the lasso (``l1_ratio=1``) and ridge (0) at its ends.

    Parameters
    ----------
    lam
        The penalty. With ``standardize=False`` it is scikit-learn's `alpha`. By default, `select`
        chooses it.
    select
        "min" or "1se" to cross-validate, or a criterion such as "bic" or "ebic".
    cv
        A number of random folds, "loo", a splitter, or (train, test) pairs.
    metric
        What the cross-validation scores; see `Path.score`.
    random_state
        The integer seed of the folds.
    fit_intercept
        Whether to fit one.
    family, l1_ratio, lambdas, n_lambdas, lambda_min_ratio, penalty_factor, bounds, max_size, \
relax, tol, standardize, n_jobs
        As for `enet_path`.

    Attributes
    ----------
    fit_ : Fit
        The chosen model, with its certificate and names.
    path_ : Path
        The models that it was chosen from.
    cv_ : CrossValidation or None
        Their scores, if they were cross-validated.
    coef_, intercept_, lam_, feature_importances_
        Of the chosen model. A categorical column has a coefficient for each level, but one
        importance. To keep exactly the selected columns, use
        ``SelectFromModel(model, threshold=1e-300, importance_getter="feature_importances_")``.

    Examples
    --------
    >>> import regpath as rp
    >>> X, y, _ = rp.simulate(100, 30)
    >>> ElasticNetRegressor(l1_ratio=1, select="1se").fit(X, y).coef_.shape
    (30,)
    """

    def __init__(
        self,
        lam: float | None = None,
        *,
        family: str | Family = "gaussian",
        l1_ratio: float = 0.5,
        select: str = "min",
        cv: Any = 5,
        metric: Any = "deviance",
        lambdas: ArrayLike | None = None,
        n_lambdas: int = 100,
        lambda_min_ratio: float | None = None,
        penalty_factor: PerColumn | None = None,
        bounds: Bounds | None = None,
        max_size: int | None = None,
        relax: float = 0,
        tol: float = 1e-6,
        fit_intercept: bool = True,
        standardize: bool = True,
        random_state: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        keep(self, locals())


class ElasticNetClassifier(ElasticNet, Classifier):
    """Logistic or multinomial regression with the elastic net's penalty.

    It has the parameters and attributes of `ElasticNetRegressor`, less `family`, and `classes_`.
    """


class SubsetRegressor(Subset, Regressor):
    """Regression on a few chosen columns.

    Parameters
    ----------
    size
        The number of columns, or fewer where the rank of X or a term's levels rule it out. By
        default, `select` chooses it.
    method
        "exact" for `best_subsets`, whose work can grow exponentially with the columns; "l0" for
        `l0_path`, which suits thousands; or "stepwise".
    select, cv, metric, random_state, fit_intercept
        As for `ElasticNetRegressor`. "stepwise" stops itself by "aic", "bic" or "ebic".
    family, max_size, include, l2, time_limit, direction, terms, standardize, n_jobs
        As for the method. Setting one that it lacks is an error. With more than a few dozen
        columns, or few rows, give "exact" a `max_size`: by default each fold proves every size.

    Attributes
    ----------
    fit_, path_, cv_, coef_, intercept_, feature_importances_
        As for `ElasticNetRegressor`.
    size_ : int
        The columns in the chosen model.
    """

    def __init__(
        self,
        size: int | None = None,
        *,
        family: str | Family = "gaussian",
        method: str = "exact",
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
        random_state: int = 0,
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
