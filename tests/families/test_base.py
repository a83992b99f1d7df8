"""A user's own loss gets the same certified path."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import regpath as rp
from tests.conftest import Huber, assert_same_path, certified, sample


@pytest.mark.parametrize("shape", [(80, 8), (50, 800)])
@pytest.mark.parametrize("storage", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("unit", [1, 30])
def test_huber_is_certified(shape, storage, unit):
    X, y = sample("gaussian", *shape)
    y[:3] += 100
    options = {"weights": np.arange(len(y)) % 3, "offset": X[:, 0], "bounds": (-unit, unit)}
    assert certified(storage(X), unit * y, family=Huber(), n_lambdas=20, **options).sizes[-1] > 3


def test_huber_is_least_squares_while_residuals_are_small():
    X, y = sample()
    path = certified(X, y / 50, family=Huber())
    assert_same_path(path, rp.lasso_path(X, y / 50, lambdas=path.lambdas))
    assert_allclose(path.deviance, ((y[:, None] / 50 - path.predict(X)) ** 2).sum(axis=0))


@pytest.mark.parametrize(
    ("method", "broken", "error", "message"),
    [
        ("gradient", lambda *_: 1 / 0, ZeroDivisionError, "division"),
        ("curvature", rp.Family.curvature, NotImplementedError, "must define curvature"),
        ("curvature", lambda _, y, eta: -np.ones(len(y)), ValueError, "curvature"),
        ("gradient", lambda _, y, eta: y[:3], ValueError, "gradient"),
        ("loss", lambda _, y, eta: y * np.nan, ValueError, "loss"),
    ],
)
def test_a_broken_family_is_an_error(method, broken, error, message):
    with pytest.raises(error, match=message):
        rp.lasso_path(*sample(), family=type("Broken", (Huber,), {method: broken})())
