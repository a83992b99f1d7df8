"""Every function on data that comes in pieces, and what it may hold of that data at once."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import regpath as rp
from regpath.data import building, chunked, dense, paged, rows, streamed
from regpath.diagnostics import collinearity
from regpath.results import shrinkage
from regpath.solvers import products
from tests.conftest import Huber, assert_same_path, recomputed_kkt, sample
from tests.data.test_dask import client, synchronous  # noqa: F401

FEW = {"n_lambdas": 3, "lambda_min_ratio": 0.3}
on_a_cluster = pytest.mark.usefixtures("client")
in_process = pytest.mark.usefixtures("synchronous")


def lazy(array, rows=70):
    return da.from_array(array, (rows, *array.shape[1:]))


@on_a_cluster
@pytest.mark.parametrize("family", ["binomial", "multinomial"])
def test_categories_text_labels_and_weights_from_one_frame(family):
    X, y = sample(family, 120, 2)
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(
        kind=pd.Categorical(np.tile(list("qpr"), 40), list("rqp")),
        y=np.array(["no", "yes", "maybe"])[y.astype(int)],
        w=np.arange(120) % 4,
    )
    parts, names = dd.from_pandas(frame, 2), ["a", "b", "kind"]
    path, expected = (
        rp.lasso_path(d[names], d["y"], weights=d["w"], family=family, lambdas=[0.05])
        for d in (parts, frame)
    )
    assert path.feature_names == expected.feature_names
    assert_allclose(path.predict(parts).compute(), expected.predict(frame), atol=1e-5)
    assert_array_equal(path.predict(parts, kind="class"), expected.predict(frame, kind="class"))
    assert_allclose(path.score(parts, parts["y"]), expected.score(frame, frame["y"]), rtol=1e-5)


@on_a_cluster
def test_a_custom_family_reaches_the_workers():
    class Local(rp.Family):
        loss, gradient, curvature = (
            lambda self, y, eta: np.logaddexp(eta - y, y - eta),
            lambda self, y, eta: np.tanh(eta - y),
            lambda self, y, eta: 1 - np.tanh(eta - y) ** 2,
        )

    X, y = sample(n=140, p=3)
    assert_same_path(*(rp.lasso_path(x, y, family=Local(), lambdas=[0.1]) for x in (lazy(X), X)))


@in_process
@pytest.mark.parametrize("family", ["gaussian", "poisson", "multinomial", "cox", Huber()], ids=str)
@pytest.mark.parametrize("p", [4, 300])
def test_unknown_chunk_sizes_and_a_chunk_of_no_weight(family, p):
    X, y = sample(family if isinstance(family, str) else "gaussian", 150, p)
    weights, kept = (np.arange(150) >= 50) * 1.5, np.arange(150) % 7 > 0
    offset = np.cos(np.arange(450.0)).reshape(150, 3)
    arrays = X, y, weights, offset if family == "multinomial" else offset[:, 0]
    path, expected = (
        rp.lasso_path(X, y, weights=weights, offset=offset, family=family, **FEW)
        for X, y, weights, offset in (
            [lazy(array, 50)[lazy(kept, 50)] for array in arrays],
            [array[kept] for array in arrays],
        )
    )
    assert_same_path(path, expected)


USES = {
    "Gram": lambda X, y: rp.Gram.from_data(X, y, weights=y**2).covariance,
    "vif": lambda X, y: list(rp.vif(X, weights=y**2).values()),
    "correlation": lambda X, y: rp.correlation(X).values,
    "polynomial": lambda X, y: rp.polynomial_path(X[:, 0], y, max_degree=3).predict(X[:, 0]),
    "regress": lambda X, y: rp.regress(X, y).std_errors,
    "logistic": lambda X, y: rp.regress(X, y > 0, family="binomial").std_errors,
    "refit": lambda X, y: rp.lasso_path(X, y)[10].refit(X, y).coef,
    "relax": lambda X, y: rp.lasso_path(X, y > 0, family="binomial", relax=1, **FEW).coefs,
    "norms": lambda X, y: rp.lasso_path(X, y, l1_norms=[0.5]).coefs,
    "score": lambda X, y: rp.ridge_path(X, y).score(X, y, metric="mae", weights=y**2),
    "cp": lambda X, y: rp.enet_path(X, y).criterion("cp"),
    "gamma aic": lambda X, y: rp.lasso_path(X, y**2, family="gamma", **FEW).criterion("aic"),
    "empty predict": lambda X, y: rp.lasso_path(X, y)[0].predict(X),
    "empty score": lambda X, y: rp.lasso_path(X, y)[0].score(X, y),
    "empty refit": lambda X, y: rp.lasso_path(X, y)[0].refit(X, y).intercept,
    "empty logistic": lambda X, y: rp.regress(X, y > 0, family="binomial", columns=[]).intercept,
    "smoother": lambda X, y: rp.RidgeSmoother(X, 0.1).leverage,
}


@on_a_cluster
@pytest.mark.parametrize("use", USES)
def test_tall_uses_equal_memory(use):
    X, y = sample(n=140, p=4)
    y = y - y.mean()
    assert_allclose(USES[use](lazy(X), lazy(y, 50)), USES[use](X, y), rtol=1e-5, atol=1e-6)


WIDE_USES = {
    "folds": lambda X, y: rp.cross_validate(rp.lasso_path, X, y, folds=3, **FEW).scores,
    "l0": lambda X, y: rp.l0_path(X, y, max_size=4).coefs,
    "logistic l0": lambda X, y: rp.l0_path(X, y > 0, family="binomial", max_size=2).coefs,
    "stepwise": lambda X, y: rp.stepwise(X, y, criterion="ebic", max_size=3).coefs,
    "ridge": lambda X, y: rp.ridge_path(X, y, n_lambdas=4).criterion("press"),
    "logistic ridge": lambda X, y: rp.ridge_path(X, y > 0, family="binomial", lambdas=[1]).df,
    "elastic net": lambda X, y: rp.enet_path(X, y, **FEW).df,
}


@in_process
@pytest.mark.parametrize("use", WIDE_USES)
def test_wide_uses_equal_memory(use):
    X, y = sample(n=50, p=700)
    y = y - y.mean()
    found = WIDE_USES[use](da.from_array(X, (30, 400)), lazy(y))
    assert_allclose(found, WIDE_USES[use](X, y), rtol=1e-5, atol=1e-6)


@pytest.fixture
def copies(monkeypatch):
    """The number of entries in each part of X that is gathered or has its rows copied."""
    sizes = []

    def watch(kind, name):
        real = getattr(kind, name)

        def watched(self, *rows):
            sizes.append(self.p * (len(rows[0]) if rows else self.n))
            return real(self, *rows)

        monkeypatch.setattr(kind, name, watched)

    watch(dense.Dense, "gather")
    watch(dense.Dense, "rows")
    watch(chunked.Chunked, "gather")
    monkeypatch.setattr(collinearity, "BLOCK", 500)
    return sizes


def mapped(X, folder):
    np.save(folder / "X.npy", X)
    return np.load(folder / "X.npy", mmap_mode="r")


@in_process
@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("kind", ["map", "dask"])
def test_correlation_never_holds_x_whole(copies, tmp_path, kind, missing):
    X, _ = sample(n=400, p=5)
    if missing:
        X[:150, 1] = X[::3, 2] = np.nan
    found = rp.correlation(lazy(X) if kind == "dask" else mapped(X, tmp_path))
    assert_allclose(found.values, pd.DataFrame(X).corr(), atol=1e-12)
    assert max(copies, default=0) <= 500


def test_the_folds_of_a_map_are_summarised_with_no_copy(copies, tmp_path):
    X, y = sample(n=40_000, p=3)
    cv = rp.cross_validate(rp.lasso_path, mapped(X, tmp_path), y, folds=2, **FEW)
    assert not copies
    by_rows = rp.cross_validate(rp.lasso_path, X, y, folds=2, keep=True, **FEW)
    assert_allclose(cv.scores, by_rows.scores)


@pytest.mark.parametrize("family", ["binomial", "multinomial"])
def test_wide_ridge_keeps_no_copy_of_x_and_has_the_same_df(family):
    X, y = sample(family, 30, 200)
    options = {"family": family, "lambdas": [5, 0.5], "weights": np.arange(30) % 5}
    options |= {"penalty_factor": np.minimum(np.arange(200), 7)}
    X[:, 9] = 1
    path = rp.ridge_path(X, y, **options)
    assert max(np.size(kept) for kept in path.context.extras.values()) <= 30**2
    assert_allclose(path.df, rp.ridge_path(sparse.csc_array(X), y, **options).df, rtol=1e-5)


@pytest.mark.parametrize("family", ["binomial", "multinomial", "gamma"])
def test_a_large_tall_map_is_streamed_and_never_held(monkeypatch, tmp_path, family):
    X, y = sample(family, 900, 6)
    X = np.round(4 * X).astype(np.int8)
    options = {"family": family, "weights": np.arange(900) % 3, "columns": range(5), **FEW}
    expected = rp.cross_validate(rp.enet_path, X, y, folds=3, **options)
    monkeypatch.setattr(building, "LARGE_MAP", 1000)
    monkeypatch.setattr(streamed, "HELD", 1200)
    monkeypatch.setattr(rows.RowProblem, "objective", None)  # which would hold the columns
    cv = rp.cross_validate(rp.enet_path, mapped(X, tmp_path), y, folds=3, n_jobs=2, **options)
    assert_allclose(cv.path.coefs, expected.path.coefs, atol=1e-6)
    assert_allclose(cv.path.df, expected.path.df, rtol=1e-5)
    assert_allclose(cv.scores, expected.scores, rtol=1e-5)


@in_process
@pytest.mark.parametrize("seed", range(4))
def test_separable_classes_are_certified_to_their_own_rounding_error(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60, 6))
    y = X[:, 0] + X[:, 1] > 1.5
    lambdas = [1e-2, 1e-6, 1e-10]
    path = rp.lasso_path(lazy(X), y, family="binomial", lambdas=lambdas)
    assert path.converged.all()
    assert recomputed_kkt(path, X, y, family="binomial").max() <= 1e-6


@in_process
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["streamed", "paged"])
def test_means_far_from_zero_cost_no_digits(monkeypatch, tmp_path, kind, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60, 6))
    y = rng.poisson(np.exp(2 * X[:, 0] + 3))
    X += 75
    monkeypatch.setattr(paged, "PAGE", 1)
    monkeypatch.setattr(paged, "NARROWEST", 2)
    data = lazy(X) if kind == "streamed" else mapped(X, tmp_path)
    path = rp.lasso_path(data, y, family="poisson", lambdas=[1e-10, 1e-13, 0])
    assert path.converged.all()
    assert recomputed_kkt(path, X, y, family="poisson").max() <= 1e-6


WIDE_NETS = {
    "plain": {},
    "binomial": {"family": "binomial", "weights": np.arange(30) % 5},
    "multinomial": {"family": "multinomial", "intercept": False},
    "unpenalised": {"penalty_factor": np.minimum(np.arange(200) // 3, 7), "bounds": (-0.3, 0.3)},
    "unsorted": {"lambdas": [0.05, 9, 0.5, 0.01, 2], "standardize": False},
}


@in_process
@pytest.mark.parametrize("case", WIDE_NETS)
@pytest.mark.parametrize("kind", ["map", "dask"])
def test_a_wide_elastic_net_has_its_df_from_blocks(copies, monkeypatch, tmp_path, kind, case):
    options = {"l1_ratio": 0.02, "n_lambdas": 8} | WIDE_NETS[case]
    X, y = sample(options.get("family", "gaussian"), 30, 200)
    data = mapped(X, tmp_path) if kind == "map" else lazy(X)
    expected = rp.enet_path(X, y, **options)
    monkeypatch.setattr(products, "BLOCK", 1)
    copies.clear()
    path = rp.enet_path(data, y, **options)
    assert len(path.used) > 64
    assert kind == "dask" or max(copies) <= 30 * 64  # Dask's small X is loaded as one page
    assert not path.context.extras
    assert_allclose(path.df, expected.df, rtol=1e-5)


def test_the_rows_products_survive_the_exit_of_a_huge_column():
    X, y = sample(n=10, p=30)
    problem, ridge = building.make_problem(X, y), np.append(1e-18, np.ones(29))
    moved, fresh = (products.RowProducts(problem, np.arange(30), ridge) for _ in range(2))
    moved.move_to(ridge > 0)
    assert_allclose(moved.move_to(ridge == 1), fresh.move_to(ridge == 1))


def test_folds_do_not_read_a_map_for_their_df(monkeypatch, tmp_path):
    X, y = sample(n=30, p=200)
    options = {"l1_ratio": 0.02, "folds": 3, "n_lambdas": 5, "lambda_min_ratio": 0.01}
    calls, real = [], shrinkage.df_by_blocks
    monkeypatch.setattr(shrinkage, "df_by_blocks", lambda *a: calls.append(a) or real(*a))
    cv = rp.cross_validate(rp.enet_path, mapped(X, tmp_path), y, **options)
    assert len(calls) == 1
    assert_allclose(cv.path.df, rp.cross_validate(rp.enet_path, X, y, **options).path.df, 1e-5)


def own_lasso(X, y, **options):
    return rp.lasso_path(X, y, **options)


HOLD_ALL = {
    "smoother": lambda X, y: rp.RidgeSmoother(X, 1),
    "regress": rp.regress,
    "logistic": lambda X, y: rp.regress(X, y, family="binomial"),
    "subsets": lambda X, y: rp.best_subsets(X, y, max_size=2),
    "logistic subsets": lambda X, y: rp.best_subsets(X, y, family="binomial", max_size=2),
    "own method": lambda X, y: rp.cross_validate(own_lasso, X, y),
}


@pytest.mark.parametrize("shape", [(20_000, 15_000), (15_000, 20_000)])
@pytest.mark.parametrize("use", HOLD_ALL)
def test_what_is_as_large_as_a_map_is_refused_before_it_is_read(monkeypatch, tmp_path, use, shape):
    X = np.memmap(tmp_path / "holes", np.int8, "w+", shape=shape)
    monkeypatch.setattr("regpath._memory.spare_memory", lambda: 2e8)
    monkeypatch.setattr(dense.Dense, "block", None)
    with pytest.raises(MemoryError, match=r"needs [\d,.]+ GB"):
        HOLD_ALL[use](X, np.arange(len(X)) % 2)


@in_process
@pytest.mark.parametrize("kind", ["map", "array", "frame"])
def test_a_callers_method_is_cross_validated_on_pieces(monkeypatch, tmp_path, kind):
    X, y = sample(n=90, p=3)
    expected = rp.cross_validate(rp.lasso_path, X, y, folds=3, **FEW).scores
    monkeypatch.setattr(dense, "PIECE", 50)
    if kind == "frame":
        X, y = (dd.from_pandas(part, 2) for part in (pd.DataFrame(X), pd.Series(y)))
    else:
        X = mapped(X, tmp_path) if kind == "map" else lazy(X)
    assert_allclose(rp.cross_validate(own_lasso, X, y, folds=3, **FEW).scores, expected, 1e-6)
