import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import fft
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import regpath as rp
from tests import oracle
from tests.brute import Brute
from tests.conftest import FAMILIES, assert_same_path, call, recomputed_kkt, sample

single_families = pytest.mark.parametrize("family", [f for f in FAMILIES if f != "multinomial"])


@single_families
@pytest.mark.parametrize("accelerate", [True, False])
@pytest.mark.parametrize(("penalty", "method"), [("l1", rp.lasso_path), ("l2", rp.ridge_path)])
def test_reaches_the_certified_models(family, penalty, method, accelerate):
    X, y = sample(family)
    options = {"family": family, "weights": np.linspace(0.5, 2, 80), "standardize": accelerate}
    path = call(rp.ista_path, X, y, penalty=penalty, accelerate=accelerate, n_lambdas=8, **options)
    ridge = {"l1_ratio": 0, "y_scale": 1} if penalty == "l2" else {}
    theta = {"theta": 2} if family == "negative_binomial" else {}
    kkt = oracle.kkt(X, y, path.coefs, path.intercepts, path.lambdas, **options, **ridge, **theta)
    assert kkt.max() <= 1e-6
    expected = call(method, X, y, lambdas=path.lambdas, **options)
    assert_same_path(path, expected)
    assert_allclose(path.df, expected.df, rtol=1e-5)


def test_wide_data_on_the_lassos_own_grid():
    X, y = sample(n=40, p=300)
    path = rp.ista_path(X, y, n_lambdas=10, lambda_min_ratio=0.05)
    assert recomputed_kkt(path, X, y).max() <= 1e-6
    assert_same_path(path, rp.lasso_path(X, y, n_lambdas=10, lambda_min_ratio=0.05), 1e-4)


@single_families
@pytest.mark.parametrize("penalty", ["l0", "l1", "l2"])
def test_the_objective_never_rises_and_ends_at_the_models(family, penalty):
    X, y = sample(family)
    options = {"penalty": penalty, "lambdas": [0.01, 0.03], "accelerate": False, "history": True}
    for fit in call(rp.ista_path, X, y, family=family, **options):
        b = fit.coef * fit.scales
        term = {"l0": fit.size, "l1": np.abs(b).sum(), "l2": b @ b / 2}[penalty]
        assert (np.diff(fit.history) <= 1e-13).all()
        assert fit.history[-1] == pytest.approx(fit.deviance / 160 + fit.lam * term)


def test_momentum_saves_iterations():
    X, y = sample(p=30, correlation=0.95)
    fast, slow = (
        len(rp.ista_path(X, y, lambdas=[0.01], accelerate=a, history=True).history[0])
        for a in (True, False)
    )
    assert fast < slow / 2


def test_hard_thresholding_stops_at_a_fixed_point():
    X, y = sample(n=100, p=20)
    Z, step = (X - X.mean(axis=0)) / X.std(axis=0), 0.2
    path = rp.ista_path(X, y, penalty="l0", step=step, n_lambdas=12)
    assert path.sizes[0] == 0 and path.sizes[1] > 0
    for fit in path:
        b = fit.coef * fit.scales
        moved = b + step * Z.T @ (y - fit.predict(X)) / 100
        assert_allclose(rp.hard_threshold(moved, np.sqrt(2.00001 * fit.lam * step)), b, atol=1e-6)
        assert fit.deviance == pytest.approx(Brute(X, y).value(fit.support))


@pytest.mark.parametrize("accelerate", [True, False])
def test_a_diverging_step_is_an_error(accelerate):
    with pytest.raises(ValueError, match="too long"):
        rp.ista_path(*sample(), step=5.0, accelerate=accelerate)


def test_a_warm_start_changes_only_the_work():
    X, y = sample()
    cold = rp.ista_path(X, y, lambdas=[0.1], history=True)
    warm = rp.ista_path(X, y, lambdas=[0.1], history=True, warm_start=cold)
    assert_same_path(warm, cold)
    assert len(warm.history[0]) == 1


@pytest.mark.parametrize("penalty", ["l1", "l0"])
def test_recovers_a_sparse_signal_from_partial_cosine_measurements(penalty):
    rng, p = np.random.default_rng(0), 2048
    rows, signal = rng.choice(p, 300, replace=False), np.zeros(p)
    signal[rng.choice(p, 12, replace=False)] = rng.choice([-1, 1], 12) * rng.uniform(1, 2, 12)

    def transposed(values):
        return fft.idct(np.bincount(rows, values, p), norm="ortho")

    X = LinearOperator((300, p), lambda b: fft.dct(b, norm="ortho")[rows], transposed, dtype=float)
    fit = rp.ista_path(X, X @ signal, penalty=penalty, standardize=False, intercept=False)[-1]
    assert fit.support.tolist() == np.flatnonzero(signal).tolist()
    assert_allclose(fit.coef, signal, atol=0.1 if penalty == "l1" else 1e-5)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "cox"])
def test_an_operator_equals_its_matrix(family):
    X, y = sample(family)
    options = {"family": family, "standardize": False, "lambdas": [0.1, 0.02], "columns": range(7)}
    path = rp.ista_path(aslinearoperator(X), y, **options)
    assert_same_path(path, rp.lasso_path(X, y, **options))
    assert_allclose(path.predict(aslinearoperator(X)), path.predict(X))


def test_an_operator_is_refused_where_it_cannot_work():
    X, y = sample()
    with pytest.raises(ValueError, match="standardize=False"):
        rp.ista_path(aslinearoperator(X), y)
    with pytest.raises(ValueError, match="ista_path"):
        rp.lasso_path(aslinearoperator(X), y)
