"""Seeded regression problems that examples, tests and benchmarks share."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from regpath._options import number, one_of, whole_number
from regpath._types import Floats

FAMILIES = (
    "gaussian",
    "binomial",
    "multinomial",
    "cox",
    "poisson",
    "gamma",
    "tweedie",
    "negative_binomial",
)
LOGISTIC_VARIANCE = np.pi**2 / 3
GUMBEL_VARIANCE = np.pi**2 / 6


class Simulation(NamedTuple):
    """A simulated problem and the coefficients that generated it.

    Attributes
    ----------
    X : ndarray or sparse array of shape (n, p)
        The columns: Fortran-ordered if dense, CSC if sparse.
    y : ndarray of shape (n,)
        The response. For ``"cox"`` it has two columns, time and event.
    coef : ndarray of shape (p,)
        The true coefficients, in the units of `X`; (p, n_classes) for ``"multinomial"``.
    """

    X: Any
    y: NDArray[Any]
    coef: Floats


def simulate(
    n: int,
    p: int,
    *,
    family: str = "gaussian",
    correlation: float = 0.5,
    structure: str = "ar",
    n_true: int | None = None,
    signs: str = "alternating",
    snr: float = 3.0,
    density: float | None = None,
    n_classes: int = 4,
    seed: int = 0,
) -> Simulation:
    """Simulate a regression problem with a few true columns, spread evenly.

    Parameters
    ----------
    n, p : int
        The numbers of rows and columns.
    family : str, default "gaussian"
        ``"gaussian"``, ``"binomial"``, ``"multinomial"``, ``"poisson"``, ``"gamma"`` (shape 2),
        ``"tweedie"`` (power 1.5), ``"negative_binomial"`` (theta 2) or ``"cox"`` (about 30%
        censored).
    correlation : float, default 0.5
        Between columns i and j it is ``correlation ** abs(i - j)`` for ``structure="ar"``, and
        ``correlation`` for ``"equal"``. Dense columns are then standardised exactly.
    structure : {"ar", "equal"}, default "ar"
        See `correlation`.
    n_true : int, optional
        The number of columns with non-zero coefficients, by default ``min(20, p)``.
    signs : {"alternating", "positive"}, default "alternating"
        The signs of the true coefficients, which are equally large on standardised columns.
    snr : float, default 3.0
        The variance of the linear predictor over that of the noise. Gaussian coefficients are
        ±1 and the noise is scaled. Other families scale the coefficients instead, against the
        noise of their latent variable (binomial, multinomial, Cox), or to a variance of
        ``snr / (1 + snr)`` under a log link.
    density : float, optional
        Makes `X` sparse word counts with about this share of non-zeros: the first columns are
        common and the rest ever rarer. Columns are then independent, and the true ones lie
        among the commonest.
    n_classes : int, default 4
        The number of multinomial classes. Each true column belongs to one of them.
    seed : int, default 0
        The same arguments and seed give the same problem.

    Returns
    -------
    Simulation
        The named tuple ``(X, y, coef)``.

    Examples
    --------
    >>> from regpath import simulate
    >>> X, y, coef = simulate(100, 5, n_true=3)
    >>> coef.tolist()
    [1.0, 0.0, -1.0, 0.0, 1.0]
    """
    whole_number(n, "n", 2)
    whole_number(p, "p", 1)
    whole_number(n_classes, "n_classes", 2)
    n_true = min(20, p) if n_true is None else n_true
    whole_number(n_true, "n_true", 0)
    one_of(family, "family", FAMILIES)
    one_of(structure, "structure", ("ar", "equal"))
    one_of(signs, "signs", ("alternating", "positive"))
    if n_true > p:
        raise ValueError(f"n_true must be at most p = {p}, got {n_true}.")
    if not (-1 < correlation < 1 and (structure == "ar" or correlation >= 0)):
        interval = "(-1, 1)" if structure == "ar" else "[0, 1)"
        raise ValueError(f"correlation must be in {interval} for {structure!r}, got {correlation}.")
    number(snr, "snr", strict=True)
    if density is not None and not 0 < density <= 1:
        raise ValueError(f"density must be in (0, 1], got {density}.")

    rng = np.random.default_rng(seed)
    if density is None:
        X, span = correlated_columns(rng, n, p, correlation, structure), p
    else:
        X, span = word_counts(rng, n, p, density), min(p, 10 * n_true)
    true = np.linspace(0, span - 1, n_true).round().astype(np.intp)
    columns = sparse.csc_array(X[:, true]).toarray() if density else X[:, true]
    scales = columns.std(axis=0)
    order = np.arange(n_true)
    values = (-1.0) ** order if signs == "alternating" else np.ones(n_true)
    if density is not None:
        values /= np.where(scales > 0, scales, 1.0)
    if family == "multinomial":
        values = values[:, None] * np.eye(n_classes)[order % n_classes]

    eta = (columns - columns.mean(axis=0)) @ values
    spread = float(eta.std()) or 1.0
    gain = 1.0 if family == "gaussian" else signal_spread(family, snr) / spread
    coef = np.zeros((p, *values.shape[1:]))
    coef[true] = gain * values
    return Simulation(X, draw_response(rng, family, gain * eta, spread / np.sqrt(snr)), coef)


def correlated_columns(
    rng: np.random.Generator, n: int, p: int, correlation: float, structure: str
) -> Floats:
    columns = rng.standard_normal((p, n))
    if structure == "equal":
        columns += np.sqrt(correlation / (1 - correlation)) * rng.standard_normal(n)
    elif correlation:
        columns[1:] *= np.sqrt(1 - correlation**2)
        for j in range(1, p):
            columns[j] += correlation * columns[j - 1]
    columns -= columns.mean(axis=1, keepdims=True)
    columns /= np.sqrt(np.einsum("ji,ji->j", columns, columns) / n)[:, None]
    return columns.T


def word_counts(rng: np.random.Generator, n: int, p: int, density: float) -> Any:
    """Draw counts whose columns' frequencies follow the Zipf-Mandelbrot law."""
    frequency = 1 / (np.arange(p) + 10.0)
    # No column can have more than n rows, so the surplus of full ones goes to the rest.
    rest = np.cumsum(frequency[::-1])[::-1]
    level = np.max((density * p - np.arange(p)) / rest)
    counts = rng.binomial(n, np.minimum(1.0, level * frequency))
    rows = np.concatenate([np.sort(rng.choice(n, count, replace=False)) for count in counts])
    starts = np.concatenate([[0], np.cumsum(counts)])
    index = np.int32 if max(rows.size, n, p) < 2**31 else np.int64
    values = rng.geometric(0.7, rows.size).astype(np.float64)
    return sparse.csc_array((values, rows.astype(index), starts.astype(index)), shape=(n, p))


