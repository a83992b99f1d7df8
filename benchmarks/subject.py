"""regpath's side of each task: ``task(X, y, ...) -> (the timed call, its result -> answer)``."""

from functools import partial

import numpy as np

import regpath as rp


def _family(name):
    if name == "gamma":
        return rp.Gamma()
    return rp.Tweedie(1.5) if name == "tweedie" else name


def _models(path):
    return {"coefs": path.coefs, "intercepts": path.intercepts}


def path(X, y, *, family, **options):
    return partial(rp.enet_path, X, y, family=_family(family), **options), _models


def cv(X, y, *, folds, **options):
    call = partial(rp.cross_validate, rp.lasso_path, X, y, folds=folds.astype(int), **options)
    return call, lambda result: {**_models(result.path), "chosen": result.select("min").lam}


def ridge(X, y, **options):
    return (
        lambda: rp.ridge_path(X, y, **options).criterion("press"),
        lambda press: {"value": np.min(press) / len(y)},
    )


def vif(X, y, **options):
    def values(result):
        return {"value": list(result.values()) if isinstance(result, dict) else np.asarray(result)}

    return partial(rp.vif, X), values


def subsets(X, y, **options):
    call = partial(rp.best_subsets, X, y, **options)
    return call, lambda path: {"coefs": path.coefs, "proven": path.proven}


def select(X, y, **options):
    return (
        lambda: rp.best_subsets(X, y, **options).select(options["criterion"]),
        lambda fit: {"coefs": fit.coef, "proven": fit.proven},
    )


def stepwise(X, y, **options):
    return partial(rp.stepwise, X, y, **options), lambda path: {"coefs": path[-1].coef}


def l0(X, y, **options):
    return partial(rp.l0_path, X, y, **options), _models


def ista(X, y, *, fraction, **options):
    return partial(rp.ista_path, X, y, tol=1e-4, **options), _models
