"""Figures that compare regpath with a floor or with itself. Each returns (value, details)."""

import importlib
import os
import subprocess
import sys
import time
import tracemalloc
import warnings
from functools import partial

import numpy as np
from scipy.linalg import blas

from tests import oracle

from .timing import alarms, best_in_turn, best_time, show_time


def _regpath(module="regpath"):
    return importlib.import_module(module)


def _certify(X, y, result, family="gaussian", **options):
    """Raise unless a lasso path, or a cross-validation's, is optimal or a search is proven."""
    path = getattr(result, "path", result)
    if getattr(path, "proven", None) is not None:
        if not np.all(path.proven):
            raise AssertionError("the search is unproven")
    elif (
        kkt := oracle.kkt(X, y, path.coefs, path.intercepts, path.lambdas, family=family).max()
    ) > 1e-6:
        raise AssertionError(f"the KKT violation is {kkt:.1e}")


def _seconds(method, X, y, n_jobs=1, **options):
    seconds, result = best_time(partial(method, X, y, n_jobs=n_jobs, **options))
    _certify(X, y, result, **options)
    return seconds


def _ratio(top, bottom):
    return top / bottom, f"{show_time(top)} over {show_time(bottom)}"


def _cv():
    return partial(_regpath().cross_validate, _regpath().lasso_path)


def syrks(X, y):
    A, trans = (X, 1) if X.flags.f_contiguous else (X.T, 0)
    floor = best_time(lambda: blas.dsyrk(1.0, A, trans=trans))[0]
    return _ratio(_seconds(_regpath().lasso_path, X, y), floor)


def milliseconds(X, y):
    lambdas = np.abs(X.T @ y).max() / len(y) * np.geomspace(1, 1e-4, 100)
    return 1e3 * _seconds(_regpath().lasso_path, X, y, lambdas=lambdas), "100 models"


def paths_per_cv(X, y):
    return _ratio(_seconds(_cv(), X, y), _seconds(_regpath().lasso_path, X, y))


def forward_passes(X, y):
    options = {"direction": "forward", "criterion": None, "max_size": 50, "n_jobs": 1}
    seconds, path = best_time(partial(_regpath().stepwise, X, y, **options))
    columns = np.column_stack([np.ones(len(y)), X[:, path[-1].support]])
    np.testing.assert_equal(columns.shape[1], 51)
    np.testing.assert_allclose(path.deviance[-1], np.linalg.lstsq(columns, y, rcond=None)[1][0])
    return _ratio(seconds, best_time(lambda: y @ X)[0])


def _speedup(method, X, y, **options):
    from threadpoolctl import threadpool_limits

    calls = [partial(method, X, y, n_jobs=threads, **options) for threads in (1, 2)]
    with threadpool_limits(2):
        _certify(X, y, calls[1](), **options)
        return _ratio(*best_in_turn(*calls))


def path_speedup(X, y, **options):
    return _speedup(_regpath().lasso_path, X, y, **options)


def cv_speedup(X, y, **options):
    return _speedup(_cv(), X, y, **options)


def search_speedup(X, y):
    return _speedup(_regpath().best_subsets, X, y, time_limit=60)


def _peak(call):
    tracemalloc.start()
    try:
        result = call()
        return tracemalloc.get_traced_memory()[1], result
    finally:
        tracemalloc.stop()


def path_memory(X, y, order):
    X = np.asarray(X, order=order)
    peak, path = _peak(partial(_regpath().lasso_path, X, y, n_jobs=1))
    _certify(X, y, path)
    return peak / X.nbytes, f"{peak / 1e6:.1f} MB over X's {X.nbytes / 1e6:.0f} MB"


def search_growth(X, y):
    search = partial(_regpath().best_subsets, X, y, n_jobs=1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", _regpath().ConvergenceWarning)
        short, long = (_peak(partial(search, time_limit=limit))[0] for limit in (2, 10))
    return long / short, f"{long / 1e6:.2f} MB after 10 s over {short / 1e6:.2f} MB after 2 s"


def _allowance_used(wrapped, plain, copy=0.0):
    """Return the added time as a share of the 10%, or 1 ms, that a wrapper may add."""
    details = f"{show_time(wrapped)} against {show_time(plain)}"
    details += f" and a copy of {show_time(copy)}" if copy else ""
    return (wrapped - plain - copy) / max(0.1 * plain, 1e-3), details


def frame(X, y, library):
    module, method = importlib.import_module(library), _regpath().lasso_path
    make = module.table if library == "pyarrow" else module.DataFrame
    table = make({f"x{j}": column.copy() for j, column in enumerate(X.T)})
    calls = [partial(method, data, y, n_jobs=1) for data in (table, X)]
    _certify(X, y, calls[0]())
    copy = [] if library == "pandas" else [partial(X.copy, order="K")]
    return _allowance_used(*best_in_turn(*calls, *copy))


def estimator(X, y):
    lam = 0.05 * np.abs(X.T @ y).max() / len(y)
    model = _regpath("regpath.estimators").ElasticNetRegressor(lam=lam, l1_ratio=1.0)
    seconds = best_time(partial(model.fit, X, y))[0]
    np.testing.assert_array_less(oracle.kkt(X, y, model.coef_, model.intercept_, lam), 1e-6)
    return _allowance_used(seconds, _seconds(_regpath().lasso_path, X, y, lambdas=[lam]))


def import_time(X, y):
    code = (
        "import time, numpy, scipy.linalg, scipy.sparse; start = time.perf_counter();"
        "import regpath; print(time.perf_counter() - start)"
    )
    # An installed package has its bytecode, so let the first run write it.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, "-c", code]
    runs = [float(subprocess.check_output(command, env=environment)) for _ in range(6)]
    return 1e3 * min(runs), "after NumPy, scipy.linalg and scipy.sparse"


def deafness(X, y):
    """The longest wait for a signal's handler, in calls that factorise large matrices."""
    rp, p = _regpath(), X.shape[1]
    wide, scaled = X[: p // 2], X[:, : p // 2] * np.geomspace(1, 100, p // 2)
    calls = {
        "best_subsets": partial(rp.best_subsets, wide, y[: p // 2], max_size=2, n_jobs=1),
        "ridge_path": partial(rp.ridge_path, X, y, penalty_factor=np.arange(p) % 2, n_jobs=1),
        "regress": partial(rp.regress, X, y, n_jobs=1),
        "RidgeSmoother": partial(rp.RidgeSmoother, scaled, 1, standardize=False),
    }
    waits = {name: _longest_wait(call) for name, call in calls.items()}
    return max(waits.values()), "; ".join(f"{name} {show_time(t)}" for name, t in waits.items())


def _longest_wait(call):
    heard = [time.perf_counter()]
    with alarms(lambda: heard.append(time.perf_counter()), 0.01, 0.01):
        call()
    return float(np.diff([*heard, time.perf_counter()]).max())
