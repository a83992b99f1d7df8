"""Losses and optimality conditions, recomputed with no code from regpath.

A family is a name or a callable ``gradient(y, eta)``, the derivative of each row's loss. Its
parameters are keywords: ``power`` (tweedie), ``theta`` (negative_binomial), and ``ties``,
``start`` and ``strata`` (cox, whose y has the columns time and event).
"""

import numpy as np
from scipy import sparse, special

EPS = np.finfo(np.float64).eps
ROUNDING = 4 * EPS  # the error of a sum of rounded products, relative to their sizes
BLOCK = 2**22  # numbers of X that are centred at a time


def loss(y, eta, *, family="gaussian", weights=None, **parameters):
    """Return the sum of w * loss: half the deviance, or Cox's negative log partial likelihood."""
    y, w = _response(y, family), _weights(weights, len(eta))
    if family == "cox":
        return _cox(y, eta, w, **parameters)[0]
    return float(w[w > 0] @ _half_deviance(y[w > 0], eta[w > 0], family, **parameters))


def deviance(y, eta, **options):
    """Return the deviance: the RSS for gaussian, and -2 log partial likelihood for Cox."""
    return 2 * loss(y, eta, **options)


def gradient(y, eta, *, family="gaussian", weights=None, **parameters):
    """Return the derivative of `loss` in eta."""
    return _derivatives(_response(y, family), eta, _weights(weights, len(eta)), family, parameters)[
        0
    ]


def moments(X, weights=None):
    """Return the columns' weighted means (in extended precision) and standard deviations."""
    w = _weights(weights, X.shape[0])
    X, w = _positive_rows(_matrix(X), w), w[w > 0] / w.sum()
    if sparse.issparse(X):
        counts = np.diff(X.indptr)
        owner = np.repeat(np.arange(X.shape[1]), counts)
        means = X.T @ w
        stored = np.bincount(owner, w[X.indices] * (X.data - means[owner]) ** 2, X.shape[1])
        absent = np.maximum(1 - np.bincount(owner, w[X.indices], X.shape[1]), 0)
        spreads = np.sqrt(stored + absent * means**2)
        means, full = means.astype(np.longdouble), counts == X.shape[0]
        if full.any():
            means[full], spreads[full] = moments(X[:, full].toarray(), w)
        return means, spreads
    means, spreads = np.empty(X.shape[1], np.longdouble), np.empty(X.shape[1])
    for block in _blocks(X):
        shifted = X[:, block] - X[0, block]
        shift = w @ shifted
        means[block] = X[0, block].astype(np.longdouble) + shift
        spreads[block] = np.sqrt(w @ (shifted - shift) ** 2)
    return means, spreads


