"""What surrounds one public call: threads, BLAS limits, progress, warnings and interruption."""

from __future__ import annotations

import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from regpath import _team
from regpath._blas_limit import BlasLimit
from regpath._options import whole_number

T = TypeVar("T")
R = TypeVar("R")

SMALL = 50_000  # entries of X below which even BLAS stays on one thread
THREADED = 2_000_000  # entries of X from which threads repay their start
HELPED = 40_000  # entries that a compiled loop must read for each thread that shares it
LONG_CALL = 3e9  # arithmetic steps that one call into a library may take before Ctrl-C is heard
PATIENCE = 2.0  # seconds before a progress bar appears
OURS = ("regpath", "contextlib")  # the packages between a caller and its warning


class ConvergenceWarning(UserWarning):
    """A model missed its certificate, has no finite solution, or is not proven best."""


class Cancelled(BaseException):
    """Unwinds a worker thread once its call has failed or been interrupted."""


class Local(threading.local):
    run: Run | None = None
    nested = False  # inside another call's work, which owns the bar and the warning
    worker = False
    held: list[str] | None = None  # warnings that a later call will raise


_local = Local()
_blas = BlasLimit()


def forget_calls() -> None:
    """A forked child has none of the threads of its parent's calls."""
    vars(_local).clear()
    _team.dismiss()
    _blas.reset()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=forget_calls)


class Run:
    """The state of the outermost public call in a thread."""

    def __init__(self, label: str, threads: int, progress: bool | None) -> None:
        self.label, self.threads, self.progress = label, threads, progress
        self.started = time.monotonic()
        self.cancelled = False
        self.notes: list[str] = []
        self.pool: Any = None
        self.bar: Any = None

    def workers(self) -> Any:
        if self.pool is None:
            from concurrent.futures import ThreadPoolExecutor

            self.pool = ThreadPoolExecutor(self.threads, initializer=join, initargs=(self,))
        return self.pool

    def show(self, done: float, total: float, note: str) -> None:
        if self.bar is None:
            if not self.progress and not (
                self.progress is None
                and time.monotonic() - self.started > PATIENCE
                and ("ipykernel" in sys.modules or sys.stderr and sys.stderr.isatty())
            ):
                return
            from tqdm.auto import tqdm

            self.bar = tqdm(desc=self.label, total=total, initial=done, postfix=note, leave=False)
        self.bar.total = total
        self.bar.set_postfix_str(note, refresh=False)
        self.bar.update(done - self.bar.n)

    def close(self) -> None:
        """Safe to repeat, should Ctrl-C cut it short."""
        _local.run, self.cancelled = None, True
        _team.dismiss()
        _blas.release(self)
        if self.pool is not None:
            self.pool.shutdown(cancel_futures=True)
        if self.bar is not None:
            self.bar.close()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def running(
    label: str,
    work: float,
    n_jobs: int | None = None,
    progress: bool | None = None,
    *,
    threaded_blas: bool = False,
    notes: Iterable[str] = (),
) -> Iterator[None]:
    """Surround a public call whose `work` is about that many entries of X.

    The threads go to `parallel`, or with `threaded_blas` to a few large BLAS calls.
    """
    if n_jobs is None:
        threads = usable_cores() if work >= THREADED else 1
    else:
        threads = usable_cores() if n_jobs == -1 else whole_number(n_jobs, "n_jobs", 1)
    if _local.run is not None:
        before, _local.nested = _local.nested, True
        try:
            yield
        finally:
            _local.nested = before
        return

    run = Run(label, 1 if threaded_blas else threads, progress)
    run.notes += notes
    try:
        _local.run = run
        if work >= SMALL or threads > 1:
            _blas.acquire(run, threads if threaded_blas else 1)
        yield
    finally:
        try:
            run.close()
        except KeyboardInterrupt:
            run.close()
            raise
    if _local.held is not None:
        _local.held += run.notes
    elif run.notes:
        warnings.warn(" ".join(dict.fromkeys(run.notes)), ConvergenceWarning, callers_level())


@contextmanager
def one_warning() -> Iterator[list[str]]:
    """Hold back the warnings of the calls inside, as `notes` for a call that follows."""
    before, _local.held = _local.held, []
    try:
        yield _local.held
    finally:
        _local.held = before


def callers_level() -> int:
    """The `stacklevel` of the nearest line outside this package."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").split(".")[0] in OURS:
        level, frame = level + 1, frame.f_back
    return level


def thread_count() -> int:
    """The threads that `parallel` would use here."""
    return 1 if _local.run is None or _local.worker else _local.run.threads


def parallel(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Map over the call's threads, in order."""
    run, items = _local.run, list(items)
    if run is None or thread_count() == 1 or len(items) < 2:
        return map(function, items)
    _team.dismiss()
    return run.workers().map(function, items)


def recruit(entries: float) -> None:
    """Lend the call's threads to compiled loops over about that many entries, until `parallel`."""
    run, size = _local.run, min(thread_count(), int(entries // HELPED))
    if run is not None and size > 1:
        _team.recruit(size, run.workers().submit)


def join(run: Run) -> None:
    _local.run, _local.nested, _local.worker = run, True, True


def checkpoint() -> None:
    """Kernels call this now and then. Running any Python at all delivers a pending Ctrl-C."""
    if _local.run is not None and _local.run.cancelled:
        raise Cancelled


def interruptible(work: float, function: Callable[..., R], *args: Any, **options: Any) -> R:
    """Call a function that releases the GIL but is deaf to Ctrl-C, as NumPy's linear algebra is.

    A long one runs in a thread of its own. If interrupted, it ends there and its answer is dropped.
    """
    if work < LONG_CALL:
        return function(*args, **options)
    from concurrent.futures import ThreadPoolExecutor, wait

    pool = ThreadPoolExecutor(1)
    future = pool.submit(function, *args, **options)
    pool.shutdown(wait=False)
    while not wait([future], 0.05).done:
        checkpoint()
    return future.result()


def report(done: float, total: float, note: str = "") -> None:
    """Move the progress bar, if this is the outermost call."""
    if _local.run is not None and not _local.nested:
        _local.run.show(done, total, note)


def warn(message: str) -> None:
    """Add to the one `ConvergenceWarning` that the call raises as it ends."""
    assert _local.run is not None
    if len(_local.run.notes) < 3:
        _local.run.notes.append(message)
