"""The estimators keep scikit-learn's contract, and give the methods' own answers."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

pytest.importorskip("sklearn")
pytest.importorskip("pandas")

import pandas as pd
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import ElasticNet
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import regpath as rp
from regpath.estimators import (
    ElasticNetClassifier,
    ElasticNetRegressor,
    SubsetClassifier,
    SubsetRegressor,
)
from tests.conftest import sample

METHODS = pytest.mark.parametrize("method", ["exact", "l0", "stepwise"])


@parametrize_with_checks(
    [
        ElasticNetRegressor(),
        ElasticNetRegressor(0.01),
        ElasticNetClassifier(),
        SubsetRegressor(),
        SubsetRegressor(method="l0"),
        SubsetRegressor(method="stepwise"),
        SubsetClassifier(2, l2=0.01),
    ]
)
def test_contract(estimator, check):
    check(estimator)


# The checks' small samples are often separable, and one of them is wide noise.
@pytest.mark.filterwarnings("ignore:(No finite fit|.* exact search stopped)")
@parametrize_with_checks(
    [
        SubsetRegressor(method="exact"),
        *(SubsetClassifier(method=method) for method in ("auto", "exact", "l0", "stepwise")),
    ]
)
def test_contract_where_a_warning_is_due(estimator, check):
    check(estimator)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_lam_is_scikit_learns_alpha(form):
    X, y = sample()
    weights = 1.0 + np.arange(len(y)) % 3
    ours = ElasticNetRegressor(0.1, standardize=False).fit(form(X), y, weights)
    theirs = ElasticNet(0.1, tol=1e-12).fit(X, y, weights)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-5)
    assert_allclose(ours.predict(form(X)), theirs.predict(X), atol=1e-4)


def test_choices_are_the_methods_own():
    X, y = sample("poisson")
    folds, groups = GroupKFold(4), np.arange(len(y)) // 5
    model = ElasticNetRegressor(family="poisson", select="1se", cv=folds).fit(X, y, groups=groups)
    cv = rp.cross_validate(rp.enet_path, X, y, family="poisson", folds=folds, groups=groups)
    assert model.lam_ == cv.select("1se").lam
    assert ElasticNetRegressor(select="bic").fit(X, y).lam_ == rp.enet_path(X, y).select("bic").lam


def test_fit_does_not_copy_x():
    X, y, _ = rp.simulate(4000, 100)
    peaks = []
    for fit in (lambda: rp.enet_path(X, y, lambdas=[1]), lambda: ElasticNetRegressor(1).fit(X, y)):
        tracemalloc.start()
        fit()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + X.size / 2


def test_in_a_searched_pipeline():
    X, y = sample("multinomial", n=150)
    labels = np.array(["a", "b", "c"])[y.astype(int)]
    pipeline = make_pipeline(StandardScaler(), ElasticNetClassifier())
    search = GridSearchCV(pipeline, {"elasticnetclassifier__lam": [10, 0.01]}, cv=3).fit(X, labels)
    assert search.best_estimator_[-1].lam_ == 0.01
    assert search.best_estimator_[-1].coef_.shape == (3, 8)
    assert set(search.predict(X)) == {"a", "b", "c"}


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_with_categories_are_matched_by_name(library):
    rng = np.random.default_rng(0)
    data = {"dose": rng.normal(size=90), "site": list("abc") * 30, "noise": rng.normal(size=90)}
    y = data["dose"] + np.tile([0, 2, 4], 30)
    X = pytest.importorskip(library).DataFrame(data)
    model = ElasticNetRegressor(0.1, l1_ratio=1).fit(X, y)
    assert list(model.feature_names_in_) == list(data)
    assert (model.n_features_in_, len(model.coef_)) == (3, 5)
    assert_array_equal(model.predict(X[["noise", "site", "dose"]]), model.predict(X))
    with pytest.raises(ValueError, match="lacks the column.*site"):
        model.predict(X[["dose", "noise"]])
    selector = SelectFromModel(model, threshold=1e-300, importance_getter="feature_importances_")
    assert list(selector.fit(X, y).get_feature_names_out()) == ["dose", "site"]


def test_a_lazy_frame_is_collected():
    X, y = sample()
    frame = pytest.importorskip("polars").DataFrame(X)
    assert list(ElasticNetRegressor(1).fit(frame.lazy(), y).feature_names_in_) == frame.columns


def test_random_state_takes_scikit_learns_forms():
    X, y = sample()
    states = (np.random.RandomState(1), np.random.RandomState(1), np.random.RandomState(2), None)
    first, again, *others = (ElasticNetRegressor(random_state=s).fit(X, y).cv_ for s in states)
    assert_array_equal(first.scores, again.scores)
    assert all(first.scores[0, 0] != other.scores[0, 0] for other in others)


@pytest.mark.parametrize("name", ["coef_", "intercept_", "lam_", "feature_importances_"])
def test_attributes_ask_for_a_fit(name):
    with pytest.raises(NotFittedError):
        getattr(ElasticNetRegressor(), name)


def test_bad_input_is_named():
    X, y = sample()
    with pytest.raises(ValueError, match="select must be one of 'min'"):
        ElasticNetRegressor(select="best").fit(X, y)
    with pytest.raises(ValueError, match="different indexes"):
        ElasticNetRegressor(1).fit(pd.DataFrame(X), pd.Series(y)[::-1])
    with pytest.raises(ValueError, match="different indexes"):
        ElasticNetRegressor(1).fit(pd.DataFrame(X), y, pd.Series(np.ones(80))[::-1])
    with pytest.raises(ValueError, match="l2 does not apply"):
        SubsetRegressor(2, method="stepwise", l2=1).fit(X, y)


@METHODS
@pytest.mark.parametrize("choice", [{"size": 3}, {"select": "bic"}, {"select": "1se"}])
def test_subsets_find_the_true_columns(method, choice):
    X, y, beta = rp.simulate(300, 8, n_true=3)
    selector = SelectFromModel(SubsetRegressor(method=method, **choice), threshold=1e-300)
    assert_array_equal(selector.fit(X, y).get_support(), beta != 0)


@METHODS
def test_subset_classifier_is_logistic_regression_on_its_columns(method):
    X, y = sample("binomial", n=200)
    model = SubsetClassifier(2, method=method).fit(X, y)
    plain = rp.regress(X, y, family="binomial", columns=model.fit_.support)
    assert model.size_ == 2
    assert_allclose(model.predict_proba(X)[:, 1], plain.predict(X), atol=1e-5)


@pytest.mark.parametrize(
    ("shape", "options", "method"),
    [
        ((200, 40), {}, "exact"),
        ((100, 2000), {}, "l0"),
        ((300, 100), {}, "l0"),
        ((300, 100), {"size": 3}, "exact"),
        ((300, 100), {"max_size": 20}, "l0"),
        ((300, 100), {"select": "ebic", "time_limit": 60}, "exact"),
    ],
)
def test_the_default_method_proves_what_it_can_afford(shape, options, method):
    X, y, beta = rp.simulate(*shape, n_true=3)
    model = SubsetRegressor(**{"select": "1se"} | options).fit(X, y)
    assert model.method_ == method
    assert bool(model.fit_.proven) == (method == "exact")
    assert_array_equal(model.coef_ != 0, beta != 0)


def test_levels_count_as_columns_in_choosing_the_method():
    X = pd.DataFrame({"site": pd.Categorical(np.arange(600) % 100)})
    assert SubsetRegressor().fit(X, np.sin(np.arange(600))).method_ == "l0"


def test_an_exact_search_of_wide_data_says_when_its_limit_wins():
    X, y, _ = rp.simulate(200, 300, n_true=1)
    model = SubsetRegressor(method="exact", select="ebic").fit(X, y)
    assert (model.size_, model.fit_.proven) == (1, True)
    X, y, _ = rp.simulate(100, 300, n_true=5)
    with pytest.warns(rp.ConvergenceWarning, match="stopped at size 3"):
        SubsetRegressor(method="exact", select="ebic").fit(X, y)


def test_a_criterion_chooses_among_ridged_subsets():
    X, y = sample()
    expected = rp.best_subsets(X, y, l2=0.1).select("bic")
    assert_array_equal(SubsetRegressor(select="bic", l2=0.1).fit(X, y).coef_, expected.coef)
