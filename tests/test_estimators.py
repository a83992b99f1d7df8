"""The estimators keep scikit-learn's contract, and give the methods' own answers."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

pytest.importorskip("sklearn")
pytest.importorskip("pandas")

import pandas as pd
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
        ElasticNetRegressor(0.01),
        ElasticNetRegressor(cv=3, n_lambdas=10),
        ElasticNetClassifier(cv=3, n_lambdas=10),
        # One check fits noise on 30 columns and 15 distinct rows. Near that size every subset fits
        # exactly, so there is no one best, and an exact search has nothing to prune by.
        *(SubsetRegressor(method=m, cv=3, max_size=3) for m in ("exact", "l0", "stepwise")),
        SubsetClassifier(2, l2=0.01),
    ]
)
def test_contract(estimator, check):
    check(estimator)


def test_import_loads_no_extra(tmp_path):
    code = "import sys, regpath; assert not {'sklearn', 'matplotlib'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=tmp_path)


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