def kkt(
    X,
    y,
    coefs,
    intercepts,
    lambdas,
    *,
    family="gaussian",
    l1_ratio=1,
    weights=None,
    offset=None,
    penalty_factor=None,
    bounds=None,
    intercept=True,
    standardize=True,
    columns=None,
    y_scale=None,
    tol=1e-6,
    **parameters,
):
    """Return each model's largest violation of optimality, relative to its penalty.

    `coefs` is (m, p), or (m, p, K) for multinomial, in the units of X, as is ``bounds =
    (lower, upper)``. `y_scale` overrides the s that divides the quadratic penalty: pure ridge
    is ``l1_ratio=0, y_scale=1``. A model that breaks a constraint scores infinity.
    """
    (n, p), lambdas = X.shape, np.atleast_1d(np.asarray(lambdas, float))
    m, y, w = len(lambdas), _response(y, family), _weights(weights, n)
    coefs = np.asarray(coefs, float).reshape(m, p, -1)
    intercepts = np.asarray(intercepts, float).reshape(m, -1)
    offset = np.zeros((n, 1)) if offset is None else np.asarray(offset, float).reshape(n, -1)
    keep = w > 0
    parameters = {k: np.asarray(v)[keep] if np.ndim(v) else v for k, v in parameters.items()}
    X, y, offset, w = _positive_rows(_matrix(X), w), y[keep], offset[keep], w[keep] / w.sum()

    centred = intercept or family == "cox"
    means, spreads = moments(X, w)
    centres = means if centred else np.zeros(p)
    scales = np.where((spreads > 0) & standardize, spreads, 1.0)[:, None]
    sizes = np.hypot(spreads, (means - centres).astype(float))[:, None] / scales
    factors = np.broadcast_to(1.0 if penalty_factor is None else penalty_factor, p)[:, None]
    free = (sizes > 0) & np.isfinite(factors)
    if columns is not None:
        free &= np.isin(np.arange(p), np.arange(p)[columns])[:, None]
    factors = np.where(free, factors, 0.0)
    lower, upper = (
        np.broadcast_to(far if side is None else side, p)[:, None]
        for side, far in zip(
            (None, None) if bounds is None else bounds, (-np.inf, np.inf), strict=True
        )
    )
    if y_scale is None:
        y_scale = 1.0
        if standardize and family == "gaussian":
            mean, spread = moments(y[:, None] - offset, w)
            y_scale = float(np.hypot(spread[0], 0 if intercept else mean[0])) or 1.0

    used = np.flatnonzero(coefs.any(axis=(0, 2)))
    active = coefs[:, used]
    levels = (intercepts + np.einsum("j,mjk->mk", centres[used], active)).astype(float)
    etas = _product(X[:, used], centres[used], np.hstack(active)).reshape(len(w), m, -1)
    etas += levels + offset[:, None]
    slopes, curvatures = np.empty_like(etas), np.empty_like(etas)
    for i in range(m):
        eta = etas[:, i] if family == "multinomial" else etas[:, i, 0]
        pair = _derivatives(y, eta, w, family, parameters)
        slopes[:, i], curvatures[:, i] = (part.reshape(len(w), -1) for part in pair)
    both = np.stack([slopes, curvatures], axis=1)
    products = _transposed_product(X, centres, both.reshape(len(w), -1)).reshape(p, 2, m, -1)

    result = np.empty(m)
    for i, (lam, coef) in enumerate(zip(lambdas, coefs, strict=True)):
        b, slope, curvature = coef * scales, slopes[:, i], curvatures[:, i]
        smooth = products[:, 0, i] / scales + lam * factors * (1 - l1_ratio) * b / y_scale
        l1 = lam * factors * l1_ratio
        at_upper, at_lower = (
            np.isclose(coef, side, rtol=ROUNDING, atol=0) for side in (upper, lower)
        )
        rising = np.where(at_upper, 0, -smooth - np.where(b >= 0, l1, -l1))
        falling = np.where(at_lower, 0, smooth - np.where(b <= 0, l1, -l1))
        violation = np.where(free, np.maximum(np.maximum(rising, falling), 0), 0)

        penalty = lam * factors * (l1_ratio + (1 - l1_ratio) * np.abs(b).max() / y_scale)
        smallest = penalty[penalty > 0].min() if (penalty > 0).any() else 0.0
        # Rounding enters through each row's terms, and through the intercept in the caller's
        # units, which is large where the columns' means are.
        # Each class's probability inherits the errors of all the classes.
        reach = (np.abs(b) * sizes).sum(axis=0).max()
        terms = np.abs(etas[:, i]) + reach + (family != "gaussian")
        rows = np.sqrt(((np.abs(slope) + curvature * terms) ** 2 / w[:, None]).sum(axis=0))
        level = np.abs(intercepts[i]) + np.abs(centres).astype(float) @ np.abs(coef)
        level = level.max() * (family != "cox")
        drift = np.abs(products[:, 1, i])
        if family == "multinomial":
            drift = _drift_of_classes(X, centres, w, etas[:, i])
        floor = ROUNDING * (sizes * rows + level * drift / scales) / tol
        result[i] = _worst(violation, np.maximum(np.where(penalty > 0, penalty, smallest), floor))
        if intercept and family != "cox":
            floor = ROUNDING * (rows + level * curvature.sum(axis=0)) / tol
            worst = _worst(np.abs(slope.sum(axis=0)), np.maximum(smallest, floor))
            result[i] = np.maximum(result[i], worst)
        outside = (
            ((coef > upper) & ~at_upper) | ((coef < lower) & ~at_lower) | (~free & (coef != 0))
        )
        if outside.any() or np.isnan(result[i]) or (not centred and intercepts[i].any()):
            result[i] = np.inf
    return result


