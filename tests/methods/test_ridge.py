import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

import regpath as rp
from regpath.methods import ridge
from tests import oracle
from tests.conftest import assert_same_path, call, every_family, sample

shapes = pytest.mark.parametrize("p", [6, 29, 30, 70])
WEIGHTS = np.arange(30) % 4 / 2


def options_for(name, p):
    factors = np.append([0, np.inf, 3], np.ones(p - 3))
    return {
        "plain": {},
        "weights": {"weights": WEIGHTS, "offset": np.sin(np.arange(30))},
        "factors": {"penalty_factor": factors},
        "origin": {"intercept": False},
        "raw": {"standardize": False},
        "all": {"weights": WEIGHTS, "penalty_factor": factors, "intercept": False},
    }[name]


settings = pytest.mark.parametrize("name", ["plain", "weights", "factors", "origin", "raw", "all"])


def assert_optimal(path, X, y, **options):
    assert path.converged.all()
    models = path.coefs, path.intercepts, path.lambdas
    assert oracle.kkt(X, y, *models, l1_ratio=0, y_scale=1, **options).max() <= 1e-6


@shapes
@settings
@pytest.mark.parametrize("store", [np.array, sp.csr_array])
def test_is_optimal(store, name, p):
    (X, y), options = sample(n=30, p=p), options_for(name, p)
    X[:, 4], X[:, 5] = 2.0, X[:, 3]
    path = rp.ridge_path(store(X), y, n_lambdas=10, **options)
    assert_optimal(path, X, y, **options)
    residuals = y[:, None] - path.predict(X, offset=options.get("offset"))
    assert_allclose(path.deviance, options.get("weights", np.ones(30)) @ residuals**2, rtol=1e-6)
    assert np.isfinite(path.criterion("press")).all()


@shapes
@settings
def test_press_and_df_are_those_of_refits(name, p):
    (X, y), options = sample(n=30, p=p), options_for(name, p)
    path = rp.ridge_path(X, y, lambdas=[1e-9, 5, 1e-2], **options)
    w, factors = options.get("weights", np.ones(30)), options.get("penalty_factor", np.ones(p))
    y, used, lead = y - options.get("offset", 0), np.isfinite(factors), int(name[0] not in "oa")
    Z = np.column_stack([np.ones((30, lead)), (X / path.scales)[:, used]])
    for fit in path:
        penalty = np.diag(np.sqrt(w.sum() * fit.lam * np.append([0] * lead, factors[used])))

        def hat(w, penalty=penalty):
            q, r = np.linalg.qr(np.vstack([np.sqrt(w)[:, None] * Z, penalty]))
            return Z @ np.linalg.solve(r, q[:30].T * np.sqrt(w))

        errors = np.array([y[i] - hat(w * (np.arange(30) != i))[i] @ y for i in range(30)])
        assert_allclose(fit.criterion("press"), w @ errors**2, rtol=1e-5)
        assert_allclose(fit.df, np.trace(hat(w)), rtol=1e-7)


@shapes
def test_the_grid_spans_the_degrees_of_freedom(p):
    df = rp.ridge_path(*sample(n=30, p=p)).df - 1
    assert len(df) == 100
    assert df[0] < 0.02
    assert df[-1] > 0.99 * min(p, 29)


@shapes
def test_every_route_agrees(p, monkeypatch):
    X, y = sample(n=30, p=p)
    path = rp.ridge_path(X, y, n_lambdas=8)
    assert_same_path(rp.ridge_path(rp.Gram.from_data(X, y), n_lambdas=8), path)
    monkeypatch.setattr(ridge, "LARGEST_SPARSE", 0)
    iterative = rp.ridge_path(sp.csc_array(X), y, lambdas=path.lambdas)
    assert_same_path(iterative, path, 1e-4)
    assert_allclose(iterative.df, path.df, rtol=1e-4)


@shapes
@pytest.mark.parametrize("store", [np.array, sp.csc_array])
def test_units_do_not_matter(p, store):
    X, y = sample(n=30, p=p)
    wild = X * np.append([1e-12, 1e12], np.ones(p - 2)) + 1e9 * (np.arange(p) == 2)
    X[:, 2] = wild[:, 2] - 1e9
    path = rp.ridge_path(X, y, lambdas=[1, 0.01])
    scaled = rp.ridge_path(store(wild), 1e9 * y, lambdas=[1, 0.01])
    assert_allclose(scaled.predict(wild) / 1e9, path.predict(X), atol=1e-5)
    assert_allclose(scaled.criterion("press") / 1e18, path.criterion("press"), rtol=1e-5)


@shapes
@pytest.mark.parametrize("unit", [1e3, 1e6, 1e12])
def test_unequal_units_without_scaling(p, unit):
    X, y = sample(n=30, p=p)
    X[:, :2] *= [unit, 1 / unit]
    path = rp.ridge_path(X, y, lambdas=[1, 0.01], standardize=False)
    assert_optimal(path, X, y, standardize=False)
    Z = X - X.mean(axis=0)
    for fit in path:
        q = np.linalg.qr(np.vstack([Z, np.sqrt(30 * fit.lam) * np.eye(p)]))[0]
        assert_allclose(fit.df, 1 + np.sum(q[:30] ** 2), rtol=1e-5)


@shapes
def test_no_penalty_is_least_squares(p):
    X, y = sample(n=30, p=p)
    fit, full = rp.ridge_path(X, y, lambdas=[0])[0], rp.regress(X, y)
    assert_allclose(fit.predict(X), full.fitted, atol=1e-7)
    assert_allclose(fit.df, full.df)


@pytest.mark.parametrize("p", [4, 40])
@pytest.mark.parametrize(("factor", "spread"), [(0, 1), (np.inf, 1), (1, 0)])
def test_degenerate_problems(factor, spread, p):
    X, y = sample(n=30, p=p)
    y = 2 + spread * y
    fit = rp.ridge_path(X, y, penalty_factor=np.full(p, factor))[-1]
    assert_allclose(fit.predict(X), y.mean() if factor else rp.regress(X, y).fitted, atol=1e-7)


@every_family
@pytest.mark.parametrize("p", [6, 50])
def test_other_families(family, p):
    X, y = sample(family, n=40, p=p)
    path = call(rp.ridge_path, X, y, family=family, n_lambdas=6)
    assert_optimal(path, X, y, family=family, **{"theta": 2} if "neg" in family else {})
    assert (np.diff(path.df) > 0).all()


def test_nearly_equal_columns_are_solved_beyond_the_digits_of_their_gram_matrix():
    X, y = sample(p=3)
    X[:, 2] = X[:, 1] + 1e-5 * np.sin(np.arange(80))
    expected = np.linalg.lstsq(X - X.mean(axis=0), y - y.mean(), rcond=None)[0]
    assert_allclose(rp.ridge_path(X, y, lambdas=[0]).coefs[0], expected, rtol=1e-8)
