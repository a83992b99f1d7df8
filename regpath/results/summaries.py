"""What a path or a fit shows of itself."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from regpath._types import Floats
from regpath.results.context import Context
from regpath.results.tables import MOST_ROWS, Section, Table, abridged, spread

if TYPE_CHECKING:
    from regpath.results.fit import Fit
    from regpath.results.path import Path

INTERCEPT = "(intercept)"
SHOWN_LAMBDAS = 12
WIDEST_MAP = 30  # models


def heading(context: Context) -> str:
    name = context.family.name
    text = f"{context.method}, {type(context.family).__name__ if name == 'custom' else name}"
    if name == "binomial" and context.classes is not None:
        text += f" (the probability of {context.classes[-1].item()!r})"
    return text


def key_columns(path: Path) -> Table:
    """The quantities, other than size, that the path was solved over."""
    keys = {"l1_norm": path.l1_norms, "lambda": path.lambdas, "degree": path.degrees}
    return {name: values for name, values in keys.items() if values is not None}


def explained(path: Path) -> Floats:
    """Each model's share of the null deviance, or 0 where there is none to explain."""
    return 1 - path.deviance / path.null_deviance if path.null_deviance else 0 * path.deviance


def path_table(path: Path, with_df: bool) -> Table:
    table = key_columns(path)
    if path.degrees is None:
        table["size"] = path.sizes
    if path.lambdas is not None and (with_df or "df" in path.facts):
        table["df"] = path.df
    table["rss" if path.context.gaussian else "deviance"] = path.deviance
    table["explained"] = explained(path)
    if path.lambdas is None:
        for name in ("cp", "adj_r2", "aic", "bic")[0 if path.context.gaussian else 2 :]:
            with suppress(ValueError):  # no such criterion where the full model fits exactly
                table[name] = path.criterion(name)
    for name in ("press", "kkt", "proven"):
        if name in path.facts:
            table[name] = path.facts[name]
    if not path.converged.all():
        table["converged"] = path.converged
    if "members" in path.facts:
        table["selected"] = [", ".join(fit.selected) for fit in path]
    return table


def path_sections(path: Path) -> list[Section]:
    table = path_table(path, with_df=False)
    count = f"{len(path)} model{'s' * (len(path) != 1)}"
    title = f"{heading(path.context)}: {count} on {path.context.candidates} columns"
    if "kkt" in table:
        table["kkt"] = np.array([float(f"{value:.1g}") for value in table["kkt"]])
    shown = spread(len(path), MOST_ROWS if path.lambdas is None else SHOWN_LAMBDAS)
    if "members" not in path.facts or len(path) > WIDEST_MAP or len(path.used) > MOST_ROWS:
        return [title, *abridged(table, shown, "models")]
    del table["selected"]
    return [title, table, "", membership(path)]


def membership(path: Path) -> Table:
    """A star where a model, headed by its size, holds a column."""
    members = path.facts["members"]
    order = np.argsort(-members.sum(axis=0), kind="stable")
    table: Table = {"size": [path.context.schema.name(j) for j in path.used[order]]}
    for size, held in zip(path.sizes, members, strict=True):
        label = str(size)
        while label in table:
            label += "'"
        if size:
            table[label] = np.where(held[order], "*", "")
    return table


def fit_table(fit: Fit) -> Table:
    lead = int(fit.path.context.intercept)
    places = fit.path.used.searchsorted(fit.support)
    coefs = np.concatenate([fit.path.levels[:lead], fit.path.values[0, places]])
    table: Table = {"term": [INTERCEPT] * lead + fit.selected}
    if coefs.shape[1] == 1:
        return table | {"coef": coefs[:, 0]}
    return table | {f"coef[{label}]": coefs[:, k] for k, label in enumerate(fit.classes)}


def fit_title(fit: Fit) -> str:
    candidates = fit.path.context.candidates
    facts = [f"{fit.size}{f' of {candidates}' * (fit.size < candidates)} columns"]
    facts += [f"lambda {fit.lam:.6g}"] if fit.lam is not None else []
    facts += [f"{'RSS' if fit.path.context.gaussian else 'deviance'} {fit.deviance:.6g}"]
    facts += [f"kkt {fit.kkt:.1g}"] if fit.kkt is not None else []
    facts += ["proven best" if fit.proven else "not proven"] if fit.proven is not None else []
    facts += [] if fit.converged else ["not converged"]
    return f"{heading(fit.path.context)}: {', '.join(facts)}"


def fit_sections(fit: Fit) -> list[Section]:
    table = fit.table()
    return [fit_title(fit), *abridged(table, range(min(len(table["term"]), MOST_ROWS)), "terms")]
