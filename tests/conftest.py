"""Helpers that tests share, as in ``from tests.conftest import certified``.

They name families and their parameters as `tests.oracle` does.
"""

from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regpath as rp
from regpath import _simd
from regpath.data import dense, rounded
from regpath.solvers import screening
from regpath.solvers.exact import Search
from tests import oracle

FAMILIES = (
    "gaussian",
    "binomial",
    "poisson",
    "multinomial",
    "cox",
    "gamma",
    "tweedie",
    "negative_binomial",
)
PARAMETERS = ("ties", "start", "strata", "power", "theta")
CONVENTIONS = (
    "family",
    "l1_ratio",
    "weights",
    "offset",
    "penalty_factor",
    "bounds",
    "intercept",
    "standardize",
    "columns",
    "tol",
)

every_family = pytest.mark.parametrize("family", FAMILIES)


class Huber(rp.Family):
    def loss(self, y, eta):
        size = np.abs(y - eta)
        return np.where(size <= 1, size**2 / 2, size - 0.5)

    def gradient(self, y, eta):
        return np.clip(eta - y, -1, 1)

    def curvature(self, y, eta):
        return (np.abs(y - eta) <= 1).astype(float)


def sample(family="gaussian", n=80, p=8, **options):
    """A seeded X and y whose columns have unequal means and spreads, unless they are sparse."""
    X, y, _ = rp.simulate(n, p, family=family, **{"n_true": min(p, 4), "n_classes": 3} | options)
    if options.get("density") is None:
        X = X * (1 + np.arange(p) % 3) + np.arange(p) % 4 / 2
    return X, y


def call(method, X, y=None, *, family="gaussian", **options):
    """Call a method with the oracle's arguments."""
    given = {name: options.pop(name) for name in PARAMETERS if name in options}
    if family == "cox":
        family = rp.Cox(given.pop("ties", "efron"))
        y = rp.Survival(y[:, 0], y[:, 1], **given) if given else y
    elif family == "tweedie":
        family = rp.Tweedie(given.get("power", 1.5))
    elif family == "negative_binomial":
        family = rp.NegativeBinomial(given.get("theta", 2))
    return method(X, y, family=family, **options)


def recomputed_kkt(path, X, y, **options):
    """The oracle's certificates of a path that was fitted with these options."""
    kept = {name: options[name] for name in (*CONVENTIONS, *PARAMETERS) if name in options}
    if isinstance(kept.get("family"), rp.Family):
        kept["family"] = kept["family"].gradient
    elif kept.get("family") == "negative_binomial":
        kept.setdefault("theta", 2)
    return oracle.kkt(X, y, path.coefs, path.intercepts, path.lambdas, **kept)


def certified(X, y, **options):
    """The lasso path or, given an `l1_ratio`, the elastic net's, once the oracle has passed it."""
    path = call(rp.enet_path if "l1_ratio" in options else rp.lasso_path, X, y, **options)
    assert path.converged.all()
    assert recomputed_kkt(path, X, y, **options).max() <= options.get("tol", 1e-6)
    return path


def assert_same_path(path, expected, tol=1e-5):
    """The grids agree, and the coefficients do to `tol` of the largest."""
    assert_allclose(path.lambdas, expected.lambdas, rtol=1e-9)
    size = tol * np.abs(expected.coefs).max()
    assert_allclose(path.coefs, expected.coefs, rtol=0, atol=size)
    assert_allclose(path.intercepts, expected.intercepts, rtol=tol, atol=10 * size)


@pytest.fixture(params=_simd.LEVELS)
def instruction_set(request, monkeypatch):
    """Run a test with each instruction set that this processor has."""
    monkeypatch.setattr(dense, "scan", _simd.vectorised("_scan", request.param))
    monkeypatch.setattr(rounded, "rounding", _simd.vectorised("_rounding", request.param))
    monkeypatch.setattr(screening, "kernel", _simd.vectorised("_screen", request.param))
    _simd.use(request.param)
    yield request.param
    _simd.use(_simd.WIDEST)


def from_runners_up(path, suggest=Search.suggest):
    """Start a search from a path's last model of each size, where a bound errs most easily."""
    supports = {fit.size: fit.support for fit in path}.values()
    return mock.patch.object(Search, "suggest", lambda search, _: suggest(search, supports))
