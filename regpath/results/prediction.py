"""From a result's models and new rows to linear predictors, classes and survival curves."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regpath._options import non_negative_values, one_of
from regpath._types import Data, Floats
from regpath._vectors import labels, numbers, read_offset, reject
from regpath.data.design import Design
from regpath.data.gram import Gram
from regpath.data.reading import check_alignment, is_lazy, read
from regpath.results.basis import Basis
from regpath.results.context import Context

if TYPE_CHECKING:
    from regpath.results.path import Path


def used_columns(path: Path, X: Data) -> Design:
    """The columns of a caller's X that some model uses."""
    if isinstance(X, Gram):
        raise ValueError("A Gram has no rows to predict.")
    if "basis" in path.context.extras:
        return Basis.of(path.context).predictor(X)
    return read(X, path.context.schema, operators=True)[0].take(path.used)


def linear_predictors(path: Path, design: Design, offset: Floats) -> Floats:
    """Shape (m, width, n), from the columns in use and an offset of shape (width, n)."""
    m, used, width = path.values.shape
    if "basis" in path.context.extras:
        x = numbers(design.dense(), "X")
        return (path.facts["basis_coefs"] @ Basis.of(path.context).evaluate(x).T)[:, None] + offset
    coefs = path.values.transpose(0, 2, 1).reshape(m * width, used)
    eta = design.multiply(coefs).reshape(m, width, design.n)
    eta += path.levels[:, :, None]
    eta += offset
    return eta


def check_offset(path: Path, X: Data, offset: ArrayLike | None) -> None:
    if path.context.has_offset and offset is None:
        raise ValueError("This fit used an offset, so predicting needs one too: pass offset=.")
    check_alignment(X, offset=offset)


def predictors(path: Path, X: Data, offset: ArrayLike | None) -> Floats:
    check_offset(path, X, offset)
    design = used_columns(path, X)
    return linear_predictors(path, design, read_offset(offset, design.n, path.values.shape[2]))


def check_kind(context: Context, kind: str) -> None:
    valid = ("response", "link") + ("class",) * (context.classes is not None)
    one_of(kind, f"kind for {context.family.name}", valid)


def convert(context: Context, eta: Floats, kind: str) -> NDArray[Any]:
    """Linear predictors (m, width, n) as predictions (n, m), or (n, m, classes)."""
    several = eta.shape[1] > 1
    eta = eta.transpose(2, 0, 1) if several else eta[:, 0].T
    if kind == "class":
        assert context.classes is not None
        return context.classes[eta.argmax(axis=2) if several else (eta > 0).astype(np.intp)]
    return eta if kind == "link" else context.family.mean(eta)


def survival_curves(path: Path, eta: Floats, times: ArrayLike, strata: ArrayLike | None) -> Floats:
    """exp(-H(t) e^eta) for the first model, with the hazard H summed in logs."""
    extras, grid = path.context.extras, non_negative_values(times, "times")
    stratum = np.zeros(len(eta), np.intp)
    if (strata is None) != ("strata" not in extras):
        raise ValueError("Pass strata if, and only if, the fit had strata.")
    if strata is not None:
        given = labels(
            np.broadcast_to(strata, len(eta)) if np.ndim(strata) == 0 else strata, "strata"
        )
        if len(given) != len(eta):
            raise ValueError(f"strata needs one label for each of {len(eta)} rows.")
        reject(~np.isin(given, extras["strata"]), "strata", "has an unseen label", given)
        stratum = np.searchsorted(extras["strata"], given)
    out = np.empty((len(eta), len(grid)))
    for s in np.unique(stratum):
        own = extras["event_strata"] == s
        hazard = np.logaddexp.accumulate(np.append(-np.inf, path.facts["log_hazards"][0, own]))
        at = hazard[np.searchsorted(extras["event_times"][own], grid, side="right")]
        out[stratum == s] = np.exp(-np.exp(np.minimum(eta[stratum == s, None] + at, 700)))
    return out


def predict(path: Path, X: Data, kind: str, offset: ArrayLike | None) -> Any:
    check_kind(path.context, kind)
    if not is_lazy(X):
        return convert(path.context, predictors(path, X, offset), kind)
    from regpath.data.lazy import map_rows

    check_offset(path, X, offset)
    width = path.values.shape[2]
    return map_rows(partial(predict_rows, path, kind), used_columns(path, X), offset, width)


def predict_rows(path: Path, kind: str, design: Design, offset: Floats) -> NDArray[Any]:
    return convert(path.context, linear_predictors(path, design, offset), kind)
