import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

import regpath as rp
from regpath.results.criteria import NAMES
from tests import oracle
from tests.conftest import sample


@pytest.mark.parametrize("sigma2", [None, 2.0])
@pytest.mark.parametrize("method", [rp.lasso_path, rp.enet_path, rp.ridge_path])
def test_gaussian_formulas(method, sigma2):
    (X, y), weights, n = sample(), np.arange(80) % 4, 60
    path = method(X, y, weights=weights, n_lambdas=12)
    rss, d = weights @ (y[:, None] - path.predict(X)) ** 2, path.df
    misfit = rss / sigma2 if sigma2 else n * np.log(rss / n)
    total = weights @ (y - np.average(y, weights=weights)) ** 2
    expected = {
        "aic": misfit + 2 * d,
        "aicc": misfit + 2 * d + 2 * d * (d + 1) / (n - d - 1),
        "bic": misfit + d * np.log(n),
        "ebic": misfit + d * np.log(n) + path.sizes * np.log(8),
        "cp": rss / (sigma2 or rp.regress(X, y, weights=weights).dispersion) + 2 * d - n,
        "mse": rss / (n - d),
        "adj_r2": 1 - rss / (n - d) / (total / (n - 1)),
        "gcv": rss / (n * (1 - d / n) ** 2),
    }
    for name in NAMES:
        values, options = expected[name], {"sigma2": sigma2, "gamma": 0.5}
        assert_allclose(path.criterion(name, **options), values, atol=1e-9)
        best = values.argmax() if name == "adj_r2" else values.argmin()
        assert path.select(name, **options).lam == path.lambdas[best]


@pytest.mark.parametrize("family", ["binomial", "multinomial", "cox", "gamma"])
def test_bic_of_other_families(family):
    X, y = sample(family)
    fit = rp.lasso_path(X, y, family=family, lambdas=[0.05])[0]
    misfit = oracle.deviance(y, fit.predict(X, kind="link"), family=family)
    if family == "gamma":
        misfit /= rp.regress(X, y, family=family).dispersion
    n = y[:, 1].sum() if family == "cox" else 80
    assert_allclose(fit.criterion("bic"), misfit + fit.df * np.log(n))


@pytest.mark.parametrize("store", [np.array, sp.csc_array])
@pytest.mark.parametrize("p", [8, 200])
@pytest.mark.parametrize("l1_ratio", [1, 0.5, 0.01, 0])
def test_df_is_the_trace_on_the_active_columns(l1_ratio, p, store):
    X, y = sample(n=30, p=p)
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    for fit in rp.enet_path(store(X), y, l1_ratio=l1_ratio, lambdas=[1e4, 0.5, 0.05]):
        spectrum = np.linalg.svd(Z[:, fit.support], compute_uv=False) ** 2 / 30
        ridge = fit.lam * (1 - l1_ratio) / y.std()
        assert_allclose(fit.df, 1 + np.sum(spectrum / (spectrum + ridge)), rtol=1e-6)


@pytest.mark.parametrize("p", [29, 60])
def test_saturation_is_never_chosen(p):
    X, y = sample(n=30, p=p)
    path = rp.lasso_path(X, y)
    for name in ("aic", "bic", "cp"):
        with pytest.raises(ValueError, match="sigma2.*ebic.*cross_validate"):
            path.select(name)
        assert path.select(name, sigma2=y.var() / 4).size < 25
    assert path.select("ebic").size <= 30 / np.log(30)
    exact = rp.ridge_path(X, y, lambdas=[0, 1])
    assert [exact.select(name).lam for name in ("aicc", "mse", "adj_r2", "gcv")] == [1] * 4


def test_a_full_model_that_fits_exactly_gives_no_variance():
    for seed in range(5):
        X = sample(seed=seed)[0]
        with pytest.raises(ValueError, match="fits exactly. Pass sigma2"):
            rp.lasso_path(X, X @ np.arange(8), n_lambdas=3).criterion("cp")


@pytest.mark.parametrize("family", ["gaussian", "gamma"])
@pytest.mark.parametrize("plain", [True, False])
def test_a_result_without_the_dispersion_names_the_call_that_gives_it(family, plain, monkeypatch):
    X, y = sample(family)
    given = {"weights": np.arange(80) % 3, "offset": X[:, 7] / 9, "columns": range(6)}
    options = {"family": family, "max_size": 1} | ({} if plain else given | {"intercept": False})
    expected = rp.lasso_path(X, y, **options).criterion("cp")
    for name in ("data.rows.ALWAYS_GRAM", "data.rows.SHORT_GRAM", "solvers.dispersion.SHORT_GRAM"):
        monkeypatch.setattr(f"regpath.{name}", 2)
    path = rp.lasso_path(X, y, **options)
    with pytest.raises(ValueError, match="does not hold") as error:
        path.criterion("cp")
    advice = str(error.value).partition("sigma2=")[2].rstrip(".")
    sigma2 = eval(advice, {"regpath": rp, "X": X, "y": y} | given)
    assert_allclose(path.criterion("cp", sigma2=sigma2), expected, rtol=1e-5)


@pytest.mark.parametrize("search", [rp.stepwise, rp.best_subsets])
def test_a_search_that_needs_the_dispersion_fits_the_full_model(search, monkeypatch):
    X, y = sample("gamma")
    expected = search(X, y, family="gamma", criterion="aic").criterion("aic")
    monkeypatch.setattr("regpath.solvers.dispersion.SHORT_GRAM", 2)
    assert_allclose(search(X, y, family="gamma", criterion="aic").criterion("aic"), expected)