def _drift_of_classes(X, centres, w, eta):
    """How far each gradient (p, K) moves when every intercept moves by up to 1, either way."""
    mu, width = special.softmax(eta, axis=1), eta.shape[1]
    pairs = w[:, None, None] * mu[:, :, None] * mu[:, None, :] * (1 - np.eye(width))
    moves = _transposed_product(X, centres, pairs.reshape(len(w), -1)).reshape(-1, width, width)
    return np.abs(moves).sum(axis=2) + np.abs(moves.sum(axis=2))


def _worst(violation, divisor):
    return np.max(violation / np.maximum(divisor, np.finfo(float).tiny))


def _weights(weights, n):
    return np.ones(n) if weights is None else np.asarray(weights, float)


def _matrix(X):
    if not sparse.issparse(X):
        return np.asarray(X, float)
    X = sparse.csc_array(X, dtype=float, copy=True)
    X.sum_duplicates()
    return X


def _positive_rows(X, w):
    return X if (w > 0).all() else X[np.flatnonzero(w > 0)]


def _response(y, family):
    y = np.asarray(y)
    if family == "multinomial" and y.ndim == 1:
        return (y[:, None] == np.unique(y)).astype(float)
    if family == "binomial" and (y.dtype.kind not in "fiub" or y.min() < 0 or y.max() > 1):
        return (y == np.unique(y)[-1]).astype(float)
    return y.astype(float, copy=False)


