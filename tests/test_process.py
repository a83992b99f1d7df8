"""Living in someone's process: Ctrl-C, threads, fork, memory, global state, warnings and bars."""

import gc
import itertools
import multiprocessing
import random
import signal
import sys
import threading
import time
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

import regpath as rp
from regpath import _runtime, _team
from regpath._lapack import inverse_of_lower
from tests.conftest import Huber, assert_same_path, sample

HANG = 60  # seconds


def polynomial_path(X, y, **options):
    return rp.polynomial_path(X[:, 0], y, max_degree=4, **options)


def cross_validate(X, y, **options):
    return rp.cross_validate(rp.lasso_path, X, y, folds=3, n_lambdas=10, **options).path


def regress(X, y, **options):
    return rp.regress(X, y, **options).path


SEARCHES = [rp.l0_path, rp.best_subsets, rp.stepwise]
PATHS = [rp.lasso_path, rp.enet_path, rp.ridge_path, rp.ista_path, *SEARCHES, cross_validate]
METHODS = [*PATHS, polynomial_path, regress]
every_method = pytest.mark.parametrize("method", METHODS)
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals to threads, and fork")


def blas_limits():
    return [library["num_threads"] for library in threadpool_info()]


def assert_threads_end(before):
    for thread in set(threading.enumerate()) - before:
        thread.join(HANG)
        assert not thread.is_alive()


def press_ctrl_c():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


@pytest.fixture
def ctrl_c(monkeypatch):
    """A function that presses Ctrl-C after some seconds, under Python's own handler.

    Python discards an exception that is raised inside a finaliser or a weak reference's callback,
    and says so. Only then is the key pressed again, as a user would.
    """
    timers, unraisable = [], sys.unraisablehook

    def press_after(seconds):
        timers.append(threading.Timer(seconds, press_ctrl_c))
        timers[-1].start()

    def discarded(event):
        if event.exc_type is KeyboardInterrupt:
            press_after(0.1)
        else:
            unraisable(event)

    monkeypatch.setattr(sys, "unraisablehook", discarded)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield press_after
    for timer in timers:
        timer.cancel()
        timer.join()
    signal.signal(signal.SIGINT, before)


@posix
def test_a_discarded_interrupt_is_repeated(ctrl_c):
    with pytest.raises(KeyboardInterrupt):
        reference = weakref.ref(Huber(), lambda _: press_ctrl_c() or time.sleep(HANG))
        assert reference() is None
        time.sleep(HANG)


# Each would take from many seconds to years.
LONG = {
    "lasso": (rp.lasso_path, "binomial", 1500, 1500, {"lambdas": np.geomspace(0.1, 1e-5, 3000)}),
    "ridge": (rp.ridge_path, "binomial", 1500, 1500, {"n_lambdas": 3000}),
    "ista": (rp.ista_path, "gaussian", 600, 1200, {"n_lambdas": 3000, "tol": 1e-12}),
    "l0": (rp.l0_path, "binomial", 3000, 1000, {"max_size": 600}),
    "subsets": (rp.best_subsets, "gaussian", 200, 150, {"max_size": 60}),
    "stepwise": (rp.stepwise, "binomial", 3000, 600, {"direction": "backward"}),
    "folds": (partial(rp.cross_validate, rp.best_subsets), "gaussian", 2000, 50, {"folds": "loo"}),
    "rows": (partial(rp.cross_validate, rp.lasso_path), "binomial", 500, 500, {"folds": "loo"}),
}


@posix
@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("name", LONG)
def test_ctrl_c_ends_a_call_and_leaves_the_package_usable(ctrl_c, name, n_jobs):
    method, family, n, p, options = LONG[name]
    X, y = sample(family, n, p)
    small = sample()
    expected, limits = rp.lasso_path(*small).coefs, blas_limits()
    threads = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        ctrl_c(0.25)
        method(X, y, family=family, n_jobs=n_jobs, **options)
    assert_threads_end(threads)
    assert blas_limits() == limits
    assert_array_equal(rp.lasso_path(*small).coefs, expected)


@posix
def test_ctrl_c_does_not_wait_for_a_long_call_into_a_library(ctrl_c):
    release, ended = threading.Event(), threading.Event()

    def deaf():
        press_ctrl_c()
        release.wait(HANG)
        ended.set()

    with pytest.raises(KeyboardInterrupt):
        _runtime.interruptible(np.inf, deaf)
    assert not ended.is_set()
    release.set()


