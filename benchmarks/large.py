"""Data larger than memory. Each probe makes its own data and returns (value, details)."""

import contextlib
import signal
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np

from tests import oracle

from .data import simulate
from .probes import _peak, _ratio, _regpath
from .timing import best_time, show_time, timed

PEER_LIMIT = 60  # seconds


@contextlib.contextmanager
def _genotypes(n, p):
    """An int8 file of allele counts, and a response from 20 of its columns."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "X.npy"
        X = np.lib.format.open_memmap(file, "w+", np.int8, (n, p), fortran_order=True)
        for start in range(0, p, 2000):
            draws = rng.integers(256, size=(min(2000, p - start), n), dtype=np.uint8)
            X[:, start : start + 2000] = ((draws > 140).astype(np.int8) + (draws > 230)).T
        signal = X[:, :: p // 20] @ np.resize([1.0, -1.0], 20)
        X.flush()
        yield np.load(file, mmap_mode="r"), signal + rng.normal(size=n) * signal.std() / 3**0.5


def _certify_in_strips(X, y, path):
    """A column outside the model is checked beside the model's own, a strip at a time."""
    for start in range(0, X.shape[1], 20000):
        part = np.union1d(path.used, np.arange(start, min(start + 20000, X.shape[1])))
        kkt = oracle.kkt(X[:, part], y, path.coefs[:, part], path.intercepts, path.lambdas)
        np.testing.assert_array_less(kkt, 1e-6)


def mapped(_, __, measure):
    """A lasso path to 500 non-zeros on 5000 x 400000: its own gigabytes, or its passes."""
    dense = _regpath("regpath.data.dense").Dense
    with _genotypes(5000, 400_000) as (X, y):
        call = partial(_regpath().lasso_path, X, y, max_size=500, n_jobs=1)
        if measure == "gigabytes":
            peak, path = _peak(call)
            _certify_in_strips(X, y, path)
            return peak / 1e9, f"{path.sizes[-1]} non-zeros; the file has {X.nbytes / 1e9:.0f} GB"
        entries, block = [], dense.block
        dense.block = lambda *args: (entries.append((b := block(*args)).size), b)[1]
        try:
            seconds, path = timed(call)
        finally:
            dense.block = block
        return sum(entries) / X.size, f"{len(path)} models in {show_time(seconds)}"


def mapped_growth(_, __):
    """Ten times the columns, at a fixed model size."""
    seconds = []
    for p in (400_000, 40_000):
        with _genotypes(2000, p) as (X, y):
            seconds.append(
                best_time(partial(_regpath().lasso_path, X, y, max_size=100, n_jobs=1))[0]
            )
    return _ratio(*seconds)


@contextlib.contextmanager
def _cluster():
    from distributed import Client, LocalCluster

    options = {"threads_per_worker": 1, "memory_limit": "2GB", "dashboard_address": None}
    with LocalCluster(2, host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        client.run(lambda: _regpath().__version__)
        yield client


def _generated(n):
    """n x 200, made a chunk at a time, with 20 coefficients of +-1."""
    import dask.array as da

    rng, coef = da.random.default_rng(0), np.zeros(200)
    X = rng.standard_normal((n, 200), chunks=(50_000, 200))
    coef[:20] = np.resize([1, -1], 20)
    noise = rng.standard_normal(n, chunks=50_000)
    return (
        X,
        (X[:, :20] * coef[:20]).sum(axis=1) + 2.5 * noise,
        coef,
    )


def _cross_validation_seconds(n):
    X, y, coef = _generated(n)
    seconds, cv = timed(partial(_regpath().cross_validate, _regpath().lasso_path, X, y))
    np.testing.assert_allclose(cv.select().coef, coef, atol=0.03)
    np.testing.assert_allclose(cv.mean.min(), 2.5**2, rtol=0.01)
    return seconds


def dask_cv(_, __):
    """Ten-fold cross-validation on 20 million x 200, over Dask's X.T @ X."""
    with _cluster():
        X = _generated(20_000_000)[0]
        return _ratio(_cross_validation_seconds(20_000_000), timed((X.T @ X).compute)[0])


def dask_growth(_, __):
    """Ten times the rows."""
    with _cluster():
        _cross_validation_seconds(200_000)
        return _ratio(_cross_validation_seconds(10_000_000), _cross_validation_seconds(1_000_000))


def dask_logistic(_, __):
    """dask-glm's quicker l1 solver over regpath, on a million x 100.

    The peer has no path: it solves one lambda at a time, from zero. Solving them all would take
    hours, so it is timed on the middle one, for a minute at most, and that is multiplied out.
    """
    import dask.array as da
    from dask_glm.algorithms import admm, proximal_grad
    from distributed import wait

    X, y, _ = simulate(1_000_000, 100, family="binomial")
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    with _cluster(), tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        da.to_npy_stack(folder, da.from_array(X, (250_000, 100), name=False))
        lazy = da.from_npy_stack(folder, mmap_mode=None).persist()
        labels = da.from_array(y, 250_000).persist()
        wait([lazy, labels])
        options = {"family": "binomial", "intercept": False, "standardize": False}
        ours, path = timed(partial(_regpath().lasso_path, lazy, y, **options))
        check = partial(oracle.kkt, X, y, **options)
        np.testing.assert_array_less(
            check(path.coefs[::8], path.intercepts[::8], path.lambdas[::8]), 1e-6
        )
        lam, runs = path.lambdas[len(path) // 2], []
        for solver, tight in (
            (proximal_grad, {"tol": 1e-12}),
            (admm, {"abstol": 1e-7, "reltol": 1e-6}),
        ):
            settings = {"regularizer": "l1", "lamduh": lam * len(y), "max_iter": 10**4, **tight}
            try:
                with _deadline(PEER_LIMIT):
                    seconds, coef = timed(partial(solver, lazy, labels, **settings))
                outcome = f"reached {check(np.asarray(coef), 0.0, lam)[0]:.0e} in"
            except TimeoutError:
                seconds, outcome = PEER_LIMIT, "was cut at"
            runs.append((seconds, f"{solver.__name__} {outcome} {show_time(seconds)}"))
    details = f"on one lambda {' and '.join(text for _, text in runs)}, times {len(path)}; "
    return len(path) * min(runs)[0] / ours, details + f"regpath solves all in {show_time(ours)}"


@contextlib.contextmanager
def _deadline(seconds):
    def expire(*_):
        raise TimeoutError

    before = signal.signal(signal.SIGALRM, expire)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)
