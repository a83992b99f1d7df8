"""A Gram stands for X and y."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import regpath as rp
from tests.conftest import assert_same_path, certified, sample

X, Y = sample()
WEIGHTS = np.arange(80) % 3


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "options",
    [{}, {"intercept": False}, {"standardize": False}, {"columns": [0, 5]}, {"bounds": (0, 0.2)}],
)
def test_a_gram_gives_the_path_of_its_rows(options, storage):
    path = rp.enet_path(rp.Gram.from_data(storage(X), Y, WEIGHTS), **options)
    expected = certified(X, Y, weights=WEIGHTS, l1_ratio=0.5, **options)
    assert_same_path(path, expected)
    assert_allclose(path.deviance, WEIGHTS @ (Y[:, None] - path.predict(X)) ** 2)


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_grams_add_without_losing_distant_or_constant_columns(storage):
    near = X + 1e9 - 1e9
    near[:, 1] = 0.5
    units = np.r_[1, 1, 1e-12, 1e12, np.ones(4)]
    far = near * units + 1e9 * (units == 1)
    total = sum(rp.Gram.from_data(storage(far[i : i + 20]), Y[i : i + 20]) for i in (0, 20, 40, 60))
    path = rp.lasso_path(total)
    assert total.count == 80
    assert not path.coefs[:, 1].any()
    assert_allclose(path.predict(far), rp.lasso_path(near, Y).predict(near), atol=1e-5)


def test_a_covariance_with_a_response_gives_the_same_path():
    both = np.column_stack([Y, X])
    gram = rp.Gram.from_covariance(np.cov(both.T), 80, both.mean(axis=0), "yabcdefgh", ddof=1)
    path, expected = rp.lasso_path(gram.with_response("y")), rp.lasso_path(X, Y)
    assert_allclose(path.coefs, np.insert(expected.coefs, 0, 0, axis=1), atol=1e-6)
    assert_allclose(path.intercepts, expected.intercepts, atol=1e-5)
    assert np.shares_memory(gram.with_response(0).covariance, gram.covariance)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda gram: rp.lasso_path(gram, Y), "pass no y"),
        (lambda gram: rp.lasso_path(gram, weights=WEIGHTS), "pass no y, weights"),
        (lambda gram: rp.lasso_path(gram, family="poisson"), "gaussian"),
        (lambda gram: rp.lasso_path(gram).predict(gram), "no rows"),
        (lambda gram: gram + rp.Gram.from_data(X[:, :3], Y), "same columns"),
        (lambda gram: gram.with_response([0, 1]), "exactly one"),
        (lambda gram: rp.lasso_path(rp.Gram.from_data(X)), "no response"),
        (lambda gram: rp.Gram.from_covariance([[1, 2], [2, 1]], 9), "semidefinite"),
        (lambda gram: rp.Gram.from_covariance([[1, 0.5], [0, 1]], 9), "symmetric"),
        (lambda gram: rp.Gram.from_covariance(np.ones((2, 3)), 9), "square"),
    ],
)
def test_misuse_is_an_error(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake(rp.Gram.from_data(X, Y))