def _blocks(X):
    width = max(1, BLOCK // X.shape[0])
    return [slice(j, j + width) for j in range(0, X.shape[1], width)]


def _centred_blocks(X, centres):
    """Yield (columns, block, the part of their centres that is still to be subtracted)."""
    rounded = centres.astype(float)
    if not sparse.issparse(X):
        for block in _blocks(X):
            yield block, X[:, block] - rounded[block], (centres - rounded)[block].astype(float)
        return
    # Only a column with few zeros can have a mean far above its spread.
    full = np.diff(X.indptr) > 0.9 * X.shape[0]
    yield ~full, X[:, ~full], rounded[~full]
    yield full, X[:, full].toarray() - rounded[full], (centres - rounded)[full].astype(float)


def _product(X, centres, B):
    result = np.zeros((X.shape[0], B.shape[1]))
    for columns, block, rest in _centred_blocks(X, centres):
        result += block @ B[columns] - rest @ B[columns]
    return result


def _transposed_product(X, centres, R):
    result, totals = np.empty((X.shape[1], R.shape[1])), R.sum(axis=0)
    for columns, block, rest in _centred_blocks(X, centres):
        result[columns] = block.T @ R - np.outer(rest, totals)
    return result


def _half_deviance(y, eta, family, power=1.5, theta=None):
    if family == "gaussian":
        return (y - eta) ** 2 / 2
    if family == "binomial":
        saturated = special.xlogy(y, y) + special.xlogy(1 - y, 1 - y)
        return y * np.logaddexp(0, -eta) + (1 - y) * np.logaddexp(0, eta) + saturated
    if family == "multinomial":
        return (special.xlogy(y, y) - y * special.log_softmax(eta, axis=1)).sum(axis=1)
    if family == "negative_binomial":
        log_ratio = np.log(y + theta) - np.logaddexp(eta, np.log(theta))
        return special.xlogy(y, y) - y * eta - (y + theta) * log_ratio
    mu, power = np.exp(eta), _variance_power(family, power)
    if power == 1:
        return special.xlogy(y, y) - y * eta - y + mu
    if power == 2:
        return y / mu - 1 - np.log(y) + eta
    a, b = 1 - power, 2 - power
    return y**b / (a * b) - y * np.exp(a * eta * (y > 0)) / a + mu**b / b


def _variance_power(family, power):
    return {"poisson": 1, "gamma": 2, "tweedie": power}[family]


def _derivatives(y, eta, w, family, parameters):
    """Return the weighted loss's gradient in eta, and its curvature (for rounding bounds only)."""
    if family == "cox":
        return _cox(y, eta, w, **parameters)[1:]
    if callable(family):
        step = 1e-6 * (1 + np.abs(eta))
        slope = family(y, eta)
        curvature = np.abs(family(y, eta + step) - slope) / step
    elif family == "gaussian":
        slope, curvature = eta - y, 1.0
    elif family in ("binomial", "multinomial"):
        # 1 - mu would have no digits left in a well-fitted row.
        mu = special.expit(eta) if family == "binomial" else special.softmax(eta, axis=1)
        rest = special.expit(-eta) if family == "binomial" else mu @ (1 - np.eye(eta.shape[1]))
        slope, curvature = (1 - y) * mu - y * rest, mu * rest
    elif family == "negative_binomial":
        theta = parameters["theta"]
        share, rest = special.expit(eta - np.log(theta)), special.expit(np.log(theta) - eta)
        slope, curvature = theta * share - y * rest, (y + theta) * share * rest
    else:
        power = _variance_power(family, parameters.get("power", 1.5))
        first, second = np.exp((2 - power) * eta), y * np.exp((1 - power) * eta * (y > 0))
        slope, curvature = first - second, np.abs((2 - power) * first + (power - 1) * second)
    w = w[:, None] if eta.ndim == 2 else w
    return w * slope, w * curvature


def _cox(y, eta, w, ties="efron", start=None, strata=None):
    """Return the negative log partial likelihood, its gradient and each row's expected events."""
    if ties not in ("efron", "breslow"):
        raise ValueError(f"Unknown ties: {ties!r}.")
    start = np.full(len(w), -np.inf) if start is None else np.asarray(start, float)
    strata = np.zeros(len(w)) if strata is None else np.asarray(strata)
    died, value, expected = (y[:, 1] > 0) & (w > 0), 0.0, np.zeros(len(w))
    for stratum in np.unique(strata[died]):
        rows = np.flatnonzero((strata == stratum) & (w > 0))
        part, expected[rows] = _cox_stratum(
            start[rows], y[rows, 0], died[rows], eta[rows], w[rows], ties == "efron"
        )
        value += part
    return value, expected - w * died, expected


def _cox_stratum(start, stop, died, eta, w, efron):
    # Extended precision, because risk sets with entry times are differences of running sums.
    eta = eta.astype(np.longdouble) - eta.max()
    risk = w * np.exp(eta)
    deaths = np.flatnonzero(died)[np.argsort(stop[died])]
    times, first, group, tied = np.unique(
        stop[deaths], return_index=True, return_inverse=True, return_counts=True
    )

    def risk_from(edges):
        order = np.argsort(edges)
        tails = np.append(np.cumsum(risk[order][::-1])[::-1], 0)
        return tails[np.searchsorted(edges[order], times)]

    def over_ties(values):
        return np.add.reduceat(values, first)

    share = efron * (np.arange(len(deaths)) - first[group]) / tied[group]
    # Not even that survives late entrants of huge risk, or risks that underflow, so then each risk
    # set is listed, relative to its own largest member.
    listed = eta.min() < (-8 if start.max() >= times[0] else -500)
    if listed:
        members = np.where(
            (start[:, None] < times) & (times <= stop[:, None]), eta[:, None], -np.inf
        )
        tops = members.max(axis=0)
        risks = w[:, None] * np.exp(members - tops)
        totals, dying, tops = risks.sum(axis=0), risks[deaths, group], tops[group]
    else:
        totals, dying, tops = risk_from(stop) - risk_from(start), risk[deaths], 0
    at_risk = totals[group] - share * over_ties(dying)[group]
    mean_weight = (over_ties(w[deaths]) / tied)[group]
    jumps = over_ties(mean_weight / at_risk)
    if listed:
        expected = risks @ jumps
    else:
        hazard = np.append(0, np.cumsum(jumps))
        exposure = hazard[np.searchsorted(times, stop, "right")]
        exposure -= hazard[np.searchsorted(times, start, "right")]
        expected = risk * exposure
    expected[deaths] -= dying * over_ties(share * mean_weight / at_risk)[group]
    return float(mean_weight @ (np.log(at_risk) + tops) - w[deaths] @ eta[deaths]), expected
