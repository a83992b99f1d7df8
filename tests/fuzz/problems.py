"""Random problems: families, shapes, kinds of input, and ill-conditioned or degenerate data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special

import regpath as rp
from tests.conftest import FAMILIES, Huber, call

# rows and columns, from and to; how often
SHAPES = {
    "tiny": ((2, 12), (1, 12), 0.2),
    "small": ((15, 120), (1, 30), 0.45),
    "square": ((30, 70), (30, 70), 0.1),
    "tall": ((500, 1500), (5, 70), 0.07),
    "wide": ((10, 60), (170, 400), 0.08),
    "screened": ((40, 100), (800, 1500), 0.07),
    "large": ((250, 400), (300, 700), 0.03),
}
COMMON = tuple(SHAPES)
SHAPES |= {  # too slow to draw unasked
    "rare": ((600, 1200), (900, 2000), 0.5),  # sparse, for conjugate gradients and their factor
    "shared": ((150, 300), (600, 900), 0.5),  # enough work for two threads
}
KINDS = ("C", "F", "strided", "float32", "csc", "csr", "coo", "frame", "gram")
FLAWS = ("duplicate", "dependent", "near", "constant", "units", "shifted", "binary", "outlier")


@dataclass
class Case:
    """Float64 data and the oracle's `options`; a method gets them as the `kind` of input."""

    X: np.ndarray
    y: np.ndarray
    options: dict
    kind: str
    flaws: list

    def fit(self, method, **options):
        X, y, options = self.X, self.y, self.options | options
        if self.kind == "gram":
            target = y - options.pop("offset", 0)
            X, y = rp.Gram.from_data(X, target, options.pop("weights", None)), None
        elif self.kind in ("csc", "csr", "coo"):
            X = sparse.coo_array(X).asformat(self.kind)
        elif self.kind == "frame":
            X = pd.DataFrame(X)
        elif self.kind == "strided":
            X = X.repeat(2, axis=1)[:, ::2]
        else:
            X = X.astype(np.float32) if self.kind == "float32" else X.copy(self.kind)
        return call(method, X, y, **options)

    def __str__(self):
        return f"{self.X.shape} {self.kind} {self.flaws} {brief(self.options)}"


def brief(options):
    return " ".join(f"{k}={v}" if np.isscalar(v) else k for k, v in options.items())


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def draw(rng, families=(*FAMILIES, "gaussian", "gaussian", "huber"), shapes=COMMON):
    """A problem with the options that every method takes."""
    shares = np.array([SHAPES[name][2] for name in shapes])
    shape = rng.choice(shapes, p=shares / shares.sum())
    rows, columns, _ = SHAPES[shape]
    n, p, family = rng.integers(*rows), rng.integers(*columns), pick(rng, *families)
    kind = pick(rng, *(KINDS if family == "gaussian" else KINDS[:-1]))
    correlation = pick(rng, 0, 0, 0.5, 0.9, 0.999)
    X = rng.normal(size=(n, p)) * np.sqrt(1 - correlation)
    X += rng.normal(size=(n, 1)) * np.sqrt(correlation)
    if shape == "rare":
        kind, X = "csc", X * (rng.random((n, p)) < rng.lognormal(1, 1, p) / n)
    elif kind in ("csc", "csr", "coo"):
        X *= rng.random((n, p)) < pick(rng, 0.03, 0.2, 0.6, 1)
    width = rng.integers(2, 5) if family == "multinomial" else 1
    signal = X[:, :5] @ rng.normal(size=(min(p, 5), width)) * pick(rng, 0, 0.3, 0.3, 1, 3)
    y, options = response(rng, family, signal)
    flaws = [flaw for flaw in FLAWS if rng.random() < 0.1]
    for flaw in flaws:
        spoil(rng, X, flaw)
    if kind == "float32":
        X = X.astype(np.float32).astype(float)

    if rng.random() < 0.35:
        spread = pick(rng, rng.random(n), rng.integers(0, 4, n), rng.lognormal(0, 2, n))
        options["weights"] = spread * pick(rng, 1.0, 1.0, 1e-6, 1e6)
    if rng.random() < 0.25:
        size = (n, len(np.unique(y))) if family == "multinomial" else n
        options["offset"] = rng.normal(size=size) * pick(rng, 0.1, 1)
    for name in ("intercept", "standardize"):
        if rng.random() < 0.2:
            options[name] = False
    if rng.random() < 0.15:
        options["columns"] = np.unique(rng.integers(p, size=p))
    return Case(X, y, options, kind, flaws)


def spoil(rng, X, flaw):
    n, p = X.shape
    for j, a, b in rng.integers(p, size=(pick(rng, 1, 2, p // 3 + 1), 3)):
        if flaw == "duplicate":
            X[:, j] = X[:, a] * pick(rng, 1, 1, -2)
        elif flaw == "dependent":
            X[:, j] = X[:, a] + X[:, b]
        elif flaw == "near":
            X[:, j] = X[:, a] + rng.normal(size=n) * pick(rng, 1e-3, 1e-5)
        elif flaw == "constant":
            X[:, j] = pick(rng, 0, 1, 0.1)
        elif flaw == "units":
            X[:, j] *= pick(rng, 1e-6, 1e-3, 1e3, 1e6)
        elif flaw == "shifted":
            X[:, j] += X[:, j].std() * pick(rng, 10, 1e3, 1e6)
        elif flaw == "binary":
            X[:, j] = X[:, j] > np.quantile(X[:, j], pick(rng, 0.5, 0.95))
        else:
            X[rng.integers(n), j] *= 100


def response(rng, family, signal):
    """A response, and the options that name its family."""
    n, eta, options = len(signal), signal[:, 0], {"family": family}
    mean = np.exp(np.clip(eta, -5, 5)) * pick(rng, 0.2, 1, 1, 20, 1e5)
    if family == "gaussian":
        y = eta + rng.normal(size=n) * pick(rng, 0, 0.01, 1, 1)
        y = (y + pick(rng, 0, 0, 5, 1e4)) * pick(rng, 1, 1, 1e-8, 1e8)
    elif family == "huber":
        y, options["family"] = eta + rng.standard_t(2, n), Huber()
    elif family == "binomial":
        trials = pick(rng, 1, 1, 1, 5)
        y = rng.binomial(trials, special.expit(eta + pick(rng, 0, 0, -3))) / trials
    elif family == "multinomial":
        y = (signal + rng.gumbel(size=signal.shape)).argmax(axis=1)
    elif family == "gamma":
        y = rng.gamma(2, mean / 2)
    elif family == "tweedie":
        y = rng.gamma(2, mean) * (rng.random(n) < 0.7)
        options["power"] = pick(rng, 1.1, 1.5, 1.9)
    elif family == "cox":
        time = rng.exponential(np.exp(-np.clip(eta, -20, 20)))
        if rng.random() < 0.5:
            time = np.ceil(time.argsort().argsort() / pick(rng, 2, 10) + 0.5)
        y = np.column_stack([time, rng.random(n) < pick(rng, 0.2, 0.7, 1)])
        options["ties"] = pick(rng, "efron", "breslow")
        if rng.random() < 0.3:
            options["strata"] = rng.integers(3, size=n)
        if rng.random() < 0.3:
            options["start"] = time * rng.random(n) * (rng.random(n) < 0.5)
    else:
        y = rng.poisson(mean).astype(float)
        if family == "negative_binomial":
            options["theta"] = pick(rng, 0.3, 2, 100)
    return y, options
