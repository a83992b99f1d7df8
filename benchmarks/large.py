"""Data larger than memory. Each probe makes its own data and returns (value, details)."""

import contextlib
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np

from tests import oracle

from .data import simulate
from .probes import _peak, _ratio, _regpath
from .timing import alarms, best_time, show_time, timed

MATCHED = 1e-4  # the violation, over lambda, that a peer must reach
PEER_FACTOR, PEER_LIMIT = 12, 170  # a peer is cut off at this many times our seconds, or at these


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


PAGED = {
    "ista": ("ista_path", "binomial", {"n_lambdas": 3, "lambda_min_ratio": 0.7}),
    "l0": ("l0_path", "binomial", {"max_size": 3}),
    "stepwise": (
        "stepwise",
        "binomial",
        {"criterion": None, "direction": "forward", "max_size": 1},
    ),
    "ridge": ("ridge_path", "binomial", {"lambdas": [1000]}),
    "cox-ridge": ("ridge_path", "cox", {"lambdas": [1000]}),
}


def paged(_, __, route, shape):
    """A method that uses every column of an int8 map: its peak memory over X's as float64."""
    method, family, options = PAGED[route]
    with _genotypes(*shape) as (X, y):
        y = np.column_stack([np.exp(-y / y.std()), np.ones(len(y))]) if family == "cox" else y > 0
        call = partial(getattr(_regpath(), method), X, y, family=family, n_jobs=1, **options)
        peak, path = _peak(call)
    np.testing.assert_array_equal(path.converged, True)
    return peak / (8 * X.size), f"{peak / 1e6:.0f} MB over {8 * X.size / 1e6:.0f} MB"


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


def dask_logistic(_, __, n=1_000_000):
    """dask-glm's seconds over regpath's, for one grid of up to 50 lambdas on n x 100.

    The peer has no path, so it solves the lambdas in turn. If it is cut off, or stops short of the
    matched accuracy, the ratio is a lower bound. It would penalise an intercept, so there is none.
    """
    import dask
    import dask.array as da
    from distributed import wait

    X, y, _ = simulate(n, 100, family="binomial")
    X -= X.mean(axis=0)
    X /= X.std(axis=0)
    options = {"family": "binomial", "intercept": False, "standardize": False}
    with _cluster(), tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        stored = da.from_array(X, (n // 4, 100), name=False)
        with dask.config.set(scheduler="synchronous"):
            da.to_npy_stack(folder, stored)
        lazy = da.from_npy_stack(folder, mmap_mode=None).persist()
        labels = da.from_array(y, n // 4).persist()
        wait([lazy, labels])
        ours, path = timed(partial(_regpath().lasso_path, lazy, y, n_lambdas=50, **options))
        lambdas = path.lambdas[1:]  # the first model is empty
        limit = min(PEER_FACTOR * ours, PEER_LIMIT)
        theirs, coefs = timed(partial(_admm_path, lazy, labels, lambdas, limit))

    check = partial(oracle.kkt, X, y, **options)
    np.testing.assert_array_less(
        check(path.coefs[::-8], path.intercepts[::-8], path.lambdas[::-8]), 1e-6
    )
    done = len(coefs)
    details = f"regpath solves {len(lambdas)} lambdas in {show_time(ours)}; ADMM solves {done} "
    details += f"{'in' if done == len(lambdas) else 'and is cut off at'} {show_time(theirs)}"
    kkt = check(coefs, np.zeros(done), lambdas[:done]) if done else np.empty(0)
    if done:
        details += f", with kkt from {kkt.min():.0e} to {kkt.max():.0e}"
    matched = done == len(lambdas) and kkt.max() < MATCHED
    return theirs / ours, details if matched else f"a lower bound: {details}"


def _admm_path(X, y, lambdas, seconds):
    """The coefficients that dask-glm finds in this time, with the best settings found for it.

    Its loss is a sum, so its penalty is n times ours. Of its other solvers, proximal_grad stalls
    above a violation of 0.01 and lbfgs refuses the l1 norm. With the default rho of 1, ADMM is
    still above 0.1 after 100 iterations; it is quickest with rho near the curvature of a chunk.
    """
    from dask_glm.algorithms import admm

    settings = {"rho": 0.25 * X.chunksize[0], "over_relax": 1.8, "abstol": 0, "reltol": 1e-4}
    coefs = []
    with contextlib.suppress(_Expired), _deadline(seconds):
        for lam in lambdas:
            coefs.append(admm(X, y, "l1", lam * len(y), normalize=False, **settings))
    return np.array(coefs)


class _Expired(BaseException):
    """Not an Exception, which Dask might catch and carry on from."""


def _deadline(seconds):
    def expire():
        raise _Expired

    return alarms(expire, seconds, 1)  # again, if a finaliser swallows it
