"""Dask input on a real cluster of worker processes, and memory maps."""

import os
import threading
import time
from contextlib import contextmanager

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose

import regpath as rp
from tests.conftest import FAMILIES, assert_same_path, call, certified, recomputed_kkt, sample

CHUNKS = {"rows": (70, -1), "columns": (-1, 7), "both": ((50, 0, 149, 1), 5)}
chunkings = pytest.mark.parametrize("chunks", CHUNKS.values(), ids=CHUNKS)


@contextmanager
def two_workers():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    options["scheduler_kwargs"] = {"dashboard": False}
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "3s"}),
        LocalCluster(2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def client():
    with two_workers() as client:
        yield client


@pytest.fixture
def expendable():
    with two_workers() as client:
        yield client


@pytest.fixture
def synchronous():
    """For the many variants, where a cluster's latency would add minutes and nothing else."""
    with dask.config.set(scheduler="synchronous"):
        yield


@chunkings
@pytest.mark.parametrize(
    "method", [rp.lasso_path, rp.ridge_path, rp.l0_path, rp.best_subsets, rp.stepwise, rp.ista_path]
)
def test_tall_gaussian_equals_memory(client, method, chunks):
    X, y = sample(n=200, p=12)
    X[:, 3] += 1e6
    options = {
        "weights": np.arange(200) % 3,
        "offset": np.linspace(0, 1, 200),
        "columns": range(11),
    }
    path = method(da.from_array(X, chunks), da.from_array(y, 33), **options)
    assert_allclose(path.coefs, method(X, y, **options).coefs, atol=1e-5)


@pytest.mark.parametrize("method", [rp.lasso_path, rp.ridge_path, rp.best_subsets])
def test_cross_validation_reads_each_chunk_once(synchronous, method):
    X, y = sample(n=200, p=12)
    reads = []

    def read(rows):
        reads.append(rows)
        return np.column_stack([X, y])[rows]

    parts = [dask.delayed(read)(slice(i, i + 50)) for i in range(0, 200, 50)]
    data = da.concatenate([da.from_delayed(part, (50, 13), float) for part in parts])
    cv = rp.cross_validate(method, data[:, :12], data[:, 12])
    assert len(reads) == 4
    assert_allclose(cv.scores, rp.cross_validate(method, X, y).scores, rtol=1e-8)


@pytest.mark.parametrize(
    ("family", "options"), [("gaussian", {"metric": "mae", "keep": True}), ("binomial", {})]
)
def test_cross_validation_by_rows(synchronous, family, options):
    X, y = sample(family, 200, 5)
    options = options | {"family": family, "folds": 3, "lambdas": [0.1, 0.05]}
    cv = rp.cross_validate(rp.lasso_path, da.from_array(X, 100), da.from_array(y), **options)
    assert_allclose(cv.scores, rp.cross_validate(rp.lasso_path, X, y, **options).scores, rtol=1e-5)


@pytest.mark.parametrize("family", FAMILIES[1:])
def test_tall_families_equal_memory(synchronous, family):
    X, y = sample(family, 200, 9)
    options = {"family": family, "l1_ratio": 0.7, "weights": np.arange(200) % 3, "n_lambdas": 3}
    options |= {"lambda_min_ratio": 0.3}
    path, expected = (
        call(rp.enet_path, da.from_array(X, (120, 5)), y, **options),
        certified(X, y, **options),
    )
    assert recomputed_kkt(path, X, y, **options).max() <= 1e-6
    assert_same_path(path, expected)
    assert_allclose(path.df, expected.df, rtol=1e-4)


@pytest.mark.parametrize("method", [rp.regress, rp.best_subsets, rp.l0_path, rp.stepwise])
def test_tall_logistic_searches_equal_memory(synchronous, method):
    X, y = sample("binomial", 200, 3)
    found, expected = (method(x, y, family="binomial") for x in (da.from_array(X, 120), X))
    assert_allclose(found.deviance, expected.deviance)


@pytest.mark.parametrize("chunks", [(20, -1), (-1, 250), (35, 300)])
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_wide_equals_memory(client, family, chunks):
    X, y = sample(family, 60, 800)
    X = np.round(4 * X).astype(np.int8)
    options = {"family": family, "n_lambdas": 12, "lambda_min_ratio": 0.2}
    path = rp.lasso_path(da.from_array(X, chunks), da.from_array(y), **options)
    assert recomputed_kkt(path, X, y, **options).max() <= 1e-6
    assert_same_path(path, rp.lasso_path(X, y, **options))


def test_losing_a_worker_changes_nothing(expendable, tmp_path):
    X, y = sample("binomial", 200, 6)
    options = {"family": "binomial", "n_lambdas": 4, "lambda_min_ratio": 0.3}
    lazy = da.from_array(X, 50).persist()
    expected = rp.lasso_path(lazy, y, **options)
    victim = psutil.Process(next(iter(expendable.run(os.getpid).values())))
    log = tmp_path / "reads"

    def noted(block):
        with log.open("a") as stream:
            stream.write(".")
        return block

    def end_worker():
        while not log.exists() or log.stat().st_size < 16:
            time.sleep(0.005)
        victim.kill()

    killer = threading.Thread(target=end_worker, daemon=True)
    killer.start()
    path = rp.lasso_path(lazy.map_blocks(noted, meta=X[:0]), y, **options)
    assert not killer.is_alive() and log.stat().st_size > 32
    assert_allclose(path.coefs, expected.coefs, rtol=1e-12)


def test_a_frame_from_parquet_equals_pandas(client, tmp_path):
    X, y = sample(n=200, p=3)
    frame = pd.DataFrame(X, columns=list("abc")).assign(y=y, town=np.repeat(list("xzwy"), 50))
    dd.from_pandas(frame, 4).to_parquet(tmp_path)
    lazy = dd.read_parquet(tmp_path)
    for method in (rp.lasso_path, rp.stepwise):
        path, expected = (method(d.drop(columns="y"), d["y"]) for d in (lazy, frame))
        assert path.feature_names == expected.feature_names
        assert_allclose(path.predict(lazy).compute(), expected.predict(frame), atol=1e-6)


@pytest.mark.parametrize("kind", ["response", "class"])
def test_predictions_are_lazy(synchronous, kind):
    X, y = sample("multinomial", 200, 12)
    offset = np.linspace(0, 1, 600).reshape(200, 3)
    fit = rp.lasso_path(X, y, family="multinomial", offset=offset)[20]
    reads = []
    lazy = da.from_array(X, (70, 5)).map_blocks(lambda b: reads.append(1) or b, meta=X[:0])
    predicted = fit.predict(lazy, kind=kind, offset=da.from_array(offset, 90))
    assert isinstance(predicted, da.Array) and not reads
    assert_allclose(predicted.compute(), fit.predict(X, kind=kind, offset=offset))


@pytest.mark.parametrize("spoiled", ["X", "y", "predict"])
@pytest.mark.parametrize(("family", "p"), [("gaussian", 12), ("poisson", 12), ("gaussian", 300)])
def test_a_bad_value_in_a_late_chunk_gets_the_error_it_would_in_memory(
    synchronous, family, p, spoiled
):
    X, y = sample(family, 200, p)
    fit = rp.ridge_path(X, y, family=family, lambdas=[1])[0]
    (y if spoiled == "y" else X[:, 9])[187] = np.nan
    errors = []
    for data in (X, y), (da.from_array(X, (70, 50)), da.from_array(y, 70)):
        with pytest.raises(ValueError, match="row 187") as error:
            np.asarray(
                fit.predict(data[0])
                if spoiled == "predict"
                else rp.lasso_path(*data, family=family)
            )
        errors.append(str(error.value))
    assert errors[0] == errors[1]


def test_what_cannot_fit_is_refused_at_once_with_its_size():
    def explode(block):
        raise AssertionError("The data was read.")

    X = da.zeros((4 * 10**6, 10**6), chunks=(10**6, 10**5)).map_blocks(
        explode, meta=np.zeros((0, 0))
    )
    for method in (rp.ridge_path, rp.regress, rp.lasso_path):
        with pytest.raises(MemoryError, match=r"needs [\d,.]+ GB"):
            method(X, np.arange(4e6))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.int8, np.float32, np.float64])
@pytest.mark.parametrize("shape", [(60, 6000), (3000, 20)])
def test_a_memory_map_equals_the_array(tmp_path, shape, dtype, order):
    X, y = sample("gaussian", *shape)
    np.save(tmp_path / "X.npy", np.asarray(np.round(4 * X), dtype, order))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    path = certified(mapped, y, max_size=30)
    assert_same_path(path, rp.lasso_path(np.array(mapped, float), y, max_size=30))
    assert_allclose(path.predict(mapped), path.predict(np.array(mapped, float)))