def test_linear_algebra_in_its_own_thread_gives_the_same_answers(monkeypatch):
    X, y = sample()

    def answers():
        df = rp.enet_path(X, y, n_lambdas=5).df
        wide = rp.best_subsets(*sample(n=8, p=20), max_size=2).deviance
        hat = rp.RidgeSmoother(X * np.arange(X.shape[1]), 1, standardize=False).hat_matrix
        errors = rp.regress(X, y).std_errors
        return rp.vif(X), *(array.tolist() for array in (df, wide, hat, errors))

    expected = answers()
    monkeypatch.setattr(_runtime, "LONG_CALL", 0)
    assert answers() == expected
    lower = np.linalg.cholesky(X.T @ X)
    assert_allclose(inverse_of_lower(lower) @ lower, np.eye(len(lower)), atol=1e-12)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_calls_from_many_threads_equal_calls_in_turn(family):
    X, y = sample(family)
    limits = blas_limits()

    def fit(method):
        return method(X, y, family=family, n_jobs=2).coefs

    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(fit, 3 * METHODS, timeout=HANG))
    for found, expected in zip(together, 3 * list(map(fit, METHODS)), strict=True):
        assert_allclose(found, expected, atol=1e-9)
    assert blas_limits() == limits


def fit_all():
    return np.concatenate([method(*sample(), n_jobs=2).deviance for method in METHODS])


@posix
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_calls_work_after_a_fork_in_the_middle_of_another_threads_call():
    expected, limits = fit_all(), blas_limits()
    inside, release = threading.Event(), threading.Event()

    class Waiting(Huber):
        def loss(self, y, eta):
            inside.set()
            release.wait(HANG)
            return super().loss(y, eta)

    with ThreadPoolExecutor(1) as threads:
        other = threads.submit(rp.lasso_path, *sample(), family=Waiting(), n_jobs=2)
        assert inside.wait(HANG)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            release.set()
            assert_allclose(pool.apply_async(fit_all).get(HANG), expected)
            assert pool.apply_async(blas_limits).get(HANG) == limits
        assert other.result().converged.all()


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("method", PATHS)
def test_the_thread_count_does_not_change_the_models(method, family):
    X, y = sample(family, 150, 14 if method in (*SEARCHES, rp.ista_path) else 400)
    one, three = (method(X, y, family=family, n_jobs=n_jobs) for n_jobs in (1, 3))
    assert_array_equal(one.coefs != 0, three.coefs != 0)
    assert_allclose(one.coefs, three.coefs, atol=1e-5)


@every_method
def test_calls_leave_no_objects_or_threads_behind(method):
    X, y = sample(n=30, p=4)

    def alive(calls):
        for _ in range(calls):
            method(X, y, n_jobs=2).df.sum()
        gc.collect()
        return len(gc.get_objects())

    before, threads = alive(5), threading.active_count()
    assert alive(60) - before < 30
    assert threading.active_count() <= threads


def shared_fit(n_jobs=2):
    """One that is large enough for its threads to share the kernels' loops."""
    X, y = sample("binomial", 1500, 200)
    return rp.lasso_path(X, y, family="binomial", n_lambdas=6, lambda_min_ratio=0.01, n_jobs=n_jobs)


def test_threads_that_share_kernels_serve_many_callers_and_then_end(monkeypatch):
    leaders, recruit = set(), _team.recruit
    monkeypatch.setattr(
        _team, "recruit", lambda *args: leaders.add(threading.get_ident()) or recruit(*args)
    )
    expected, threads = shared_fit(n_jobs=1), set(threading.enumerate())
    with ThreadPoolExecutor(4) as pool:
        for path in pool.map(lambda _: shared_fit(), range(4), timeout=HANG):
            assert_same_path(path, expected)
    assert leaders
    assert set(threading.enumerate()) <= threads


@posix
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_call_works_in_a_child_that_was_forked_inside_another():
    with _runtime.running("outer", 0, n_jobs=2):
        expected = shared_fit()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert_same_path(pool.apply_async(shared_fit).get(HANG), expected)


def test_ctrl_c_while_a_call_ends_leaves_no_thread_or_limit(monkeypatch):
    limits, threads, dismiss = blas_limits(), threading.active_count(), _team.dismiss

    def interrupt():
        monkeypatch.setattr(_team, "dismiss", dismiss)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), _runtime.running("outer", 0, n_jobs=2):
        shared_fit()
        monkeypatch.setattr(_team, "dismiss", interrupt)
    assert (blas_limits(), threading.active_count()) == (limits, threads)


@posix
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_share_kernels_after_a_fork():
    expected = shared_fit()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same_path(pool.apply_async(shared_fit).get(HANG), expected)


class Failing(Huber):
    """Raises at one call of one of its functions."""

    def __init__(self, name, call):
        self.calls, function = itertools.count(1), getattr(self, name)

        def counted(y, eta):
            if next(self.calls) == call:
                raise ZeroDivisionError(name)
            return function(y, eta)

        setattr(self, name, counted)


LARGE_OPTIONS = {rp.l0_path: {"max_size": 3}, rp.stepwise: {"max_size": 3}, regress: {}}
LARGE_OPTIONS |= {rp.best_subsets: {"max_size": 2}, polynomial_path: {}, cross_validate: {}}


