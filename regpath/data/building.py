"""Check a caller's arguments and build the problem."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from regpath._options import flag
from regpath._types import Data, Selection
from regpath._vectors import check_rows, numbers, read_offset, read_weights
from regpath.data.design import Design
from regpath.data.gram import Gram
from regpath.data.problem import GramProblem, Problem, Settings
from regpath.data.reading import check_alignment, is_lazy, read, response_for
from regpath.data.rows import TALL_GRAM, DesignProblem, RowProblem
from regpath.data.schema import Schema
from regpath.data.streamed import StreamedProblem
from regpath.families import Family, Gaussian, as_family
from regpath.families.mismatch import mismatch

LARGE_MAP = 2**25  # entries of a map, 256 MB as float64, beyond which a tall one is streamed
STREAMED_COLUMNS = 1000  # beyond this, holding the few in use beats a pass for every gradient


def make_problem(
    X: Data,
    y: Data = None,
    family: str | Family = "gaussian",
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    intercept: bool = True,
    standardize: bool = True,
    columns: Selection | None = None,
    *,
    penalised: bool = True,
    schema: Schema | None = None,
    operators: bool = False,
) -> Problem:
    """A `Problem` passes through as it is, which is how cross-validation calls a method.

    Unless `penalised`, a categorical column loses its first level. A `schema` fixes the encoding.
    """
    if isinstance(X, Problem):
        return X
    family = as_family(family)
    given = weights is not None, offset is not None
    settings = Settings(flag(intercept, "intercept"), flag(standardize, "standardize"), *given)
    if isinstance(X, Gram):
        if not isinstance(family, Gaussian) or not (y is weights is offset is None):
            raise ValueError(
                "A Gram stands for X and y in a gaussian fit: pass no y, weights, offset or other "
                "family with it. Gram.from_data takes the weights."
            )
        return gram_problem(X, settings, columns)
    if y is None:
        raise ValueError("y is missing; only a Gram is passed without one.")

    if isinstance(y, str):
        raise ValueError(
            f"y must hold values, not a name: pass X.drop(columns={y!r}) and X[{y!r}]."
        )
    check_alignment(X, y=y, weights=weights, offset=offset)
    keeps_level = schema is None and family.has_intercept and not settings.intercept
    design, schema = read(X, schema, not penalised, operators)
    if keeps_level and (full := schema.spanning_constant()) != schema:
        design, schema = read(X, full)
    if columns is not None:
        design = design.take(schema.resolve(columns, "columns"))
    kind = problem_kind(X, design, family)
    try:
        if kind is not RowProblem and isinstance(family, Gaussian):
            response, classes = response_for(design, y), None
        else:
            response, classes = family.read(y)
        check_rows(response, "y", design.n)
    except ValueError:
        if message := mismatch(y, family):
            raise ValueError(message) from None
        raise
    weights = read_weights(weights, design.n)
    offset = read_offset(offset, design.n, family.width(classes))
    return kind(design, family, response, classes, weights, offset, settings)


def problem_kind(X: Data, design: Design, family: Family) -> type[DesignProblem]:
    """Tall data outside memory is streamed, unless the loss ties its rows together, as in Cox."""
    if design.p > design.n or not family.has_intercept:
        return RowProblem
    if is_lazy(X) and design.p <= TALL_GRAM:
        from regpath.data.cluster import ClusterProblem

        return ClusterProblem
    large = isinstance(X, np.memmap) and design.size > LARGE_MAP and design.p <= STREAMED_COLUMNS
    return StreamedProblem if large and not isinstance(family, Gaussian) else RowProblem


def gram_problem(gram: Gram, settings: Settings, columns: Selection | None) -> GramProblem:
    if gram.response is None:
        raise ValueError("This Gram has no response: give from_data a y, or call with_response.")
    schema = gram.schema
    index = np.arange(schema.width) if columns is None else schema.resolve(columns, "columns")
    index = index[index != gram.response]
    return GramProblem(gram.moments, index, gram.response, schema, index, settings)


def require_one_predictor(problem: Problem, method: str) -> None:
    if problem.width > 1:
        raise ValueError(
            f"{method} fits one linear predictor, and multinomial has several. "
            "Use lasso_path, enet_path or ridge_path."
        )


def require_rows(problem: Problem, purpose: str) -> RowProblem:
    """The problem with its columns to be gathered here, even if they are Dask's."""
    if not isinstance(problem, DesignProblem):
        raise ValueError(f"{purpose} needs the rows of X and y, not a summary of them.")
    y = numbers(problem.y, "y") if problem.gaussian else problem.y
    vectors = y, problem.classes, problem.weights, problem.offset
    return RowProblem(problem.design, problem.family, *vectors, problem.settings)
