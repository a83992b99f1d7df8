"""One checker for each method.

A checker takes a random generator and a list of notes to show on failure. It draws a problem and
options, and asserts what the answer claims. It returns the outcome to count: "verified", or what
the answer admitted to.
"""

import re
import warnings

import numpy as np
from numpy.testing import assert_allclose

import regpath as rp
from tests import oracle
from tests.conftest import FAMILIES, PARAMETERS, recomputed_kkt
from tests.fuzz.problems import brief, draw, pick

CHECKERS = {}
# The errors that a random problem can deserve. Any other is a failure.
REFUSALS = re.compile(
    "only one class|no row of class|no events|y is 0 in every row|weights are all zero|max_size"
)


def checker(function):
    CHECKERS[function.__name__] = function
    return function


def run(method, seed):
    """The outcome of one problem, and what its checker noted about it. A wrong answer raises."""
    notes = []
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            return CHECKERS[method](np.random.default_rng(seed), notes), notes
    except Exception as error:
        if isinstance(error, ValueError) and REFUSALS.search(str(error)):
            return "refused", notes
        error.add_note(" ".join(notes))
        raise


def fit(case, method, options, notes):
    """A method's path, and the text of its `ConvergenceWarning`, if any."""
    notes += [str(case), brief(options)]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", rp.ConvergenceWarning)
        path = case.fit(method, **options)
    assert len(caught) <= 1
    assert np.isfinite(path.coefs).all()
    assert np.isfinite([*path.intercepts.ravel(), *path.deviance, *path.df]).all()
    return path, "".join(str(warning.message) for warning in caught)


def predictor(case, coef, intercept):
    """In extended precision, because far-off columns with large coefficients cancel."""
    eta = case.X.astype(np.longdouble) @ coef + intercept
    return eta.astype(float) + case.options.get("offset", 0)


def check_deviance(case, path):
    options = case.options
    if not isinstance(options["family"], str) or options["family"] == "cox":
        return
    kept = {k: options[k] for k in ("family", "weights", *PARAMETERS) if k in options}
    eta = predictor(case, path.coefs[-1], path.intercepts[-1])
    scale = np.sum(options.get("weights", np.ones(len(eta))))
    scale *= np.mean(case.y**2) if options["family"] == "gaussian" else 1 + np.mean(case.y)
    expected = oracle.deviance(case.y, eta, **kept)
    # Beside far-off columns with large coefficients, the intercept's last digits move every row.
    digits = oracle.EPS * np.abs(case.X.mean(axis=0)) @ np.abs(path.coefs[-1])
    slack = max(abs(oracle.deviance(case.y, eta + d, **kept) - expected) for d in (digits, -digits))
    slack += 1e-5 * path.null_deviance + 1e-9 * scale
    assert_allclose(path.deviance[-1], expected, 1e-5, slack)


def check_convex(case, path, warning, options):
    """Every model that claims to have converged has, and a warning covers the others."""
    kkt = recomputed_kkt(path, case.X, case.y, **case.options | options)
    false = path.converged & ~(kkt <= 1.01 * options.get("tol", 1e-6))
    assert not false.any(), f"kkt {kkt[false].max():.1e} at {false.nonzero()[0]} of {len(kkt)}"
    return check_claims(case, path, warning)


def check_claims(case, path, warning):
    assert bool(warning) != path.converged.all()
    if not warning:
        check_deviance(case, path)
    return outcome(path, warning)


def outcome(path, warning):
    assert warning or path.converged.all()
    return "infinite" if "No finite" in warning else "unconverged" if warning else "verified"


def penalty_options(rng, case):
    p, options = (
        case.X.shape[1],
        {"n_lambdas": pick(rng, 3, 10, 30, 100 if case.X.size < 9000 else 20)},
    )
    if rng.random() < 0.3:
        factors = rng.lognormal(0, 1, p) * pick(rng, 1, 1e-4, 1e4)
        factors[rng.integers(p, size=2)] = pick(rng, 0, 1, np.inf), pick(rng, 0, 1, np.inf)
        options["penalty_factor"] = factors
    if rng.random() < 0.25:
        options["bounds"] = pick(rng, (0, None), (-0.1, 0.3), (-rng.random(p), rng.random(p)))
    if rng.random() < 0.2:
        small = [0.0] * (2 * p < len(case.y) and rng.random() < 0.5)
        scale = case.y.std() if case.options["family"] == "gaussian" else 1
        options["lambdas"] = [*(10 ** rng.uniform(-4, 0.5, pick(rng, 1, 4)) * scale), *small]
    if rng.random() < 0.15:
        options["max_size"] = int(rng.integers(p + 1))
    if rng.random() < 0.1:
        options["tol"] = pick(rng, 1e-3, 1e-8)
    if rng.random() < 0.1 and case.options["family"] != "multinomial":
        options["warm_start"] = rng.normal(size=p) * (rng.random(p) < 0.3) * pick(rng, 0.01, 1)
    return options


@checker
def enet_path(rng, notes):
    case = draw(rng)
    options = penalty_options(rng, case) | {"l1_ratio": pick(rng, 0, 0.01, 0.5, 0.5, 0.99)}
    path, warning = fit(case, rp.enet_path, options, notes)
    assert path.sizes.max() <= options.get("max_size", np.inf)
    return check_convex(case, path, warning, options)


@checker
def lasso_path(rng, notes):
    case = draw(rng)
    options = penalty_options(rng, case)
    if "lambdas" not in options and rng.random() < 0.1:
        scale = case.y.std() if case.options["family"] == "gaussian" else 1
        options["l1_norms"] = rng.exponential(0.5, 3) * scale
    path, warning = fit(case, rp.lasso_path, options, notes)
    assert path.sizes.max() <= options.get("max_size", np.inf)
    if "l1_norms" in options and not warning:
        factors = np.nan_to_num(options.get("penalty_factor", 1), posinf=0) * path.scales
        norms = np.abs(path.coefs).reshape(len(path), len(factors), -1).sum(axis=2) @ factors
        assert (norms <= path.l1_norms * (1 + 1e-5)).all()
        top = fit(case, rp.lasso_path, options | {"l1_norms": [0], "max_size": None}, [])[0]
        assert (path.lambdas[norms < path.l1_norms * (1 - 1e-5)] <= 1e-9 * top.lambdas).all()
    return check_convex(case, path, warning, options)


@checker
def tiny_penalty(rng, notes):
    """Separable or rare classes, where the certificate rests on its rounding floor."""
    case = draw(rng, ("binomial", "multinomial", "poisson"), ("tiny", "small", "square"))
    options = {"lambdas": 10 ** rng.uniform(-14, -8, 2), "l1_ratio": pick(rng, 0, 0.5, 1, 1)}
    return check_convex(case, *fit(case, rp.enet_path, options, notes), options)


@checker
def relaxed(rng, notes):
    case = draw(rng, families=[name for name in FAMILIES if name != "multinomial"])
    options = {"n_lambdas": 6, "max_size": min(len(case.y) // 3, 40)}
    path, warning = fit(case, rp.lasso_path, options | {"relax": 1}, notes)
    plain = fit(case, rp.lasso_path, options, [])[0]
    for i in path.converged.nonzero()[0]:
        refit, kept = path.take([i], lambdas=np.zeros(1)), {"columns": plain[i].support}
        kkt = recomputed_kkt(refit, case.X, case.y, **case.options | kept)[0]
        assert kkt <= 1e-6, f"kkt {kkt:.1e} at {i}"
    return check_claims(case, path, warning)
