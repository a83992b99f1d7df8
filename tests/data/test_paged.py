"""Methods that use every column of a map or a Dask array, a page at a time."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose

import regpath as rp
from regpath._columns import DenseColumns
from regpath.data import dense, design, paged
from tests.conftest import call, recomputed_kkt, sample
from tests.data.test_dask import client, synchronous  # noqa: F401
from tests.data.test_pieces import FEW, copies, mapped  # noqa: F401

USES = {
    "ridge": (rp.ridge_path, {"lambdas": [20, 5]}),
    "soft": (rp.ista_path, FEW),
    "hard": (rp.ista_path, {"penalty": "l0", "n_lambdas": 2, "lambda_min_ratio": 0.7}),
    "decay": (rp.ista_path, {"penalty": "l2", "lambdas": [20]}),
    "l0": (rp.l0_path, {"max_size": 2}),
    "stepwise": (rp.stepwise, {"criterion": None, "direction": "forward", "max_size": 2}),
}
WIDE, TALL = (50, 400), (400, 90)


@pytest.fixture
def held(monkeypatch):
    """With a page of eight columns: the most columns that any working set has had room for."""
    counts = [0]

    class Watched(DenseColumns):
        def room(self, slots):
            counts.append(slots)
            return super().room(slots)

    for module in (design, paged):
        monkeypatch.setattr(module, "DenseColumns", Watched)
    monkeypatch.setattr(paged, "PAGE", 1)
    monkeypatch.setattr(paged, "NARROWEST", 8)
    monkeypatch.setattr(dense, "PIECE", 3000)
    monkeypatch.setattr("regpath.data.rows.HELD", 3000)
    monkeypatch.setattr("regpath.solvers.active.ALL_AT_ONCE", 0)
    return counts


def counts(family, shape, order="C"):
    X, y = sample(family, *shape)
    return np.asarray(np.round(4 * X), np.int8, order), y


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(("shape", "order"), [(WIDE, "C"), (WIDE, "F"), (TALL, "C")])
@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "cox"])
def test_a_map_equals_the_array_and_is_never_held(held, tmp_path, family, shape, order, use):
    (X, y), (method, options) = counts(family, shape, order), USES[use]
    options = options | {"family": family, "weights": np.arange(len(X)) % 7}
    options["columns"] = range(1, shape[1])
    path = call(method, mapped(X, tmp_path), y, **options)
    assert max(held) <= shape[1] // 4 + 1
    assert_allclose(path.coefs, call(method, X, y, **options).coefs, atol=1e-6)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("family", ["binomial", "multinomial", "gamma"])
def test_a_lasso_that_outgrows_the_working_set_is_certified(held, tmp_path, family, intercept):
    X, y = counts(family, TALL)
    options = {"family": family, "intercept": intercept}
    path = rp.lasso_path(mapped(X, tmp_path), y, n_lambdas=12, lambda_min_ratio=0.01, **options)
    assert max(held) <= 23 < path.sizes[-1]
    assert path.converged.all() and recomputed_kkt(path, X, y, **options).max() <= 1e-6


def test_a_search_holds_no_more_than_its_model_and_a_page(held, tmp_path):
    X, y = counts("binomial", WIDE)
    method, options = USES["stepwise"]
    assert method(mapped(X, tmp_path), y, family="binomial", **options).sizes[-1] == 2
    assert max(held) <= 2 + 8


@pytest.mark.parametrize("family", ["binomial", "cox"])
def test_regress_and_proofs_on_a_map(held, tmp_path, family):
    X, y = counts(family, (200, 10))
    found, expected = (
        (call(rp.regress, x, y, family=family), call(rp.best_subsets, x, y, family=family))
        for x in (mapped(X, tmp_path), X)
    )
    assert_allclose(found[0].std_errors, expected[0].std_errors)
    assert_allclose(found[0].residuals, expected[0].residuals, atol=1e-9)
    assert_allclose(found[1].deviance, expected[1].deviance)
    assert found[1].proven.all()


def test_folds_are_scored_in_pieces(held, copies, tmp_path):  # noqa: F811
    X, y = counts("cox", TALL)
    options = {"family": "cox", "folds": 2, "lambdas": [1]}
    cv = rp.cross_validate(rp.ridge_path, mapped(X, tmp_path), y, **options)
    assert max(copies) <= 3000
    assert_allclose(cv.scores, rp.cross_validate(rp.ridge_path, X, y, **options).scores, rtol=1e-6)


@pytest.mark.usefixtures("synchronous")
@pytest.mark.parametrize("use", ["ridge", "decay", "l0", "stepwise"])
@pytest.mark.parametrize("family", ["binomial", "cox"])
def test_dask_equals_the_array_and_is_never_gathered(held, copies, family, use):  # noqa: F811
    (X, y), (method, options) = counts(family, (30, 100)), USES[use]
    lazy = da.from_array(X, ((20, 0, 10), (60, 40)))
    path = method(lazy, y, family=family, **options)
    assert max(held) <= 26
    assert use in ("ridge", "decay") or max(copies) <= X.size / 2  # df reads a block of its own
    assert_allclose(path.coefs, method(X, y, family=family, **options).coefs, atol=1e-6)


@pytest.mark.usefixtures("client")
def test_products_are_formed_on_the_workers(held):
    X, y = counts("binomial", (30, 200))
    options = {"family": "binomial", "lambdas": [100]}
    path = rp.ridge_path(da.from_array(X, (30, 100)), y, **options)
    assert_allclose(path.coefs, rp.ridge_path(X, y, **options).coefs, atol=1e-8)


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
@pytest.mark.parametrize("step", ["hold", "combine", "project", "squares"])
def test_an_error_in_reading_reaches_the_caller(held, monkeypatch, tmp_path, step, error):
    def fail(*_):
        raise error

    X, y = counts("binomial", (50, 1000))
    monkeypatch.setattr(paged.Pager, step, fail)
    with pytest.raises(error):
        rp.ridge_path(mapped(X, tmp_path), y, family="binomial", lambdas=[1])
