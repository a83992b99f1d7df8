"""The oracle accepts R's optimal answers and rejects others."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from tests import oracle, reference


def parameters(case):
    return {"family": case["family"], **case["options"]} | (
        {"theta": 2} if case["family"] == "negative_binomial" else {}
    )


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("name", reference.load("glmnet"))
def test_kkt_tells_glmnet_from_a_perturbed_answer(name, storage):
    case = reference.load("glmnet")[name]
    X, y, extra = reference.arrays(case)
    right, wrong = (
        oracle.kkt(
            storage(X),
            y,
            factor * np.array(case["coefs"]),
            case["intercepts"],
            case["lambdas"],
            **extra,
            **parameters(case),
        ).max()
        for factor in (1, 0.99)
    )
    assert right < 1e-4
    assert wrong > 1e-2


@pytest.mark.parametrize("name", reference.load("glm"))
def test_deviance_is_that_of_glm(name):
    case = reference.load("glm")[name]
    X, y, extra = reference.arrays(case)
    eta = case["estimates"][0] + X @ case["estimates"][1:] + extra.pop("offset", 0)
    assert_allclose(oracle.deviance(y, eta, **extra, **parameters(case)), case["deviance"])


@pytest.mark.parametrize("name", reference.load("coxph"))
def test_cox_loss_and_gradient_are_those_of_coxph(name):
    case = reference.load("coxph")[name]
    X, y, extra = reference.arrays(case)
    eta = X @ case["estimates"] + extra.pop("offset", 0)
    assert_allclose(oracle.loss(y, eta, **extra, **parameters(case)), -case["loglik"])
    assert_allclose(X.T @ oracle.gradient(y, eta, **extra, **parameters(case)), 0, atol=1e-7)


@pytest.mark.parametrize("storage", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("shift", [0, 1e9])
def test_least_squares_is_certified_to_rounding_error(shift, storage):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(50, 3)) + shift, rng.normal(size=50)
    coef = np.linalg.lstsq(np.column_stack([np.ones(50), X - shift]), y, rcond=None)[0][1:]
    coefs = np.outer([1, 1 + 1e-7], coef)
    intercepts = y.mean() - coefs @ (X - shift).mean(axis=0) - shift * coefs.sum(axis=1)
    right, wrong = oracle.kkt(storage(X), y, coefs, intercepts, [0, 0])
    assert right < 1e-6
    assert wrong > 1
