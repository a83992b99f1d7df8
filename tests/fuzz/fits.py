"""Checkers for ISTA, ridge, single fits, polynomials and cross-validation."""

import warnings
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.testing import assert_allclose

import regpath as rp
from tests import oracle
from tests.conftest import CONVENTIONS, PARAMETERS, recomputed_kkt
from tests.fuzz.checkers import check_convex, checker, fit, outcome, penalty_options
from tests.fuzz.problems import draw, pick
from tests.fuzz.searches import MOSTLY_GAUSSIAN, Truth, narrow


def check_ridge(case, path, warning, options):
    kept = {k: v for k, v in (case.options | options).items() if k in (*CONVENTIONS, *PARAMETERS)}
    kept |= {"l1_ratio": 0, "y_scale": 1}
    kkt = oracle.kkt(case.X, case.y, path.coefs, path.intercepts, path.lambdas, **kept)
    assert (kkt[path.converged] <= 1.01e-6).all(), f"kkt {kkt}"
    return outcome(path, warning)


@checker
def ista_path(rng, notes):
    case = narrow(rng, 20)
    options = {"penalty": pick(rng, "l1", "l2", "l0"), "n_lambdas": 3, "lambda_min_ratio": 0.05}
    options |= {"accelerate": rng.random() < 0.8, "history": True}
    path, warning = fit(case, rp.ista_path, options, notes)
    for history in () if options["accelerate"] else path.history:
        assert (np.diff(history) <= 1e-9 * (1 + abs(history[0]))).all()
    if options["penalty"] == "l0":
        assert not path.sizes[0]
        return outcome(path, warning)
    if options["penalty"] == "l2":
        return check_ridge(case, path, warning, {})
    return check_convex(case, path, warning, {})


@checker
def ridge_path(rng, notes):
    case = draw(rng, MOSTLY_GAUSSIAN, ("tiny", "small", "square", "wide"))
    options, p = {"n_lambdas": 5}, case.X.shape[1]
    if rng.random() < 0.3:
        options["penalty_factor"] = factors = rng.lognormal(0, 1, p)
        factors[rng.integers(p, size=2)] = pick(rng, 0, 1, np.inf), pick(rng, 0, 1, np.inf)
    if rng.random() < 0.3:
        options["lambdas"] = 10 ** rng.uniform(-6, 2, 3)
    path, warning = fit(case, rp.ridge_path, options, notes)
    return check_ridge(case, path, warning, options)


@checker
def regress(rng, notes):
    case = narrow(rng, 20)
    path, warning = fit(case, lambda *data, **options: rp.regress(*data, **options).path, {}, notes)
    truth, held = Truth(case), {*path[0].support}
    truth.objective(path[0])
    if truth.family != "cox":  # there a column can be aliased within the risk sets alone
        assert all(truth(held | {j})[1] >= 1e-8 * truth.null for j in {*truth.columns} - held)
    if not warning and case.kind != "gram" and truth(held)[1] < 1e-6 * truth.null:
        unpenalised = path.take([0], lambdas=np.zeros(1))
        kept = case.options | {"columns": path[0].support}
        # With no penalty, 1e-6 is the oracle's estimate of one rounding error.
        assert not held or recomputed_kkt(unpenalised, case.X, case.y, **kept)[0] <= 1e-5
    return outcome(path, warning)


@checker
def polynomial_path(rng, notes):
    case = narrow(rng, 2)
    case.X, case.kind = case.X[:, :1], "C" if case.kind == "gram" else case.kind
    case.options.pop("columns", None)
    path, warning = fit(case, rp.polynomial_path, {"max_degree": pick(rng, 0, 2, 4)}, notes)
    x, centred = case.X[:, 0], case.options.get("intercept", True) or path.family.name == "cox"
    x = x - np.average(x, weights=case.options.get("weights")) * centred
    truth = Truth(replace(case, X=x[:, None] ** np.arange(1, 5)), squared=True)
    offset = {"offset": case.options.get("offset")}
    for degree in path.converged.nonzero()[0]:
        value, error = truth(range(degree))
        assert path.deviance[degree] <= value + error, f"degree {degree}"
        eta = path[degree].predict(case.X, kind="link", **offset)
        with np.errstate(all="ignore"):  # the oracle's own exponentials can overflow
            actual = oracle.deviance(case.y, eta, **truth.options) - truth.saturated
        assert not np.inf > abs(actual - path.deviance[degree]) > error + 1e-6 * truth.null
    return outcome(path, warning)


def fold_scores(case, method, rng, options):
    """The mean scores by the method's own route and as a user's function; none if refused."""
    folds, scores = rng.permutation(len(case.y)) % 3, []
    for function in method, lambda X, y, **options: method(X, y, **options):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", rp.ConvergenceWarning)
            try:
                found = case.fit(partial(rp.cross_validate, function), folds=folds, **options)
            except ValueError as error:
                if "fold" not in str(error):
                    raise
                return []
        assert np.isfinite(found.select("1se").coef).all()
        scores.append(found.mean)
    return scores


@checker
def cross_validate(rng, notes):
    """Zero weights and merged moments must score as fits to the training rows alone do."""
    case = narrow(rng, 8, [family for family in MOSTLY_GAUSSIAN if family != "cox"])
    case.kind = "C" if case.kind == "gram" else case.kind
    method, options = pick(
        rng,
        (rp.best_subsets, {"max_size": 2, "l2": 0.01}),
        (rp.l0_path, {"max_size": 1}),
        (rp.stepwise, {"criterion": None, "max_size": 1}),
        (rp.ridge_path, {"lambdas": [1, 0.1]}),
        (rp.lasso_path, {"lambdas": np.array([0.5, 0.1]) * case.y.std(), "tol": 1e-9}),
    )
    notes += [str(case), method.__name__]
    if not (scores := fold_scores(case, method, rng, options)):
        return "refused"
    weights = case.options.get("weights", np.ones(len(case.y)))
    if len(np.unique(case.X[weights > 0], axis=0)) > 15 and not case.flaws:  # else subsets can tie
        assert_allclose(*scores, rtol=1e-4, atol=1e-9 * np.nanmax(scores))
    return "verified"


@checker
def many_columns(rng, notes):
    """Screening, conjugate gradients and threads, with hundreds of columns in the model."""
    case = draw(rng, shapes=("rare", "shared"))
    options = penalty_options(rng, case) | {"l1_ratio": pick(rng, 0.1, 0.9, 1, 1)}
    options.pop("lambdas", None)
    options |= {"n_lambdas": pick(rng, 3, 12), "lambda_min_ratio": 0.05, "n_jobs": pick(rng, 1, 2)}
    return check_convex(case, *fit(case, rp.enet_path, options, notes), options)


@checker
def screened_folds(rng, notes):
    """Folds that share one rounded copy of X must score as fits to their own rows do."""
    case = draw(rng, ("gaussian", "binomial", "poisson", "multinomial"), ("screened",))
    case.kind = "C" if case.kind == "gram" else case.kind
    options = {"l1_ratio": pick(rng, 0.5, 0.9), "tol": 1e-9, "n_jobs": pick(rng, 1, 2)}
    lambdas = fit(case, rp.enet_path, options | {"n_lambdas": 9}, notes)[0].lambdas[1:5]
    if not lambdas.size:
        return "refused"
    scores = fold_scores(case, rp.enet_path, rng, options | {"lambdas": lambdas})
    if scores:
        assert_allclose(*scores, rtol=1e-4, atol=1e-9 * np.nanmax(scores))
    return "verified" if scores else "refused"
