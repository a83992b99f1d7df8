"""The result of a cross-validation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from regpath._options import one_of
from regpath._types import Floats
from regpath.results import summaries
from regpath.results.fit import Fit
from regpath.results.path import RULES, Path
from regpath.results.result import Result, frozen
from regpath.results.tables import Section, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def summarise(scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weighted mean over folds and its standard error.

    A fold in which the metric is undefined for every model, as AUC is with one class, is left out.
    """
    scored = ~np.isnan(scores).all(axis=1)
    if not scored.any():
        return scores[0], scores[0]
    scores, shares = scores[scored], weights[scored] / weights[scored].sum()
    mean = shares @ scores
    with np.errstate(invalid="ignore", over="ignore"):
        return mean, np.sqrt(shares @ (scores - mean) ** 2 / max(len(scores) - 1, 1))


def score_table(path: Path, mean: Floats, se: Floats) -> Table:
    return summaries.key_columns(path) | {"size": path.sizes, "mean": mean, "se": se}


def plain(value: Any) -> Any:
    """An option's value as a table cell."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, bool | int | float | str | None) else repr(value)


class CrossValidation(Result):
    """Out-of-fold scores of the models of a path. With a `grid`, they describe its winner.

    Attributes
    ----------
    path
        The models, fitted on all rows.
    scores
        Shape (folds, models). NaN where a fold did not reach or solve a model, which cannot win.
        A fold that solved none has the worst infinity.
    mean, se
        The weighted mean of each model's scores, and its standard error.
    predictions
        With ``keep=True``, each row's response as predicted without it: (n, m) or (n, m, K).
    best_options
        The winning values of the options in `grid`.
    metric
        The name of the score.
    """

    path: Path
    scores: Floats
    mean: Floats
    se: Floats
    predictions: Floats | None
    best_options: Mapping[str, Any]
    metric: str
    sign: int  # times this, a lower score is better
    fold_weights: Floats
    listing: Mapping[str, Any]  # the table, over every setting

    def __init__(
        self,
        path: Path,
        scores: Floats,
        fold_weights: Floats,
        predictions: Floats | None,
        best_options: Mapping[str, Any],
        metric: str,
        sign: int,
        listing: Mapping[str, Any],
    ) -> None:
        mean, se = summarise(scores, fold_weights)
        arrays = {"scores": scores, "fold_weights": fold_weights, "predictions": predictions}
        vars(self).update({name: frozen(array) for name, array in arrays.items()})
        vars(self).update(mean=frozen(mean), se=frozen(se), path=path, metric=metric, sign=sign)
        vars(self).update(best_options=dict(best_options), listing=MappingProxyType(listing))

    @classmethod
    def of(cls, outcomes: Sequence[Any], winner: int, metric: str, sign: int) -> CrossValidation:
        """From each setting's options, path, scores, fold weights and predictions."""
        listing: dict[str, list[Any]] = {}
        for options, path, scores, weights, _ in outcomes:
            columns = {name: [plain(value)] * len(path) for name, value in options.items()}
            columns |= score_table(path, *summarise(scores, weights))
            for name, values in columns.items():
                listing.setdefault(name, []).extend(np.asarray(values, dtype=object).tolist())
        options, path, scores, weights, predictions = outcomes[winner]
        return cls(path, scores, weights, predictions, options, metric, sign, listing)

    def index(self, rule: str = "min") -> int:
        """The position in `path` of the model that `select` returns."""
        path, losses = self.path, self.sign * self.mean
        losses = np.where(np.isnan(losses) | ~path.converged & path.converged.any(), np.inf, losses)
        complexity = path.sizes if path.lambdas is None else -path.lambdas
        best = np.lexsort((complexity, losses))[0]
        if one_of(rule, "rule (for a criterion, use cv.path.select)", RULES) == "min":
            return int(best)
        return int(np.lexsort((losses, complexity, ~(losses <= losses[best] + self.se[best])))[0])

    def select(self, rule: str = "min") -> Fit:
        """The best-scoring model ("min"), or the simplest within a standard error of it ("1se")."""
        return self.path[self.index(rule)]

    def table(self) -> dict[str, Any]:
        """A dict of columns with a row for each model of each setting."""
        return {name: np.array(values) for name, values in self.listing.items()}

    def plot(self, *, ax: Axes | None = None, against: str | None = None) -> Axes:
        """Draw the scores with error bars and both choices. The options are `Path.plot`'s."""
        from regpath.plots.validation import plot_validation

        return plot_validation(self, ax, against)

    def _sections(self) -> list[Section]:
        rows = [self.index("min"), self.index("1se")]
        columns = score_table(self.path, self.mean, self.se)
        title = f"{len(self.scores)}-fold {self.metric} of {summaries.heading(self.path.context)}"
        best = ", ".join(f"{name}={value!r}" for name, value in self.best_options.items())
        table = {"rule": ["min", "1se"]} | {name: values[rows] for name, values in columns.items()}
        return [title + (f"; best with {best}" if best else ""), table]
