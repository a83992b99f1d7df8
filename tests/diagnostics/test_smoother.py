import numpy as np
import pytest
from numpy.testing import assert_allclose

import regpath as rp
from tests.conftest import sample


@pytest.mark.parametrize("p", [4, 25])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("standardize", [True, False])
def test_describes_ridge_path_under_simulated_noise(p, intercept, standardize):
    (X, y), Z, beta = sample(n=15, p=p), sample(n=5, p=p, seed=1)[0], np.cos(np.arange(p))
    options = {"intercept": intercept, "standardize": standardize}
    smoother = rp.RidgeSmoother(X, 0.3, **options)
    fit = rp.ridge_path(X, y, lambdas=[0.3], **options)[0]
    assert_allclose(smoother.hat_matrix @ y, fit.predict(X))
    assert_allclose(smoother.leverage, smoother.hat_matrix.diagonal())
    assert_allclose(smoother.df, fit.df)

    # Ridge is linear in y, so its fits to unit vectors give its fit to any response.
    units = [rp.ridge_path(X, unit, lambdas=[0.3], **options)[0] for unit in np.eye(15)]
    draws = X @ beta + 2 * np.random.default_rng(0).normal(size=(50_000, 15))
    coefs, covariance = draws @ [unit.coef for unit in units], smoother.covariance(4)
    assert_allclose(coefs.mean(axis=0) - beta, smoother.bias(beta), atol=0.01)
    assert_allclose(np.cov(coefs.T), covariance, atol=0.03 * covariance.max())
    errors, error = draws @ [u.predict(Z) for u in units] - Z @ beta, smoother.error(Z, beta, 4)
    assert_allclose(errors.var(axis=0), error.variance, rtol=0.03)
    assert_allclose(4 + np.mean(errors**2, axis=0), error.total, rtol=0.02)


def test_the_textbook_bias():
    X, beta = sample()[0], np.arange(8)
    expected = -24 * np.linalg.solve(X.T @ X + 24 * np.eye(8), beta)
    assert_allclose(rp.RidgeSmoother(X, 0.3, False, False).bias(beta), expected)


@pytest.mark.parametrize("p", [5, 30])
def test_unequal_units_without_scaling(p):
    X = sample(n=20, p=p)[0] * np.append([1e-12, 0, 1e16], np.ones(p - 3))
    q = np.linalg.qr(np.vstack([X, np.sqrt(20) * np.eye(p)]))[0][:20]
    assert_allclose(rp.RidgeSmoother(X, 1, False, False).hat_matrix, q @ q.T, atol=1e-10)
