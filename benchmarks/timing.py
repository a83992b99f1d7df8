"""Best-of-several timing, by one rule for regpath and for the peers."""

import contextlib
import signal
from time import perf_counter

BUDGET = 1.0  # seconds after which a call is not repeated: steadier times against a longer suite
MOST_RUNS = 200


def timed(call):
    start = perf_counter()
    result = call()
    return perf_counter() - start, result


def repeat(run, first, share=1.0):
    """Return the least of `first` and further ``run()`` times: at least three, if they are fast."""
    times = [first]
    while len(times) < MOST_RUNS and sum(times) < share * BUDGET * (1.5 if len(times) < 3 else 0.3):
        times.append(run())
    return min(times)


def best_time(call):
    first, result = timed(call)
    return repeat(lambda: timed(call)[0], first), result


def best_in_turn(*calls):
    """Return each call's least time. They alternate, so all meet the same state of the machine."""
    rounds = []
    while len(rounds) < 3 or len(rounds) < MOST_RUNS and sum(map(sum, rounds)) < 3 * BUDGET:
        rounds.append([timed(call)[0] for call in calls])
    return [min(times) for times in zip(*rounds, strict=True)]


@contextlib.contextmanager
def alarms(handler, first, interval):
    """Call `handler` after `first` seconds and then at each `interval`, as a signal's."""
    before = signal.signal(signal.SIGALRM, lambda *_: handler())
    signal.setitimer(signal.ITIMER_REAL, first, interval)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def show_time(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1e3 * seconds:.3g} ms"
