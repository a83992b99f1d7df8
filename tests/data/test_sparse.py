"""Sparse input gives the dense answer, however it is stored."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import regpath as rp
from regpath.data.reading import read
from tests.conftest import assert_same_path, certified, every_family, sample


def untidy(X):
    """The same CSC matrix with 64-bit, unsorted and repeated indices, and stored zeros."""
    X = sparse.csc_array(X[::-1])
    data, rows = np.outer(X.data, [0.5, 0, 0.5]).ravel(), (X.shape[0] - 1 - X.indices).repeat(3)
    return sparse.csc_array((data, rows.astype("i8"), 3 * X.indptr.astype("i8")), shape=X.shape)


FORMS = {
    **{f: lambda X, f=f: X.asformat(f) for f in ("csr", "coo", "lil", "dok", "bsr")},
    "matrix": sparse.csr_matrix,
    "untidy": untidy,
    "untidy_coo": lambda X: untidy(X).tocoo(),
    "integer": lambda X: X.astype(np.int8),
    "float32": lambda X: X.astype(np.float32),
}


@pytest.mark.parametrize("p", [12, 300])
@pytest.mark.parametrize("form", FORMS)
def test_any_format_gives_the_dense_answer(form, p):
    X, y = sample("gaussian", 60, p, density=0.2)
    X.data = np.ceil(3 * X.data)
    path = rp.lasso_path(FORMS[form](X), y, n_lambdas=10)
    assert_same_path(path, rp.lasso_path(X.toarray(), y, n_lambdas=10))
    assert_allclose(path.predict(FORMS[form](X)), path.predict(X.toarray()), atol=1e-12)


@every_family
def test_every_family_gives_the_dense_answer(family):
    X, y = sample(family, 80, 200, density=0.2)
    options = {"family": family, "l1_ratio": 0.5, "n_lambdas": 10, "weights": np.arange(80) % 3}
    assert_same_path(certified(X, y, **options), certified(X.toarray(), y, **options), 1e-4)


def test_the_callers_matrix_stays_untidy():
    X, y = sample(density=0.3)
    X, before = untidy(X), untidy(X)
    rp.lasso_path(X, y)
    for name in ("data", "indices", "indptr"):
        assert_array_equal(getattr(X, name), getattr(before, name))


def test_a_matrix_too_large_to_be_dense_is_fitted():
    n, rng = 200_000, np.random.default_rng(0)
    X = sparse.csc_array((rng.random(n), (rng.permutation(n), np.arange(n))), shape=(n, n))
    path = rp.lasso_path(X, 100 * X[:, [7]].toarray()[:, 0], n_lambdas=3, lambda_min_ratio=0.5)
    assert path[-1].support.tolist() == [7]


@pytest.mark.parametrize(
    ("form", "part", "place", "value"),
    [
        *[(form, "indices", 3, value) for form in ("csc", "csr", "bsr") for value in (-1, 10**6)],
        *[(form, "indptr", 2, value) for form in ("csc", "csr", "bsr") for value in (-1, 10**6)],
        ("csc", "indptr", 0, 1),
        ("csc", "indptr", -1, 10**6),
        ("coo", "row", 3, 10**6),
        ("coo", "col", 3, -1),
    ],
)
def test_malformed_indices_are_an_error(form, part, place, value):
    X, y = sample(density=0.5)
    path, X = rp.lasso_path(X, y), X.asformat(form)
    getattr(X, part)[place] = value
    for use in (lambda: rp.lasso_path(X, y), lambda: path.predict(X)):
        with pytest.raises(ValueError, match="malformed sparse matrix"):
            use()


@pytest.mark.parametrize("p", [8, 300])
def test_a_matrix_of_zeros_gives_the_intercept_alone(p):
    path = certified(sparse.csc_array((20, p)), np.arange(20.0))
    assert_allclose(path.intercepts, [9.5])


@pytest.mark.parametrize("density", [0.01, 0.4])
def test_thin_and_full_rows_give_the_dense_gram(density):
    X = sparse.random(9000, 40, density, "csc", random_state=0)
    y, weights = np.sin(np.arange(9000)), np.arange(9000) % 3
    found, expected = (rp.Gram.from_data(Z, y, weights).moments for Z in (X, X.toarray()))
    assert_allclose(found.covariance, expected.covariance, atol=1e-14)


def test_a_full_column_far_from_zero_is_centred_before_a_product():
    X = np.array([[1e15 + 1, 0], [1e15 + 2, 0], [1e15 + 3, 6]])
    design = read(sparse.csc_array(X))[0]
    assert_allclose(design.multiply(np.array([[0.1, 1]]), X.mean(axis=0)), [[-2.1, -2, 4.1]])