@pytest.mark.parametrize("name", ["loss", "gradient", "curvature"])
@every_method
def test_an_error_in_a_family_reaches_the_caller_and_leaves_nothing_behind(method, name):
    X, y = sample(n=10_000, p=12)
    fit = partial(method, X, y, n_jobs=2, **LARGE_OPTIONS.get(method, {"n_lambdas": 4}))
    threads, limits = set(threading.enumerate()), blas_limits()
    counter = Failing(name, 0)
    expected = fit(family=counter)
    with pytest.raises(ZeroDivisionError, match=name):
        fit(family=Failing(name, next(counter.calls) // 2))
    assert set(threading.enumerate()) <= threads
    assert blas_limits() == limits
    assert_allclose(fit(family=Huber()).coefs, expected.coefs, atol=1e-6)


def huge(n, p):
    return np.broadcast_to(np.arange(n, dtype=float)[:, None], (n, p)), np.arange(n) % 2


TOO_LARGE = {
    "lasso grid": lambda: rp.lasso_path(*sample(), n_lambdas=10**12),
    "ridge grid": lambda: rp.ridge_path(*sample(), n_lambdas=10**12),
    "ista grid": lambda: rp.ista_path(*sample(), n_lambdas=10**12),
    "lasso models": lambda: rp.enet_path(*sample(n=5, p=10**5), l1_ratio=0, n_lambdas=10**6),
    "ridge models": lambda: rp.ridge_path(*sample(n=5, p=10**5), n_lambdas=10**6),
    "n_best": lambda: rp.best_subsets(*sample(p=60), n_best=10**12),
    "loo": lambda: rp.cross_validate(
        rp.lasso_path, *sample(n=20_000, p=2), folds="loo", lambdas=np.full(10**6, 9.0)
    ),
    "working set": lambda: rp.lasso_path(*huge(10**6, 10**6), family="binomial"),
    "Gram": lambda: rp.Gram.from_data(*huge(10, 10**6)),
    "vif": lambda: rp.vif(huge(10, 10**6)[0]),
    "correlation": lambda: rp.correlation(huge(10, 10**6)[0]),
    "smoother": lambda: rp.RidgeSmoother(huge(10**6, 10**6)[0], 1),
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_a_request_that_cannot_fit_is_refused_with_its_size(name):
    with pytest.raises(MemoryError, match=r"needs [\d,.]+ GB"):
        TOO_LARGE[name]()


@every_method
def test_global_state_is_untouched(method):
    def state():
        generator = np.random.get_state()  # noqa: NPY002
        numbers = random.getstate(), generator[1].tolist(), generator[2]
        return numbers, list(warnings.filters), np.geterr(), blas_limits()

    X, y = sample("binomial")
    with threadpool_limits(3):
        before = state()
        method(X, y, family="binomial", n_jobs=2)
        assert state() == before


def own_method(X, y, **options):
    return rp.lasso_path(X, y, **options)


UNPENALISED = {"family": "binomial", "lambdas": [0.1, 0]}
WARNS = {
    "lasso": lambda X, y: rp.lasso_path(X, y, **UNPENALISED),
    "relaxed": lambda X, y: rp.enet_path(X, y, relax=1, **UNPENALISED),
    "ridge": lambda X, y: rp.ridge_path(X, y, **UNPENALISED),
    "l0": lambda X, y: rp.l0_path(X, y, family="binomial"),
    "subsets": lambda X, y: rp.best_subsets(X, y, family="binomial"),
    "stepwise": lambda X, y: rp.stepwise(X, y, family="binomial"),
    "polynomial": lambda X, y: rp.polynomial_path(X[:, 0], y, family="binomial", max_degree=2),
    "regress": lambda X, y: rp.regress(X, y, family="binomial"),
    "refit": lambda X, y: rp.lasso_path(X, y, family="binomial", lambdas=0.1)[0].refit(X, y),
    "folds": lambda X, y: rp.cross_validate(rp.lasso_path, X, y, n_jobs=2, **UNPENALISED),
    "own method": lambda X, y: rp.cross_validate(own_method, X, y, **UNPENALISED),
}


@pytest.mark.parametrize("name", WARNS)
def test_one_warning_points_at_the_callers_line(name):
    X, _ = sample(p=3)
    with pytest.warns(rp.ConvergenceWarning) as caught:
        WARNS[name](X, X[:, 0] > 0)
    assert [(w.filename, w.lineno) for w in caught] == [
        (__file__, WARNS[name].__code__.co_firstlineno)
    ]


@pytest.mark.parametrize("method", PATHS)
def test_a_bar_shows_when_asked_for_or_on_a_terminal(method, capsys, monkeypatch):
    X, y = sample("binomial")
    monkeypatch.setattr(_runtime, "PATIENCE", -1)

    def shown(progress):
        method(X, y, family="binomial", progress=progress)
        printed = capsys.readouterr()
        assert not printed.out
        return printed.err

    assert not shown(None)
    assert method.__name__ in shown(True)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert method.__name__ in shown(None)
    assert not shown(False)


def test_the_bar_of_best_subsets_shows_the_gap(capsys):
    with pytest.warns(rp.ConvergenceWarning):
        rp.best_subsets(*sample(n=200, p=150), max_size=60, time_limit=0.5, progress=True)
    assert "gap" in capsys.readouterr().err
