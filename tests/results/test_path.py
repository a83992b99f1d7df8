"""What a `Path` and its `Fit`s say about themselves."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import regpath as rp
from tests.conftest import call, every_family, sample

X, Y = sample()
PATH = rp.lasso_path(X, Y, n_lambdas=20)


@every_family
def test_a_path_and_its_fits_agree(family):
    X, y = sample(family)
    path = call(rp.lasso_path, X, y, family=family, n_lambdas=6)
    used = path.coefs.reshape(len(path), 8, -1).any(axis=2)
    assert_array_equal(path.sparse_coefs.toarray(), path.coefs.reshape(len(path), -1))
    assert_array_equal(path.entry_lambdas, (used * path.lambdas[:, None]).max(axis=0))
    assert_allclose(path.scales, X.std(axis=0))
    assert_allclose(path.deviance, 80 * path.score(X, y))
    assert_allclose(path.null_deviance, path.deviance[0])
    for i, fit in enumerate(path):
        assert (fit.lam, fit.size, fit.kkt) == (path.lambdas[i], used[i].sum(), path.kkt[i])
        assert fit.selected == [f"x{j}" for j in np.flatnonzero(used[i])]
        assert_allclose(fit.predict(X, kind="link"), X @ fit.coef + fit.intercept, atol=1e-12)
        assert_allclose(fit.predict(X), path.predict(X)[:, i], atol=1e-12)
        assert len(pd.DataFrame(fit.table())) == fit.size + (family != "cox")
        assert all(name in repr(fit) for name in fit.selected)
    assert len(pd.DataFrame(path.table())) == len(path)
    assert family.replace("_", "") in repr(path).lower().replace("_", "")


@pytest.mark.parametrize("family", ["poisson", "gamma", "cox"])
def test_the_response_includes_the_offset_which_is_then_required(family):
    X, y = sample(family)
    offset = np.sin(np.arange(80))
    fit = rp.lasso_path(X, y, family=family, offset=offset)[20]
    assert_allclose(fit.predict(X, offset=offset), np.exp(X @ fit.coef + fit.intercept + offset))
    for use in (lambda: fit.predict(X), lambda: fit.score(X, y)):
        with pytest.raises(ValueError, match="used an offset"):
            use()


@pytest.mark.parametrize("shape", [(80, 8), (300, 140), (30, 900)])
def test_the_lassos_df_is_the_rank_of_its_columns(shape):
    X, y = sample("gaussian", *shape)
    X = np.hstack([X, -X[:, :40]])
    path = rp.lasso_path(X, y, n_lambdas=10)
    ranks = [np.linalg.matrix_rank(np.c_[np.ones(len(y)), X[:, fit.support]]) for fit in path]
    assert_array_equal(path.df, ranks)


@pytest.mark.parametrize("shape", [{}, {"n": 30, "p": 300}, {"n": 40, "p": 900, "density": 0.2}])
def test_the_elastic_nets_df_is_the_trace_of_its_smoother(shape):
    X, y = sample(**shape)
    fit = rp.enet_path(X, y, l1_ratio=0.01, n_lambdas=10)[-2]
    Z = X[:, fit.support].toarray() if "density" in shape else X[:, fit.support]
    spectrum = np.linalg.svd((Z - Z.mean(axis=0)) / Z.std(axis=0))[1] ** 2 / len(y)
    assert_allclose(fit.df, 1 + np.sum(spectrum / (spectrum + 0.99 * fit.lam / y.std())))


def test_at_finds_a_lambda_or_the_best_of_a_size():
    assert_array_equal(PATH.at(lam=PATH.lambdas[4]).coef, PATH.coefs[4])
    assert PATH.at(size=8).deviance == PATH.deviance[PATH.sizes == 8].min()


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: PATH.at(lam=0.123), ValueError, r"lambdas=\[0.123\]"),
        (lambda: PATH.at(size=9), ValueError, "No model has size 9"),
        (lambda: PATH.at(), ValueError, "exactly one"),
        (lambda: PATH[len(PATH)], IndexError, "none at"),
        (lambda: PATH.predict(X[:, :5]), ValueError, "5 columns, but the fit has 8"),
        (lambda: PATH.predict(X * np.nan), ValueError, "column 'x0', row 0"),
        (lambda: PATH.predict(X, kind="class"), ValueError, "'response', 'link'"),
    ],
)
def test_misuse_says_what_to_do(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()


@pytest.mark.parametrize(
    "name", ["coefs", "intercepts", "lambdas", "sizes", "df", "deviance", "kkt", "scales"]
)
def test_results_are_immutable(name):
    with pytest.raises(AttributeError, match="immutable"):
        setattr(PATH, name, None)
    for array in (getattr(PATH, name), PATH[3].coef):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


@every_family
def test_results_pickle(family):
    X, y = sample(family)
    path = call(rp.enet_path, X, y, family=family, n_lambdas=5)
    for result in (path, path[2]):
        copy = pickle.loads(pickle.dumps(result))
        assert repr(copy) == repr(result)
        assert_array_equal(copy.predict(X), result.predict(X))


def test_a_path_sends_the_rules_of_cross_validation_there():
    with pytest.raises(ValueError, match=r"cross_validate\(lasso_path, X, y\).select\('1se'\)"):
        rp.lasso_path(*sample()).select("1se")


def test_a_binomial_fit_prints_the_class_that_it_models():
    assert "sick" in repr(rp.lasso_path(X, np.where(Y > 0, "sick", "fine"), family="binomial")[3])


def test_names_are_text_in_html():
    html = rp.lasso_path(pd.DataFrame({"<b>": X[:, 0]}), Y)[-1]._repr_html_()
    assert "&lt;b&gt;" in html
    assert "<b>" not in html
