import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

import regpath as rp
from tests.conftest import sample
from tests.datasets import SHARED, needs_data

stores = pytest.mark.parametrize("store", [np.array, sp.csr_array, rp.Gram.from_data])


def inflation(X, weights=None):
    fits = [rp.regress(np.delete(X, j, 1), x, weights=weights) for j, x in enumerate(X.T)]
    return [fit.null_deviance / fit.deviance for fit in fits]


@stores
def test_vif_is_centred_and_has_no_units(store):
    X = sample(p=4)[0]
    factors = rp.vif(store(X * [1e-12, 1e12, 1, 1] + [0, 0, 1e9, 0]))
    assert_allclose(list(factors.values()), inflation(X), rtol=1e-6)


def test_weighted_vif():
    X, weights = sample()[0], np.arange(80) % 3
    assert_allclose(list(rp.vif(X, weights=weights).values()), inflation(X, weights))
    with pytest.raises(ValueError, match="from_data"):
        rp.vif(rp.Gram.from_data(X), weights=weights)


def test_vif_names_dependent_and_constant_columns():
    X = sample(p=4)[0]
    factors = list(rp.vif(np.column_stack([X, X[:, 0] - X[:, 1], np.full(80, 0.1)])).values())
    assert_allclose(factors, [np.inf, np.inf, *inflation(X)[2:], np.inf, np.inf])


def test_generalised_vif():
    X = sample(p=3)[0]
    level = np.digitize(X[:, 0], [-0.5, 0.5])
    columns = {"g": np.array(list("abc"))[level], "u": X[:, 1], "v": X[:, 2]}
    coded = np.column_stack([level == 1, level == 2, X[:, 1:]])
    r, det = np.corrcoef(coded.T), np.linalg.det
    expected = det(r[:2, :2]) * det(r[2:, 2:]) / det(r)
    assert_allclose(rp.vif(pytest.importorskip("pandas").DataFrame(columns))["g"], expected)
    assert_allclose(rp.vif(coded, terms={"g": [0, 1]})["g"], expected)


@stores
def test_correlation(store):
    X = sample()[0]
    assert_allclose(np.asarray(rp.correlation(store(X))), np.corrcoef(X.T))


@pytest.mark.parametrize("store", [np.array, sp.csr_array])
def test_correlation_is_pairwise(store):
    X = sample(p=5)[0] + [1e9, 0, 0, 0, 0]
    X[np.random.default_rng(0).random(X.shape) < 0.2] = np.nan
    X[:, 3], X[:, 4] = np.nan, 0.1
    expected = pytest.importorskip("pandas").DataFrame(X - [1e9, 0, 0, 0, 0.1]).corr()
    assert_allclose(
        np.asarray(rp.correlation(store(X * [1, 2.0**600, 1, 1, 1]))), expected, atol=1e-12
    )


@pytest.mark.parametrize("other", [1, np.nan, -np.inf])
def test_infinity_is_an_error(other):
    with pytest.raises(ValueError, match="x1"):
        rp.correlation([[1, np.inf], [2, other], [4, 0]])


@needs_data
def test_published_correlations():
    found = rp.correlation(
        pytest.importorskip("pandas").read_csv(SHARED / "course/gas_mileage.csv")
    )
    values = [found["Displacement", name] for name in ("Hpower", "Torque", "Comp_ratio")]
    assert_allclose(values, [0.945, 0.989, -0.330], atol=5e-4)
    assert "Displacement" in repr(found)
