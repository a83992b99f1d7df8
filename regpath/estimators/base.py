"""What every estimator does: scikit-learn's conventions for input, fitting and predicting."""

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
    from sklearn.utils import check_array, check_random_state, column_or_1d
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "regpath.estimators needs scikit-learn 1.7 or later: run `pip install scikit-learn`, "
        "or install regpath[sklearn]."
    ) from error

from regpath._options import one_of
from regpath._types import Data, Floats
from regpath._vectors import labels
from regpath.data.reading import check_alignment, collected
from regpath.families import Family, as_family
from regpath.results import criteria
from regpath.results.fit import Fit
from regpath.results.path import RULES, Path
from regpath.results.validation import CrossValidation
from regpath.selection.cross_validation import cross_validate

Options = dict[str, Any]


def is_frame(X: Data) -> bool:
    return hasattr(type(X), "columns")


def as_seed(random_state: Any) -> Any:
    """An integer as it is, or one drawn as scikit-learn would for None or a `RandomState`."""
    if isinstance(random_state, Integral):
        return random_state
    return check_random_state(random_state).randint(2**31 - 1)


class Estimator(BaseEstimator, ABC):
    """Reading the input and choosing a model. Subclasses supply the response and the method."""

    select: str
    cv: Any
    metric: Any
    random_state: Any
    fit_intercept: bool
    standardize: bool
    n_jobs: int | None
    cv_: CrossValidation | None

    @abstractmethod
    def _response(self, y: Data) -> tuple[Data, str | Family]:
        """y, checked, and its family."""

    @abstractmethod
    def _fit(self, X: Data, y: Data, shared: Options, groups: ArrayLike | None) -> None:
        """Call `_run` with a method, and its own options beside the `shared` ones."""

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
        # The methods check the values as they read them, which saves a pass over X.
        least = 1 + self._validating
        X = self._read(X, reset=True, ensure_all_finite=False, ensure_min_samples=least)
        y, family = self._response(y)
        shared = {"family": family, "weights": sample_weight}
        shared |= {"intercept": self.fit_intercept, "standardize": self.standardize}
        self._fit(X, y, shared, groups)
        return self

    @property
    def _validating(self) -> bool:
        return not self._fixed and self.select in RULES

    def _run(
        self,
        method: Callable[..., Path],
        X: Data,
        y: Data,
        options: Options,
        groups: ArrayLike | None,
    ) -> None:
        if self._validating:
            folds = self.cv if isinstance(self.cv, Integral | str) else check_cv(self.cv)
            options = options | {
                "folds": folds,
                "groups": groups,
                "seed": as_seed(self.random_state),
            }
            cv = cross_validate(method, X, y, metric=self.metric, n_jobs=self.n_jobs, **options)
            self.cv_, self.path_, self.fit_ = cv, cv.path, cv.select(self.select)
        else:
            self.cv_, self.path_ = None, method(X, y, n_jobs=self.n_jobs, **options)
            self.fit_ = self._without_folds(self.path_)

    def _read(self, X: Data, reset: bool, **checks: Any) -> Data:
        """X in scikit-learn's terms, with no copy. A frame stays one, to be matched by name."""
        if not is_frame(X):
            plain = isinstance(X, np.ndarray) and X.dtype.kind in "biuf" and X.ndim == 2
            if not (reset and plain and X.shape[0] > 1 and X.shape[1]):  # else nothing to check
                formats = True if sp.issparse(X) and reset else ("csr", "csc", "coo")
                X = check_array(X, formats, estimator=self, input_name="X", **checks)
        elif reset:  # a lazy frame has no shape to record
            X = collected(X)
        elif hasattr(self, "feature_names_in_"):
            return X
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _predict(self, X: Data, kind: str) -> Any:
        return self._model.predict(self._read(X, reset=False), kind=kind)

    @property
    def _model(self) -> Fit:
        """`fit_`, or scikit-learn's error for an estimator that has none yet."""
        check_is_fitted(self)
        return self.fit_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fit_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @property
    def feature_importances_(self) -> Floats:
        """For each column of X, its largest scaled coefficient in size, over levels and classes."""
        fit = self._model
        sizes = np.abs(fit.coef.reshape(len(fit.scales), -1)).max(axis=1) * fit.scales
        return np.array([sizes[span].max(initial=0) for _, span in fit.path.context.schema.groups])


class Regressor(RegressorMixin, Estimator):
    """A numeric response."""

    family: str | Family

    def _response(self, y: Data) -> tuple[Data, str | Family]:
        advice = {"multinomial": "use ElasticNetClassifier", "cox": "call a path function"}
        if (name := as_family(self.family).name) in advice:
            raise ValueError(f"family={name!r} has no numeric response; {advice[name]}.")
        plain = isinstance(y, np.ndarray) and y.ndim == 1 and y.dtype.kind != "c"
        return y if plain else column_or_1d(y, warn=True), self.family

    @property
    def coef_(self) -> Floats:
        """Shape (p,), in the units of X, in the order of ``fit_.feature_names``."""
        return self._model.coef

    @property
    def intercept_(self) -> float:
        """On the link scale."""
        return self._model.intercept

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
        return np.atleast_2d(self._model.coef.T)

    @property
    def intercept_(self) -> Floats:
        """Shape (1,), or (K,) for more than two classes."""
        return np.atleast_1d(self._model.intercept)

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


def keep(estimator: Estimator, arguments: Mapping[str, Any]) -> None:
    """Store a constructor's arguments unchanged, as scikit-learn requires."""
    for name, value in arguments.items():
        if name != "self":
            setattr(estimator, name, value)
