"""Ridge regression."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from regpath._runtime import running
from regpath._types import Data, PerColumn, Selection
from regpath.data.building import make_problem
from regpath.data.problem import Problem
from regpath.data.rows import RowProblem
from regpath.families import Family
from regpath.methods.enet import ElasticNetPath, Options
from regpath.methods.grid import Grid
from regpath.methods.wrapping import make_context, make_path
from regpath.results.path import Path
from regpath.solvers.penalty import ElasticNet
from regpath.solvers.spectral import ColumnSpectrum, RowSpectrum, Spectrum

TOL = 1e-6
LARGEST_SPARSE = 3000  # the smaller side of sparse data up to which a decomposition is quicker


def ridge_path(
    X: Data,
    y: Data = None,
    *,
    family: str | Family = "gaussian",
    lambdas: ArrayLike | None = None,
    n_lambdas: int = 100,
    penalty_factor: PerColumn | None = None,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    intercept: bool = True,
    standardize: bool = True,
    columns: Selection | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Path:
    """Ridge: the weighted mean loss plus ``lam / 2 * sum(f * (coef * scales) ** 2)``.

    A gaussian path comes from one decomposition, with exact `df` and, from rows in memory, the
    leave-one-out error ``criterion("press")``. Other families and large sparse data are solved
    iteratively. The automatic grid runs from an effective df near 0 to near the rank. The
    options are those of `enet_path`.

    Examples
    --------
    >>> import regpath as rp
    >>> X, y, _ = rp.simulate(50, 200)
    >>> fit = rp.ridge_path(X, y).select("press")
    >>> bool(1 < fit.df < 50)
    True
    """
    grid = Grid(lambdas, n_lambdas)
    problem = make_problem(X, y, family, weights, offset, intercept, standardize, columns)
    with running("ridge_path", problem.work, n_jobs, progress, threaded_blas=problem.gaussian):
        path = in_closed_form(problem, grid, penalty_factor)
        return path or ElasticNetPath("ridge_path", problem, Options(0, penalty_factor)).along(grid)


def in_closed_form(problem: Problem, grid: Grid, penalty_factor: PerColumn | None) -> Path | None:
    """None if there is no closed form, or if it misses the certificate.

    It can where penalties differ by many orders of magnitude, which the iterative route bears.
    """
    rows = problem if isinstance(problem, RowProblem) else None
    if not problem.gaussian or (
        rows and rows.design.sparse and min(rows.design.n, rows.p) > LARGEST_SPARSE
    ):
        return None
    spectrum: Spectrum
    if rows and rows.p > rows.design.n:
        spectrum = RowSpectrum(rows, ElasticNet(rows, 0, 1, penalty_factor))
    else:
        problem = gram = problem.gram()
        spectrum = ColumnSpectrum(gram, ElasticNet(gram, 0, 1, penalty_factor), rows)
    falling = grid.falling(spectrum.ends)
    lambdas = falling[grid.order(falling)]
    models = spectrum.models(lambdas, TOL)
    if not models.kkt.max() <= TOL:
        return None
    facts: dict[str, Any] = {"lambdas": lambdas, "df": spectrum.df(lambdas), "kkt": models.kkt}
    if rows:
        facts["press"] = spectrum.press(rows, lambdas)
    context = make_context(problem, "ridge_path", "lambdas", problem.response_variance / 2)
    return make_path(problem, context, models, converged=models.kkt <= TOL, **facts)
