"""Any array gives the float64 answer, and bad input an error that says where it is."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import regpath as rp
from tests.conftest import assert_same_path, certified, every_family, sample

shapes = pytest.mark.parametrize("shape", [(60, 6), (40, 900)], ids=["tall", "wide"])
storages = pytest.mark.parametrize("storage", [np.asarray, sparse.csc_array])
two_families = pytest.mark.parametrize("family", ["gaussian", "binomial"])

FORMS = {
    "C": np.ascontiguousarray,
    "strided": lambda X: X.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "column_slice": lambda X: np.ascontiguousarray(np.hstack([X, X]))[:, : X.shape[1]],
    "row_slice": lambda X: np.asfortranarray(np.vstack([X, X]))[: len(X)],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "big_endian": lambda X: X.astype(">f8"),
    "masked": np.ma.masked_invalid,
    "list": lambda X: X.tolist(),
    **{k: lambda X, k=k: X.astype(k) for k in ("bool", "int8", "uint64", "f2", "f4", "O")},
}


@shapes
@two_families
@pytest.mark.parametrize("form", FORMS)
def test_any_array_gives_the_float64_answer(form, family, shape):
    X, y = sample(family, *shape)
    X, options = (X > 1).astype(float), {"family": family, "l1_ratio": 0.9, "n_lambdas": 8}
    path, expected = rp.enet_path(FORMS[form](X), y, **options), rp.enet_path(X, y, **options)
    assert_same_path(path, expected)
    assert_allclose(path.predict(FORMS[form](X)), path.predict(X), atol=1e-12)


@shapes
@every_family
def test_the_callers_arrays_are_only_read(family, shape):
    X, y = sample(family, *shape)
    arrays = {
        "weights": 1.0 + np.arange(shape[0]) % 2,
        "offset": np.zeros((shape[0], 3) if family == "multinomial" else shape[0]),
        "penalty_factor": np.ones(shape[1]),
        "lambdas": np.array([0.1, 0.2]),
    }
    everything = [X, y, *arrays.values()]
    before, path = [a.copy() for a in everything], certified(X, y, family=family, **arrays)
    for array, copy in zip(everything, before, strict=True):
        assert array.flags.writeable
        assert_array_equal(array, copy)
        array.flags.writeable = False
    assert_same_path(certified(X, y, family=family, **arrays), path, 0)


@shapes
def test_a_memory_map_gives_the_same_answer(shape, tmp_path):
    X, y = sample("gaussian", *shape)
    np.save(tmp_path / "X.npy", X)
    assert_same_path(certified(np.load(tmp_path / "X.npy", "r"), y), rp.lasso_path(X, y))


@two_families
def test_y_may_be_a_column_or_a_list(family):
    X, y = sample(family)
    for form in (y[:, None], y.tolist(), pd.DataFrame(y)):
        assert_same_path(rp.lasso_path(X, form, family=family), certified(X, y, family=family))


@shapes
@storages
@two_families
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_bad_entry_of_x_is_located(bad, family, storage, shape):
    X, y = sample(family, *shape)
    X[[7, 9], 3] = bad
    with pytest.raises(ValueError, match="column 'x3', row 7"):
        rp.lasso_path(storage(X), y, family=family, weights=np.arange(len(y)) != 7)


def spoilt(values, bad, place):
    values = np.ma.array(values) if bad is np.ma.masked else values.astype(object)
    values[place] = bad
    return values


@two_families
@pytest.mark.parametrize("bad", [np.nan, np.inf, None, pd.NA, np.ma.masked], ids=repr)
@pytest.mark.parametrize("name", ["X", "y", "weights", "offset"])
def test_a_missing_value_is_located(name, bad, family):
    X, y = sample(family)
    arguments = {"X": X, "y": y.astype(float), "weights": np.ones(80), "offset": np.zeros(80)}
    arguments[name] = spoilt(arguments[name], bad, (5, 2) if name == "X" else 5)
    with pytest.raises(ValueError, match=f"^{name} .*row 5"):
        rp.lasso_path(**arguments, family=family)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": np.empty((0, 3)), "y": []}, "no rows"),
        ({"X": np.empty((80, 0))}, "no columns"),
        ({"X": np.ones((80, 2, 2))}, "two dimensions"),
        ({"X": np.ones((80, 2), complex)}, "real numbers"),
        ({"X": [[1, 2], [3]]}, "same number of columns"),
        ({"X": np.eye(80) * 1e200}, "rescale"),
        ({"X": np.eye(80) * 1e-200}, "rescale"),
        ({"X": sparse.eye_array(80) * 1e200}, "rescale"),
        ({"X": sparse.eye_array(80) * 1e-200}, "rescale"),
        ({"y": None}, "y is missing"),
        ({"y": np.arange(80) % 2 * 1e200, "family": "gaussian"}, "y is too large"),
        ({"y": np.arange(80) % 2 * 1e-200, "family": "gaussian"}, "y is too large or too small"),
        ({"y": np.arange(79) % 2}, "y must have shape"),
        ({"y": []}, "y "),
        ({"weights": np.ones(79)}, "weights must have shape"),
        ({"offset": np.ones(79)}, "offset must have shape"),
        ({"weights": 3 - np.arange(80)}, "weights is negative in row 4"),
        ({"weights": np.zeros(80)}, "weights are all zero"),
    ],
)
@two_families
def test_bad_input_is_named(changes, message, family):
    X, y = sample(family)
    with pytest.raises(ValueError, match=message):
        rp.lasso_path(**{"X": X, "y": y, "family": family} | changes)


@shapes
@storages
@every_family
def test_the_origin_and_units_of_columns_do_not_matter(family, storage, shape):
    X, y = sample(family, *shape)
    X[:, 0] = X[:, 0] + 1e9 - 1e9
    moved = X * np.r_[1, 1e-12, 1e12, np.ones(shape[1] - 3)]
    moved[:, 0] += 1e9
    path, expected = (certified(A, y, family=family, n_lambdas=8) for A in (storage(moved), X))
    links = path.predict(storage(moved), kind="link") - expected.predict(X, kind="link")
    if family in ("cox", "multinomial"):  # only differences between rows, or classes, matter
        links -= links[0] if family == "cox" else links[:, :, :1]
    assert_allclose(links, 0, atol=2e-4)


@shapes
@storages
@every_family
def test_constant_columns_get_zero(family, storage, shape):
    X, y = sample(family, *shape)
    weights = np.arange(len(y)) % 7 / 3
    X[:, 0], X[:, 1], X[weights > 0, 2] = 0.1, 0, 1 / 3
    path = certified(storage(X), y, family=family, weights=weights, l1_ratio=0.5, n_lambdas=8)
    assert not path.coefs[:, :3].any()


def test_without_an_intercept_a_constant_column_stays_in():
    X, y = sample()
    X[:, 0] = 2
    fit = certified(X, y + 10, intercept=False)[-1]
    assert fit.coef[0] > 1
    assert fit.scales[0] == 1


@every_family
def test_duplicate_columns_keep_the_fitted_values(family):
    X, y = sample(family)
    doubled, options = np.hstack([X, X[:, :3], -2 * X[:, :1]]), {"lambdas": [0.1, 0.01, 0]}
    path, expected = (certified(A, y, family=family, **options) for A in (doubled, X))
    assert_allclose(path.predict(doubled), expected.predict(X), rtol=1e-4, atol=1e-5)


@storages
@pytest.mark.parametrize("shape", [(30, 1), (2, 1), (2, 5), (2, 20000)])
@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "multinomial"])
def test_one_column_or_two_rows_make_a_path(family, shape, storage):
    X = np.random.default_rng(0).normal(size=shape)
    assert certified(storage(X), np.arange(shape[0]) % 2, family=family).sizes[-1] >= 1


@shapes
@storages
@pytest.mark.parametrize("family", ["gaussian", "poisson", "gamma", "negative_binomial"])
def test_a_constant_response_gives_the_intercept_alone(family, storage, shape):
    X, _ = sample("gaussian", *shape)
    path = certified(storage(X), np.full(shape[0], 0.7), family=family, l1_ratio=0.5)
    assert not path.coefs.any()
    assert_allclose(path.predict(X), 0.7)


@every_family
@pytest.mark.parametrize("shape", [(80, 8), (60, 900)])
def test_weights_repeat_or_drop_rows_and_have_no_units(family, shape):
    X, y = sample(family, *shape)
    counts = np.arange(len(y)) % 4
    options = {"family": family, "l1_ratio": 0.8, "lambdas": [0.2, 0.05]}
    options |= {"ties": "breslow"} if family == "cox" else {}
    expected = certified(X.repeat(counts, axis=0), y.repeat(counts, axis=0), **options)
    for unit in (1, 1e-12, 1e12):
        assert_same_path(certified(X, y, weights=counts * unit, **options), expected, 1e-4)


@shapes
@storages
@every_family
def test_a_row_of_no_weight_may_be_wild(family, storage, shape):
    X, y = sample(family, *shape)
    X[0] = 1e7 * X[1]
    options = {"family": family, "l1_ratio": 0.8, "lambdas": [0.2, 0.05]}
    path = certified(storage(X), y, weights=np.arange(len(y)) > 0, **options)
    assert_same_path(path, certified(X[1:], y[1:], **options), 1e-4)


@every_family
def test_no_usable_column_gives_the_null_model(family):
    X, y = sample(family)
    for options in ({"columns": []}, {"penalty_factor": np.inf}, {"bounds": (0, 0)}):
        for storage in (np.asarray, sparse.csc_array):
            path = certified(storage(X), y, family=family, **options)
            assert path.sizes.tolist() == [0]
            assert_allclose(path.deviance, path.null_deviance)
