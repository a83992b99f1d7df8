"""The estimators that fit `enet_path`."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from regpath._options import number
from regpath._types import Data, PerColumn
from regpath.estimators.base import Classifier, Estimator, Options, Regressor, keep
from regpath.families import Family
from regpath.methods.enet import enet_path
from regpath.results.fit import Fit
from regpath.results.path import Path
from regpath.solvers.penalty import Bounds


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
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        keep(self, locals())

    @property
    def _fixed(self) -> bool:
        return self.lam is not None

    def _fit(self, X: Data, y: Data, shared: Options, groups: ArrayLike | None) -> None:
        names = ["l1_ratio", "penalty_factor", "bounds", "max_size", "relax", "tol"]
        names += [] if self._fixed else ["lambdas", "n_lambdas", "lambda_min_ratio"]
        grid = {"lambdas": [number(self.lam, "lam")]} if self._fixed else {}
        own = {name: getattr(self, name) for name in names} | grid
        self._run(enet_path, X, y, shared | own, groups)

    def _without_folds(self, path: Path) -> Fit:
        return path[0] if self._fixed else path.select(self.select)

    @property
    def lam_(self) -> float:
        """The penalty of the chosen model."""
        return self._model.lam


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
        The seed of the folds: an integer, a `RandomState`, or None for NumPy's global one.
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
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        keep(self, locals())


class ElasticNetClassifier(ElasticNet, Classifier):
    """Logistic or multinomial regression with the elastic net's penalty.

    It has the parameters and attributes of `ElasticNetRegressor`, less `family`, and `classes_`.
    """
