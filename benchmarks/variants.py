"""Each function on other kinds of input, options and sizes, against its own plain array call."""

import warnings
from functools import partial

import numpy as np
from scipy import sparse

from .data import simulate
from .probes import _regpath
from .timing import repeat, show_time, timed

# name: the usual rows and columns, and options
CALLS = {
    "lasso_path": (500, 2000, {"max_size": 300}),
    "enet_path": (4000, 100, {}),
    "ridge_path": (2000, 100, {}),
    "ista_path": (500, 500, {"n_lambdas": 10, "lambda_min_ratio": 0.1}),
    "l0_path": (500, 1000, {"max_size": 15}),
    "best_subsets": (2000, 20, {}),
    "stepwise": (2000, 30, {}),
    "regress": (5000, 50, {}),
    "polynomial_path": (5000, 1, {"max_degree": 4}),
    "cross_validate": (1000, 100, {}),
}
FAMILIES = ("gaussian", "binomial", "poisson", "gamma", "cox")


def _call(name, family, X, y, **options):
    rp = _regpath()
    method = (
        partial(rp.cross_validate, rp.lasso_path) if name == "cross_validate" else getattr(rp, name)
    )
    call = partial(method, X, y, family=family, n_jobs=1, **CALLS[name][2], **options)
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # a fit that is not certified is a failure
        seconds, result = timed(call)
        return repeat(lambda: timed(call)[0], seconds, share=0.15), getattr(result, "path", result)


def _variants(name, family, X, y):
    """Each is the same problem, unless it has options."""
    import pandas as pd

    rng, (n, p) = np.random.default_rng(1), X.shape
    yield "C order", np.ascontiguousarray(X), y, {}
    yield "float32", X.astype(np.float32), y, {}
    yield "int16", X.astype(np.int16), y, {}
    yield "sparse", sparse.csc_array(X), y, {}
    yield "frame", pd.DataFrame(X), y, {}
    yield "weights", X, y, {"weights": rng.uniform(0.5, 2, n)}
    if family == "gaussian" and name not in ("polynomial_path", "cross_validate"):
        yield "Gram", _regpath().Gram.from_data(X, y), None, {}
    if name in ("lasso_path", "enet_path", "ridge_path"):
        yield "factors", X, y, {"penalty_factor": np.append(0, rng.uniform(0.5, 2, p - 1))}
    if name in ("lasso_path", "enet_path"):
        yield "bounds", X, y, {"bounds": (-0.05, 0.2)}


def _data(n, p, family):
    """Whole numbers, of which four in five are 0, so that every kind of input holds them."""
    X, y, _ = simulate(n, p, family=family, n_true=min(p, 8), snr=1.0, seed=7)
    return np.asfortranarray(np.round(4 * X) * (np.abs(X) > 1.3)), y


def worst_input(_, __, name):
    """The slowest kind of input or option over any family."""
    ratios = {}
    for family in FAMILIES:
        X, y = _data(*CALLS[name][:2], family)
        plain, expected = _call(name, family, X, y)
        for label, *data, options in _variants(name, family, X, y):
            seconds, result = _call(name, family, *data, **options)
            if not options:
                np.testing.assert_allclose(result.deviance, expected.deviance, rtol=1e-3)
            ratios[f"{family} {label}, {show_time(seconds)}"] = seconds / plain
    worst = sorted(ratios, key=ratios.get, reverse=True)[:3]
    return ratios[worst[0]], "; ".join(f"{key} ({ratios[key]:.1f}x)" for key in worst)


def worst_growth(_, __, name):
    """Ten times the rows, for the family that it slows most, and the time of a tiny call."""
    n, p, _ = CALLS[name]
    ratios = {}
    for family in FAMILIES:
        usual, large = (_call(name, family, *_data(rows, p, family))[0] for rows in (n, 10 * n))
        ratios[f"{family}: {show_time(large)} over {show_time(usual)}"] = large / usual
    tiny = _call(name, "gaussian", *_data(100, min(p, 5), "gaussian"))[0]
    worst = max(ratios, key=ratios.get)
    return ratios[worst], f"{worst}; 100 x {min(p, 5)} takes {show_time(tiny)}"
