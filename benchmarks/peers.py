"""The Python peers, and the worker that runs them: ``python -m benchmarks.peers``.

Each peer takes the data and options and returns the timed call and a function from its result to
the answer. Those that cannot standardise are given standardised data, outside the timing.
"""

import json
import sys
import warnings
from functools import partial
from importlib import metadata

import numpy as np
from scipy import sparse

from . import exchange
from .timing import timed


class Standardised:
    """Z and y on the scale of glmnet's objective, and the way back to the caller's units."""

    def __init__(self, X, y, family):
        self.means = np.ravel(X.mean(axis=0))
        if sparse.issparse(X):
            spreads = np.sqrt(np.ravel(X.power(2).mean(axis=0)) - self.means**2)
        else:
            spreads = X.std(axis=0)
        self.scales = np.where(spreads > 0, spreads, 1.0)
        if sparse.issparse(X):
            self.Z, self.centres = X.multiply(1 / self.scales).tocsc(), 0 * self.means
            self.centring = {"X_offset": self.means / self.scales, "X_scale": np.ones(X.shape[1])}
        else:
            self.Z, self.centres, self.centring = (X - self.means) / self.scales, self.means, {}
        self.level, self.unit = (y.mean(), y.std()) if family == "gaussian" else (0.0, 1.0)
        self.y = (y - self.level) / self.unit

    def answer(self, coefs, intercepts=None):
        """Unscale (m, p) coefficients; no intercepts means a centred fit."""
        coefs = self.unit * coefs / self.scales
        centres = self.means if intercepts is None else self.centres
        level = self.level + self.unit * (0 if intercepts is None else intercepts)
        return {"coefs": coefs, "intercepts": level - coefs @ centres}


def adelie(X, y, *, family, lambdas, l1_ratio, threads, tol=None):
    import adelie as ad

    data = Standardised(X, y, family)
    tight = {} if tol is None else {"tol": tol, "irls_tol": tol}
    response = (np.zeros(len(y)), y[:, 0].copy(), y[:, 1].copy()) if family == "cox" else (data.y,)

    def call():
        Z = ad.matrix.sparse(data.Z, n_threads=threads) if sparse.issparse(X) else data.Z
        return ad.grpnet(
            Z,
            getattr(ad.glm, family)(*response),
            alpha=l1_ratio,
            lmda_path=lambdas / data.unit,
            early_exit=False,
            intercept=family != "cox",
            n_threads=threads,
            progress_bar=False,
            **tight,
        )

    return call, lambda state: data.answer(state.betas.toarray(), np.asarray(state.intercepts))


def sklearn(X, y, *, family, lambdas, l1_ratio, threads, tol=None):
    from sklearn.linear_model import enet_path

    data = Standardised(X, y, family)
    tight = {} if tol is None else {"tol": tol, "max_iter": 10**6}
    call = partial(enet_path, data.Z, data.y, l1_ratio=l1_ratio, alphas=lambdas / data.unit)
    return partial(call, **data.centring, **tight), lambda result: data.answer(result[1].T)


def celer(X, y, *, family, lambdas, l1_ratio, threads, tol=None):
    from celer import celer_path

    data = Standardised(X, y, family)
    tight = {} if tol is None else {"tol": tol, "max_iter": 1000}
    call = partial(celer_path, data.Z, data.y, "lasso", alphas=lambdas / data.unit, prune=True)
    return partial(call, **data.centring, **tight), lambda result: data.answer(result[1].T)


def glum(X, y, *, family, lambdas, l1_ratio, threads, tol=None):
    from glum import GeneralizedLinearRegressor, TweedieDistribution

    data = Standardised(X, y, family)
    model = GeneralizedLinearRegressor(
        family=TweedieDistribution(1.5) if family == "tweedie" else family,
        link="log",
        l1_ratio=l1_ratio,
        alpha=list(lambdas),
        alpha_search=True,
        gradient_tol=tol,
    )
    call = partial(model.fit, data.Z, y)
    return call, lambda fit: data.answer(np.array(fit.coef_path_), np.array(fit.intercept_path_))


def LassoCV(X, y, *, family, lambdas, folds, threads):
    from sklearn import linear_model, model_selection

    splits = model_selection.PredefinedSplit(folds)
    model = linear_model.LassoCV(alphas=lambdas, cv=splits, n_jobs=threads)
    return partial(model.fit, X, y), lambda fit: {
        "coefs": fit.coef_[None],
        "intercepts": fit.intercept_,
        "lambdas": fit.alpha_,
        "chosen": fit.alpha_,
    }


def RidgeCV(X, y, *, family, lambdas, threads):
    from sklearn import linear_model

    model = linear_model.RidgeCV(alphas=len(y) * lambdas)
    return partial(model.fit, X, y), lambda fit: {"value": -fit.best_score_}


def statsmodels(X, y, *, family, threads):
    from statsmodels.stats.outliers_influence import variance_inflation_factor

    design = np.column_stack([X, np.ones(len(y))])
    return (
        lambda: [variance_inflation_factor(design, j) for j in range(X.shape[1])],
        lambda values: {"value": values},
    )


def abess(X, y, *, family, max_size, threads):
    from abess import linear

    name = {"gaussian": "LinearRegression", "binomial": "LogisticRegression"}
    model = getattr(linear, name.get(family, "CoxPHSurvivalAnalysis"))
    sizes = list(range(1, max_size + 1))

    def fit(sizes):
        return model(support_size=sizes, thread=threads).fit(X, y)

    # A path keeps only its winner, so each size's model takes a call of its own, untimed.
    return partial(fit, sizes), lambda _: {"coefs": [fit([size]).coef_ for size in sizes]}


def pylops(X, y, *, family, lambdas, fraction, threads, tol=None):
    from pylops import MatrixMult
    from pylops.optimization.sparsity import fista

    data = Standardised(X, y, family)
    eps = 2 * len(y) * lambdas[0] / data.unit
    # Its limit on iterations is what tightens: each tenfold step in `tol` allows 25% more.
    niter = 500 if tol is None else round(500 * 1.25 ** -np.log10(tol))
    call = partial(fista, MatrixMult(data.Z), data.y, niter=niter, eps=eps, tol=0)
    return call, lambda result: data.answer(result[0][None])


def _load(request):
    arrays = exchange.read(request["folder"], request["shapes"])
    if "indptr" in arrays:
        values, *indices, shape = (arrays.pop(k) for k in ("values", "indices", "indptr", "shape"))
        parts = (values, *(index.astype(np.int32) for index in indices))
        return {**arrays, "X": sparse.csc_matrix(parts, shape=tuple(shape.astype(int)))}
    return {**arrays, "X": np.asarray(arrays["X"], order=request["order"])}


def serve():
    """Answer one JSON request a line, as `workers.Worker` describes."""
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        request = json.loads(line)
        try:
            if request["do"] == "version":
                reply = {"version": metadata.version(request["package"])}
            elif request["do"] == "prepare":
                call, answer = globals()[request["peer"]](**_load(request), **request["options"])
                reply = {}
            elif request["do"] == "run":
                seconds, result = timed(call)
                reply = {"seconds": seconds}
            else:
                reply = {"shapes": exchange.write(request["folder"], answer(result))}
        except Exception as error:  # noqa: BLE001 - any failure of a peer is reported
            reply = {"failure": f"{type(error).__name__}: {error}"}
        print("\n@" + json.dumps(reply), flush=True)


if __name__ == "__main__":
    serve()
