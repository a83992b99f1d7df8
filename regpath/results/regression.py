"""An unpenalised fit with its inference and diagnostics."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from regpath._options import number, one_of
from regpath._types import Floats
from regpath.results import summaries
from regpath.results.fit import Fit
from regpath.results.tables import Section

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def by_row(name: str, doc: str) -> Any:
    return property(lambda fit: fit.path.facts.get(name, [None])[0], doc=doc)


class Regression(Fit):
    """What `regress` and `Fit.refit` return.

    The attributes of rows are None for a `Gram` or streamed data. Outside gaussian,
    `cooks_distance` and `press` leave a row out by one Newton step.
    """

    fitted = by_row("fitted", "Each row's predicted response.")
    residuals = by_row(
        "residuals",
        "y less the fit for gaussian and multinomial, martingale residuals for Cox, and deviance "
        "residuals otherwise.",
    )
    leverage = by_row(
        "leverage",
        "Each row's share of the information, summing to `df`: the diagonal of the hat matrix, "
        "where there is one.",
    )
    cooks_distance = by_row("cooks_distance", "How far leaving out each row would move the fit.")
    press = by_row(
        "press",
        "The weighted sum of squared leave-one-out errors, Pearson's outside gaussian; for Cox, "
        "the leave-one-out deviance.",
    )

    @property
    def aliased(self) -> list[str]:
        """The columns left out because they are constant or depend on earlier ones."""
        context = self.path.context
        return [context.schema.name(j) for j in context.extras["aliased"]]

    @property
    def dispersion(self) -> float:
        """The estimated noise variance or dispersion, or 1 where the family fixes it."""
        return self.path.context.dispersion()

    @property
    def std_errors(self) -> Floats:
        """Shaped like `coef`, with NaN outside the model. The intercept's is in `table()`."""
        return self._like_coef(self.path.facts["std_errors"][0])

    @property
    def p_values(self) -> Floats:
        """Two-sided, shaped like `coef`. They are optimistic after selection on the same rows."""
        return self._like_coef(self._inference(0.95)["p_value"])

    def _like_coef(self, by_term: Floats) -> Floats:
        out = np.full((self.path.context.schema.width, by_term.shape[1]), np.nan)
        out[self.path.used] = by_term[int(self.path.context.intercept) :]
        return out.reshape(self.coef.shape)

    def _inference(self, level: float) -> dict[str, Floats]:
        from scipy import special

        path = self.path
        coefs = np.concatenate([path.levels[: int(path.context.intercept)], path.values[0]])
        errors, tail = path.facts["std_errors"][0], (1 - level) / 2
        with np.errstate(divide="ignore", invalid="ignore"):
            statistics = coefs / errors
        if self.family.free_dispersion:
            df = path.context.extras["residual_df"]
            name, cdf, quantile = "t", partial(special.stdtr, df), partial(special.stdtrit, df)
        else:
            name, cdf, quantile = "z", special.ndtr, special.ndtri
        margins = -quantile(tail) * errors
        return {
            "coef": coefs,
            "std_error": errors,
            name: statistics,
            "p_value": 2 * cdf(-np.abs(statistics)),
            "lower": coefs - margins,
            "upper": coefs + margins,
        }

    def table(self, level: float = 0.95) -> dict[str, Any]:
        """Estimates, standard errors, tests and Wald intervals of confidence `level`."""
        inference = self._inference(number(level, "level", 0, 1, strict=True))
        terms, width = summaries.fit_table(self)["term"], self.path.levels.shape[1]
        table: dict[str, Any] = {"term": [term for term in terms for _ in range(width)]}
        if width > 1:
            table["class"] = np.tile(self.classes, len(terms))
        return table | {name: values.ravel() for name, values in inference.items()}

    def plot(self, kind: str = "residuals", *, ax: Axes | None = None, **options: Any) -> Axes:
        """Draw the "residuals" against the fit, or the "coefficients" as `Fit.plot` does."""
        from regpath.plots.residuals import plot_residuals

        if one_of(kind, "kind", ("residuals", "coefficients")) == "coefficients":
            return super().plot(ax=ax, **options)
        return plot_residuals(self, ax, **options)

    def _sections(self) -> list[Section]:
        notes = [f"{self.path.context.extras['residual_df']} residual degrees of freedom"]
        if self.path.context.gaussian:
            notes += [f"residual standard error {self.dispersion**0.5:.6g}"]
            notes += [f"R squared {1 - self.deviance / (self.null_deviance or np.nan):.4f}"]
        if self.press is not None:
            notes += [f"PRESS {self.press:.6g}"]
        sections = [*summaries.fit_sections(self), ", ".join(notes)]
        if self.aliased:
            sections += [f"Left out, as constant or dependent: {', '.join(self.aliased)}"]
        return sections