def signal_spread(family: str, snr: float) -> float:
    """Return the standard deviation of a non-gaussian linear predictor."""
    if family == "binomial":
        return float(np.sqrt(snr * LOGISTIC_VARIANCE))
    if family in ("multinomial", "cox"):
        return float(np.sqrt(snr * GUMBEL_VARIANCE))
    # Under a log link, a stronger signal would let a few rows hold nearly all of the response.
    return float(np.sqrt(snr / (1 + snr)))


def draw_response(rng: np.random.Generator, family: str, eta: Floats, noise: float) -> NDArray[Any]:
    n = len(eta)
    if family == "gaussian":
        return eta + noise * rng.standard_normal(n)
    if family == "binomial":
        return (eta + rng.logistic(size=n) > 0).astype(np.float64)
    if family == "multinomial":
        return np.argmax(eta + rng.gumbel(size=eta.shape), axis=1)
    if family == "cox":
        death = rng.exponential(np.exp(-eta))
        censoring = rng.exponential(5.0, n)
        return np.column_stack([np.minimum(death, censoring), death <= censoring])
    # Rare words give outlying rows, whose means would otherwise overflow the samplers.
    mean = np.exp(np.minimum(eta, 20.0))
    if family == "poisson":
        return rng.poisson(mean).astype(np.float64)
    if family == "gamma":
        return rng.gamma(2.0, mean / 2)
    if family == "tweedie":
        return rng.gamma(rng.poisson(2 * np.sqrt(mean)), np.sqrt(mean) / 2)
    return rng.negative_binomial(2.0, 2 / (2 + mean)).astype(np.float64)
