"""What must hold of every method's handling of its input."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import regpath as rp
from tests.conftest import sample


def regress(X, y, **options):
    return rp.regress(X, y, **options).path


def polynomial(X, y, **options):
    return rp.polynomial_path(X, y, **{"max_degree": 3, "columns": [0]} | options)


def validated(X, y, **options):
    return rp.cross_validate(rp.best_subsets, X, y, folds="loo", max_size=2, **options).path


METHODS = {
    "best_subsets": rp.best_subsets,
    "best_by_mse": partial(rp.best_subsets, criterion="mse"),
    "stepwise": partial(rp.stepwise, criterion=None),
    "stepwise_by_f": partial(rp.stepwise, criterion="f"),
    "l0_path": rp.l0_path,
    "ista_path": partial(rp.ista_path, n_lambdas=4, lambda_min_ratio=0.1, tol=1e-9),
    "ista_l0": partial(rp.ista_path, penalty="l0", n_lambdas=4, lambda_min_ratio=0.1, tol=1e-9),
    "ridge_path": partial(rp.ridge_path, lambdas=[1, 0.1]),
    "regress": regress,
    "polynomial_path": polynomial,
    "cross_validate": validated,
}
pytestmark = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
families = pytest.mark.parametrize("family", ["gaussian", "poisson"])


def data(family="gaussian"):
    """Multiples of 1/64, which single precision holds and a shift of 1e9 keeps."""
    X, y = sample(family, 24, 4)
    return np.round(X * 64) / 64, y


def assert_same_fits(path, X, expected, reference, scale=1):
    predictions = expected.predict(reference)
    assert_allclose(path.predict(X) / scale, predictions, atol=1e-5 * np.abs(predictions).max())


@families
def test_every_layout_gives_one_answer_and_is_left_unchanged(method, family):
    X, y = data(family)
    expected, original = method(X, y, family=family), X.copy()
    X.flags.writeable = y.flags.writeable = False
    strided = X.repeat(2, axis=1)[:, ::2]
    for given in X, X.copy("F"), strided, X.astype("f4"), X.tolist(), sparse.coo_array(X):
        assert_same_fits(method(given, y[:, None], family=family), X, expected, X)
    assert_array_equal(X, original)


@families
@pytest.mark.parametrize(("shift", "units"), [(1e9, 1), (0, [1e-12, 1e12, 1, 1])])
def test_origins_and_units_of_columns_do_not_matter(method, family, shift, units):
    X, y = data(family)
    moved = X * units + shift
    assert_same_fits(method(moved, y, family=family), moved, method(X, y, family=family), X)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_units_of_y_do_not_matter(method, scale):
    X, y = data()
    assert_same_fits(method(X, y * scale), X, method(X, y), X, scale)


@families
def test_zero_weights_drop_rows_and_a_column_constant_on_the_rest_is_unused(method, family):
    X, y = data(family)
    X[4:, 2], weights = 0.1, 7.0 * (np.arange(24) >= 4)
    path = method(X, y, family=family, weights=weights)
    assert_same_fits(path, X, method(X[4:], y[4:], family=family, weights=weights[4:]), X)
    assert method is polynomial or not path.coefs[:, 2].any()


@families
def test_a_constant_y_gets_the_intercept_alone(method, family):
    X, _ = data()
    path = method(X, np.full(24, 3.0), family=family)
    assert_allclose(path.intercepts, 3 if family == "gaussian" else np.log(3))
    assert_allclose(path.coefs, 0, atol=1e-12)


@pytest.mark.parametrize(("n", "p"), [(24, 1), (2, 1), (2, 4)])
def test_the_smallest_shapes_give_a_valid_path(method, n, p):
    X, y = data()
    path = method(X[:n, :p], y[:n])
    assert_allclose(np.sum((path.predict(X[:n, :p]).T - y[:n]) ** 2, 1), path.deviance, atol=1e-9)


@families
def test_with_no_usable_column_the_intercept_remains(method, family):
    _, y = data(family)
    X = np.ones((24, 1))
    for columns in [[0]] if method is polynomial else [[0], []]:
        assert_allclose(method(X, y, family=family, columns=columns).predict(X), y.mean())


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("name", ["x0", "y", "weights", "offset"])
def test_a_value_that_is_not_finite_is_located(method, name, value):
    X, y = data()
    arrays = {"x0": X[:, 0], "y": y.copy(), "weights": np.ones(24), "offset": np.zeros(24)}
    arrays[name][7] = value
    with pytest.raises(ValueError, match=f"{name}.*row 7|row 7.*{name}"):
        method(X, arrays["y"], weights=arrays["weights"], offset=arrays["offset"])


def test_impossible_data_is_refused(method):
    X, y = data()
    for rows, given, weights, message in (
        (X[:0], y[:0], None, "no rows"),
        (X[:, :0], y, None, "no columns"),
        (X, y[1:], None, "23"),
        (X, y, -np.ones(24), "negative"),
        (X, y, np.zeros(24), "all zero"),
    ):
        with pytest.raises(ValueError, match=message):
            method(rows, given, weights=weights)


def test_predict_matches_names_and_needs_the_offset(method):
    X, y = data()
    frame, offset = pd.DataFrame(X, columns=list("abcd")), np.linspace(0, 1, 24)
    path = method(frame, y, offset=offset)
    assert_allclose(
        path.predict(frame.iloc[:, ::-1], offset=offset), path.predict(X, offset=offset)
    )
    with pytest.raises(ValueError, match="offset"):
        path.predict(frame)
