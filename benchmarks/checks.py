"""Each task's shared inputs and the check of its answers, independent of every solver."""

from functools import cache

import numpy as np
from scipy import optimize, special

from tests import oracle


def default_grid(X, y, family, l1_ratio=1.0):
    """Return glmnet's default grid of 100 penalties."""
    n, p = X.shape
    if family == "multinomial":
        eta = np.tile(np.log(np.unique(y, return_counts=True)[1]), (n, 1))
    else:
        link = {"gaussian": float, "binomial": special.logit, "cox": np.zeros_like}
        eta = np.full(n, link.get(family, np.log)(y.mean()))
    slopes = np.abs(X.T @ oracle.gradient(y, eta, family=family)).reshape(p, -1).max(axis=1)
    spreads = oracle.moments(X)[1]
    top = np.max(slopes[spreads > 0] / spreads[spreads > 0]) / (n * l1_ratio)
    return top * np.geomspace(1, 0.01 if n < p else 1e-4, 100)


def shared_arrays(case, X, y, grid_length):
    """Return the grid and folds that every package gets."""
    options = case.options
    if case.task == "ridge":
        return {"lambdas": np.geomspace(1e3, 1e-3, 100)}
    if case.task not in ("path", "cv", "ista"):
        return {}
    grid = default_grid(X, y, options["family"], options.get("l1_ratio", 1.0))
    arrays = {
        "lambdas": grid[:1] * options["fraction"] if case.task == "ista" else grid[:grid_length]
    }
    if case.task == "cv":
        arrays["folds"] = np.random.default_rng(0).permutation(len(y)) % 10
    return arrays


def checker(case, X, y, arrays):
    """Return ``check(answer)``, which gives an `error` or the `losses` of the chosen subsets."""
    if case.task in ("path", "cv", "ista"):
        return lambda answer: _optimality(case.options, X, y, arrays["lambdas"], answer)
    if case.task in ("ridge", "vif"):
        if case.task == "ridge":
            truth = _leave_one_out(X, y, arrays["lambdas"]).min()
        else:
            truth = np.diag(np.linalg.inv(np.corrcoef(X.T)))
        return lambda answer: {"error": float(np.abs(np.ravel(answer["value"]) / truth - 1).max())}
    refit = cache(lambda support: _refit(X[:, list(support)], y, case.options["family"]))
    return lambda answer: _subset_losses(case, X.shape, refit, answer)


def _optimality(options, X, y, grid, answer):
    lambdas = np.ravel(answer.get("lambdas", grid))
    if (m := len(answer["coefs"])) != len(lambdas):
        return {"error": np.inf, "note": f"returned {m} of {len(lambdas)} models"}
    kkt = oracle.kkt(
        X,
        y,
        answer["coefs"],
        answer["intercepts"],
        lambdas,
        family=options["family"],
        l1_ratio=options.get("l1_ratio", 1.0),
    )
    result = {"error": float(kkt.max())}
    if "chosen" in answer:
        result["note"] = f"chose model {np.argmin(np.abs(grid - np.ravel(answer['chosen'])))}"
    return result


def _leave_one_out(X, y, lambdas):
    n, p = X.shape
    Z, y = (X - X.mean(axis=0)) / X.std(axis=0), y - y.mean()
    values, vectors = np.linalg.eigh(Z.T @ Z if n > p else Z @ Z.T)
    U = Z @ vectors / np.sqrt(values) if n > p else vectors
    shrinkage = values[:, None] / (values[:, None] + n * lambdas)
    residuals = y[:, None] - U @ (shrinkage * (y @ U)[:, None])
    return np.mean((residuals / (1 - 1 / n - U**2 @ shrinkage)) ** 2, axis=0)


def _refit(columns, y, family):
    """Return the deviance of the unpenalised fit."""
    basis = np.linalg.qr(np.column_stack([np.ones(len(y)), columns]))[0]
    if family == "gaussian":
        return oracle.deviance(y, basis @ (y @ basis))

    def objective(b):
        eta = basis @ b
        return oracle.loss(y, eta, family=family), oracle.gradient(y, eta, family=family) @ basis

    options = {"ftol": 1e-14, "gtol": 1e-9}
    start = np.zeros(basis.shape[1])
    return 2 * optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options).fun


def _subset_losses(case, shape, refit, answer):
    (n, p), options, losses = shape, case.options, {}
    for coef in np.reshape(answer["coefs"], (-1, p)):
        support = tuple(np.flatnonzero(coef))
        size = len(support)
        if case.task in ("select", "stepwise"):
            name = options.get("criterion", "aic")
            fit = (
                n * np.log(refit(support) / n)
                if options["family"] == "gaussian"
                else refit(support)
            )
            losses[name] = float(fit + (size + 1) * (2 if name == "aic" else np.log(n)))
        elif 0 < size <= options.get("max_size", p):
            losses[str(size)] = min(refit(support), losses.get(str(size), np.inf))
    if not losses:
        raise ValueError("The answer holds no model with a column.")
    if "proven" not in answer:
        return {"losses": losses}
    proven = np.ravel(answer["proven"])
    note = f"{proven.sum()} of {proven.size} proven"
    return {"losses": losses, "note": note, "unproven": not proven.all()}
