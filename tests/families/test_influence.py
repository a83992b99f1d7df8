"""Leverage, Cook's distance and PRESS where the Hessian is not diagonal."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy import special

import regpath as rp
from regpath.families.influence import of_blocks
from regpath.solvers import inference, triangular
from tests import oracle, reference
from tests.conftest import call, every_family, sample

NAMES = ("leverage", "cooks_distance", "press")


def assert_same_influence(fit, expected):
    for name in NAMES:
        assert_allclose(getattr(fit, name), getattr(expected, name), rtol=1e-6, atol=1e-12)


@every_family
@pytest.mark.parametrize("intercept", [True, False])
def test_leverage_sums_to_the_parameters_in_blocks_of_any_size(family, intercept, monkeypatch):
    X, y = sample(family, n=150, p=4, snr=0.5)
    options = {"family": family, "intercept": intercept, "weights": 1 + np.arange(150) % 3}
    fit = call(rp.regress, X, y, **options)
    assert_allclose(fit.leverage.sum(), fit.df)
    monkeypatch.setattr(triangular, "BLOCK", 1)
    monkeypatch.setattr(inference, "BLOCK", 1)
    monkeypatch.setattr(inference, "LEAST_STEPS", 3)
    assert_same_influence(call(rp.regress, sp.csr_array(X), y, **options), fit)


def test_two_classes_have_the_influence_of_a_binomial_fit():
    X, y = sample("binomial", p=3, snr=0.5)
    weights, offset = 1 + np.arange(80) % 3, np.sin(np.arange(80))
    two = rp.regress(X, y, family="multinomial", weights=weights, offset=np.outer(offset, [0, 1]))
    assert_same_influence(two, rp.regress(X, y, family="binomial", weights=weights, offset=offset))


def test_multinomial_is_a_newton_step_without_each_row():
    (X, y), weights = sample("multinomial", p=3, snr=0.5), 1 + np.arange(80) % 3
    fit = rp.regress(X, y, family="multinomial", weights=weights)
    p = special.softmax(X @ fit.coef + fit.intercept, axis=1)[:, :2]  # the last is the reference
    errors = (y[:, None] == np.arange(2)) - p
    variances = p[:, None] * np.eye(2) - p[:, None] * p[:, :, None]
    rows = np.array([np.kron(np.eye(2), np.append(1, x)) for x in X])
    parts = weights[:, None, None] * rows.transpose(0, 2, 1) @ variances @ rows
    whole, press = parts.sum(axis=0), 0
    for i in range(80):
        step = np.linalg.solve(whole - parts[i], weights[i] * errors[i] @ rows[i])
        assert_allclose(fit.leverage[i], np.trace(np.linalg.solve(whole, parts[i])))
        assert_allclose(fit.cooks_distance[i], step @ whole @ step / 8, rtol=1e-6)
        error = errors[i] + variances[i] @ rows[i] @ step
        press += weights[i] * error @ np.linalg.solve(variances[i], error)
    assert_allclose(fit.press, press)


def test_multinomial_press_is_near_that_of_refits():
    X, y = sample("multinomial", n=200, p=2, snr=0.3)
    fit = rp.regress(X, y, family="multinomial")
    refits = (rp.regress(X, y, family="multinomial", weights=w) for w in 1 - np.eye(200))
    held_out = np.array([refit.fitted[i] for i, refit in enumerate(refits)])
    inside, outside = (np.sum((np.eye(3)[y] - p) ** 2 / fit.fitted) for p in (fit.fitted, held_out))
    assert_allclose(fit.press - inside, outside - inside, rtol=0.05)


def test_only_a_block_with_an_eigenvalue_of_one_cannot_be_predicted():
    influence = of_blocks(np.ones((2, 2)), np.array([np.diag([0.75, 0.5]), np.diag([1.0, 0])]))
    assert_allclose(influence.displacement, [0.75 * 4**2 + 0.5 * 2**2, np.inf])
    assert influence.press == np.inf


@pytest.mark.parametrize("name", reference.load("coxph"))
def test_cox_follows_the_score_residuals_and_dfbeta_of_coxph(name):
    case = reference.load("coxph")[name]
    X, y, extra = reference.arrays(case)
    fit = call(rp.regress, X, y, family="cox", **extra, **case["options"])
    displacement = np.sum(np.multiply(case["score_residuals"], case["dfbeta"]), axis=1)
    assert_allclose(fit.cooks_distance, displacement / 6, atol=1e-8)
    assert_allclose(fit.press, fit.deviance + 2 * displacement.sum())


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("late_risk", [0, 40])
def test_cox_against_risk_sets_listed_one_by_one(ties, late_risk):
    X, y, extra = reference.arrays(reference.load("coxph")["efron_all"])
    w, start, strata = extra["weights"], extra["start"], extra["strata"]
    offset = extra["offset"] + late_risk * (start > 1)  # running sums would cancel
    fit = call(rp.regress, X, y, family="cox", ties=ties, **extra | {"offset": offset})
    risks, parts, scores = w * np.exp(X @ fit.coef + offset), np.zeros((60, 6, 6)), 0 * X
    for time, stratum in {*zip(y[y[:, 1] > 0, 0], strata[y[:, 1] > 0], strict=True)}:
        present = (strata == stratum) & (start < time) & (time <= y[:, 0])
        failed = present & (y[:, 0] == time) & (y[:, 1] > 0)
        for fraction in np.arange(failed.sum()) / failed.sum() * (ties == "efron"):
            chances = risks * (present - fraction * failed)
            gaps = X - np.average(X, axis=0, weights=chances)
            expected = w[failed].mean() * chances / chances.sum()
            parts += np.einsum("i,ij,ik->ijk", expected, gaps, gaps)
            scores += (w * failed / failed.sum() - expected)[:, None] * gaps
    inverse = np.linalg.inv(parts.sum(axis=0))
    assert_allclose(fit.leverage, np.einsum("ijk,jk->i", parts, inverse), atol=1e-9)
    assert_allclose(fit.cooks_distance, np.sum(scores @ inverse * scores, axis=1) / 6, atol=1e-9)


def test_cox_press_is_near_that_of_refits():
    X, y = sample("cox", n=300, p=2, snr=0.3)
    fit, rise = rp.regress(X, y, family="cox"), 0
    for weights in 1 - np.eye(300):
        refit = rp.regress(X, y, family="cox", weights=weights)
        for sign, eta in (1, X @ refit.coef), (-1, X @ fit.coef):
            whole, rest = (
                oracle.deviance(y, eta, family="cox", weights=w) for w in (None, weights)
            )
            rise += sign * (whole - rest)
    assert_allclose(fit.press - fit.deviance, rise, rtol=0.1)


@pytest.mark.parametrize("family", ["cox", "multinomial"])
def test_a_refit_shows_and_saves_its_influence(family, tmp_path):
    X, y = sample(family, n=150, snr=0.5)
    refit = rp.lasso_path(X, y, family=family, lambdas=[0.05])[0].refit(X, y)
    assert f"PRESS {refit.press:.6g}" in str(refit)
    refit.save(tmp_path / "refit.npz")
    assert_same_influence(rp.load(tmp_path / "refit.npz"), refit)
