from functools import partial

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

import regpath as rp
from tests import oracle, reference
from tests.conftest import call, every_family, sample

LABELS = np.arange(80) % 4
WEIGHTS = np.arange(80) % 7 / 2
lasso = partial(rp.cross_validate, rp.lasso_path)


def looped(method, X, y, metric="deviance", weights=WEIGHTS, offset=None, **options):
    """Scores (fold, model) of fits that never see the test rows."""

    def arrays(rows):
        return {"weights": weights[rows], "offset": None if offset is None else offset[rows]}

    def score(test):
        path = call(method, X[~test], y[~test], **arrays(~test), **options)
        if options.get("family") != "cox" or metric != "deviance":
            return path.score(X[test], y[test], metric=metric, **arrays(test))
        whole, train = (
            path.score(X[rows], y[rows], **arrays(rows)) * weights[rows].sum()
            for rows in (slice(None), ~test)
        )
        return (whole - train) / weights[test].sum()

    return np.array([score(k == LABELS) for k in range(4)])


def fold_of(X, y, **options):
    """Each row's fold, told apart by the intercept of its null model."""
    predictions = lasso(X, y, lambdas=[1e6], keep=True, **options).predictions
    return np.unique(predictions[:, 0], return_inverse=True)[1]


@pytest.mark.parametrize("name", reference.load("cv_glmnet"))
def test_matches_cv_glmnet(name):
    case = reference.load("cv_glmnet")[name]
    X, y, extra = reference.arrays(case)
    folds = reference.load("data")[case["data"]]["folds"]
    cv = lasso(X, y, family=case["family"], folds=folds, lambdas=case["lambdas"], **extra)
    assert_allclose([cv.mean, cv.se], [case["mean"], case["se"]], rtol=1e-5)
    assert_allclose(cv.select("min").lam, case["lambda_min"])
    assert_allclose(cv.select("1se").lam, case["lambda_1se"])


@every_family
@pytest.mark.parametrize("method", [rp.enet_path, rp.ridge_path])
def test_matches_a_loop_over_folds(method, family):
    X, y = sample(family)
    offset = np.sin(np.arange(240)).reshape(80, 3)[:, slice(3) if family == "multinomial" else 0]
    options = {"family": family, "weights": WEIGHTS, "offset": offset, "lambdas": [0.02, 0.3, 0.1]}
    cv = call(partial(rp.cross_validate, method), X, y, folds=LABELS, **options)
    scores = looped(method, X, y, **options)
    assert_allclose(cv.scores, scores, rtol=1e-5)
    assert_allclose(cv.mean, np.average(scores, 0, np.bincount(LABELS, WEIGHTS)), rtol=1e-5)
    assert_allclose(cv.path.coefs, call(method, X, y, **options).coefs, atol=1e-5)


@pytest.mark.parametrize("keep", [False, True], ids=["moments", "rows"])
@pytest.mark.parametrize(
    "options",
    [
        {"intercept": False},
        {"standardize": False},
        {"columns": [6, 1, 3]},
        {"relax": 1},
        {"l1_norms": [0.5, 0, 2], "lambdas": None},
        {"penalty_factor": [0, np.inf, 1, 1, 2, 2, 1, 1], "bounds": (-0.3, 0.4)},
    ],
    ids=lambda options: next(iter(options)),
)
@pytest.mark.parametrize("store", [np.array, sp.csr_array])
def test_both_routes_honour_options(store, options, keep):
    X, y = sample()
    X[:, 3] = LABELS == 0  # constant in one training set
    options = {"lambdas": [0.3, 0.02, 0.3], "weights": WEIGHTS} | options
    cv = lasso(store(X), y, folds=LABELS, keep=keep, **options)
    assert_allclose(cv.scores, looped(rp.lasso_path, X, y, **options), rtol=1e-5)


def largest_error(y, predicted, sample_weight=None):
    return np.max(np.abs(y - predicted) * sample_weight)


@pytest.mark.parametrize(
    ("family", "metric", "best"),
    [
        ("gaussian", "mse", np.min),
        ("gaussian", "mae", np.min),
        ("poisson", largest_error, np.min),
        ("binomial", "auc", np.max),
        ("binomial", "misclassification", np.min),
        ("multinomial", "misclassification", np.min),
        ("cox", "concordance", np.max),
    ],
)
def test_metrics_and_rules(family, metric, best):
    X, y = sample(family)
    options = {"family": family, "metric": metric, "lambdas": np.geomspace(0.02, 1, 12)}
    cv = lasso(X, y, folds=LABELS, weights=WEIGHTS, **options)
    assert_allclose(cv.scores, looped(rp.lasso_path, X, y, **options), rtol=1e-5)
    at = cv.index("min")
    assert cv.mean[at] == best(cv.mean)
    assert cv.select("1se").lam == cv.path.lambdas[abs(cv.mean - cv.mean[at]) <= cv.se[at]].max()


@pytest.mark.parametrize("family", ["gaussian", "binomial", "cox"])
def test_degrees_are_matched_and_the_lowest_is_simplest(family):
    X, y = sample(family, p=1)
    options = {"family": family, "max_degree": 2}
    cv = rp.cross_validate(rp.polynomial_path, X, y, folds=LABELS, weights=WEIGHTS, **options)
    assert_allclose(cv.scores, looped(rp.polynomial_path, X, y, **options), rtol=1e-6)
    assert cv.select("1se").degree == np.argmax(cv.mean <= cv.mean.min() + cv.se[cv.index()])


def test_a_degree_that_one_fold_cannot_reach_cannot_win():
    x = np.append(np.arange(39) % 3, 3.0)
    cv = rp.cross_validate(rp.polynomial_path, x, x**3, folds=4)
    assert_array_equal(np.isnan(cv.mean), [False, False, False, True])
    assert cv.select().degree < 3


def test_a_setting_that_one_fold_cannot_solve_cannot_win():
    x = np.linspace(-1, 1, 80)
    y = x > 0
    y[32] = True  # the classes are separable without this row
    with pytest.warns(rp.ConvergenceWarning, match="No finite fit"):
        cv = lasso(x, y, family="binomial", folds=LABELS, grid={"lambdas": [[0], [0.3]]})
    assert cv.select().lam == 0.3


def test_leave_one_out_is_press():
    X, y = sample(n=20, p=3)
    assert_allclose(20 * lasso(X, y, folds="loo", lambdas=[0]).mean, rp.regress(X, y).press)


def test_a_ridge_path_keeps_its_leave_one_out_error():
    X, y = sample()
    path = rp.cross_validate(rp.ridge_path, X, y).path
    assert_allclose(path.criterion("press"), rp.ridge_path(X, y).criterion("press"))


def test_random_folds_are_even_and_seeded():
    X, y = sample()
    folds = fold_of(X, y, folds=7)
    assert sorted(np.bincount(folds)) == [11] * 4 + [12] * 3
    assert_array_equal(folds, fold_of(X, y, folds=7))
    assert (folds != fold_of(X, y, folds=7, seed=1)).any()


@pytest.mark.parametrize(("folds", "count"), [(4, 4), ("loo", 16)])
def test_groups_stay_together(folds, count):
    groups = (np.arange(80) // 5).astype(str)
    found = fold_of(*sample(), folds=folds, groups=groups).reshape(16, 5)
    assert (found == found[:, :1]).all()
    assert found.max() + 1 == count


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize("name", ["KFold", "GroupKFold", "TimeSeriesSplit", "ShuffleSplit", None])
def test_splitters(name, own):
    class Bootstrap:
        def split(self, X, y, groups):
            yield np.arange(90) % 60, np.arange(60, 80)

    splitter = getattr(pytest.importorskip("sklearn.model_selection"), name or "", Bootstrap)()
    splitter.random_state = 0
    (X, y), groups = sample(), np.arange(80) // 5 if name == "GroupKFold" else None
    method = partial(rp.lasso_path) if own else rp.lasso_path
    cv = rp.cross_validate(method, X, y, folds=splitter, groups=groups, lambdas=[0.1])
    expected = [
        rp.lasso_path(X[train], y[train], lambdas=[0.1]).score(X[test], y[test])
        for train, test in splitter.split(X, y, groups)
    ]
    assert_allclose(cv.scores, expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("family", "metric"),
    [("binomial", "auc"), ("multinomial", "deviance"), ("cox", "deviance"), ("cox", "concordance")],
)
def test_a_rare_outcome_is_spread_over_the_folds(family, metric):
    X, y = sample(family)
    rare = np.isin(np.arange(80), [3, 40])
    y = np.column_stack([y[:, 0], rare]) if family == "cox" else np.where(rare, 9, y % 9)
    y = rare if family == "binomial" else y
    for seed in range(4):
        cv = lasso(X, y, family=family, metric=metric, lambdas=[0.1], folds=3, seed=seed)
        assert np.isfinite(cv.mean).all()


@pytest.mark.parametrize("method", [rp.lasso_path, partial(rp.lasso_path)])
def test_a_class_of_one_row_is_named(method):
    y = np.array(["a", "b"] * 39 + ["a", "lone"])
    with pytest.raises(ValueError, match="(?s)fold.*'lone'"):
        rp.cross_validate(method, sample()[0], y, family="multinomial", lambdas=[0.1])


@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial", "cox"])
def test_kept_predictions_are_out_of_fold(family):
    X, y = sample(family)
    options, test = {"family": family, "lambdas": [0.2, 0.05]}, LABELS == 2
    expected = rp.lasso_path(X[~test], y[~test], **options).predict(X[test])
    cv = lasso(X, y, folds=LABELS, keep=True, **options)
    assert_allclose(cv.predictions[test], expected, atol=1e-5, rtol=1e-5)


def test_rows_of_zero_weight_make_no_fold():
    cv = lasso(*sample(), folds="loo", weights=WEIGHTS, keep=True, lambdas=[0.1])
    assert len(cv.scores) == np.count_nonzero(WEIGHTS)
    assert np.isfinite(cv.predictions[WEIGHTS > 0]).all()


def test_grid_describes_its_winner_and_lists_all():
    X, y = sample()
    grid = {"relax": [0, 1], "standardize": [True, False]}
    cv = lasso(X, y, grid=grid, n_lambdas=10, lambda_min_ratio=0.1)
    settings = [{"relax": r, "standardize": s} for r in (0, 1) for s in (True, False)]
    means = [lasso(X, y, n_lambdas=10, lambda_min_ratio=0.1, **s).mean for s in settings]
    winner = np.argmin([mean.min() for mean in means])
    assert cv.best_options == settings[winner]
    assert_allclose(cv.mean, means[winner])
    assert_allclose(cv.table()["mean"], np.concatenate(means))


@pytest.mark.parametrize("keep", [False, True])
def test_an_automatic_grid_is_extended(keep):
    X, y = sample(n=50, p=60, n_true=2, snr=500)
    options = {"penalty_factor": np.append(0.05, np.ones(59)), "folds": 5, "keep": keep}
    cv = lasso(X, y, **options)
    assert len(cv.path) > len(rp.lasso_path(X, y, penalty_factor=options["penalty_factor"]))
    assert_allclose(np.diff(np.log(cv.path.lambdas)), np.log(0.01) / 99)
    given = lasso(X, y, lambdas=cv.path.lambdas, **options)
    assert_allclose(cv.scores, given.scores, rtol=1e-4)
    if keep:
        assert_allclose(cv.predictions, given.predictions, atol=1e-4)


def test_max_size_fixes_the_keys_but_not_the_folds():
    cv = lasso(*sample(), max_size=3)
    assert cv.path.sizes.max() == 3
    assert np.isfinite(cv.scores).all()


@pytest.mark.parametrize("family", ["gaussian", "cox"])
@pytest.mark.parametrize("store", ["list", "sparse", "pandas", "polars", "pyarrow"])
def test_a_callers_own_method(store, family):
    def method(X, y, lambdas=None, weights=None):
        return rp.lasso_path(X, y, family=family, lambdas=lambdas, weights=weights, n_lambdas=5)

    X, y = sample(family)
    if store in ("list", "sparse"):
        data = X.tolist() if store == "list" else sp.coo_array(X)
    else:
        frame = getattr(pytest.importorskip(store), "table" if store == "pyarrow" else "DataFrame")
        data = frame(dict(zip("abcdefgh", X.T, strict=True)))
    cv = rp.cross_validate(method, data, y, folds=LABELS, weights=WEIGHTS.tolist())
    expected = looped(rp.lasso_path, X, y, family=family, lambdas=cv.path.lambdas)
    assert_allclose(cv.scores, expected, rtol=1e-5)


@pytest.mark.parametrize("keep", [False, True])
def test_units_do_not_matter(keep):
    X, y = sample()
    wild = X * [1e-12, 1e12, 1, 1, 1, 1, 1, 1] + [0, 0, 1e9, 0, 0, 0, 0, 0]
    plain, scaled = (lasso(*data, n_lambdas=8, keep=keep) for data in ((X, y), (wild, 1e9 * y)))
    assert_allclose(scaled.mean, 1e18 * plain.mean, rtol=1e-5)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_threads_change_nothing(family):
    one, two = (lasso(*sample(family), family=family, n_lambdas=9, n_jobs=n) for n in (1, 2))
    assert_array_equal(one.scores, two.scores)


def test_the_score_is_the_oracles_deviance():
    X, y = sample("poisson")
    fit = rp.lasso_path(X, y, family="poisson", lambdas=[0.1])[0]
    expected = oracle.deviance(y, fit.predict(X, kind="link"), family="poisson", weights=WEIGHTS)
    assert_allclose(fit.score(X, y, weights=WEIGHTS), expected / WEIGHTS.sum())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "folds"),
        ({"folds": 2.5}, "folds"),
        ({"folds": 81}, "only 80 rows"),
        ({"folds": "lo"}, "loo"),
        ({"folds": LABELS[1:]}, "folds"),
        ({"folds": 0 * LABELS}, "two folds"),
        ({"groups": LABELS}, "only 4 groups"),
        ({"groups": LABELS // 2, "folds": LABELS}, "splits a group"),
        ({"metric": "auc"}, "mse"),
        ({"grid": {"relax": 1}}, "list"),
        ({"grid": [0, 1]}, "grid"),
        ({"grid": {"weights": [None, WEIGHTS]}}, "cannot vary"),
        ({"metric": lambda y, predicted: np.nan}, "finite '<lambda>'"),
        ({"grid": {"relax": [1]}, "relax": 0}, "once"),
        ({"method": "lasso"}, "function"),
        ({"method": rp.regress}, "return a Path"),
        ({"method": lambda X, y: rp.lasso_path(X, y)}, "lambdas="),
        ({"X": rp.Gram.from_data(*sample()), "y": None}, "Gram"),
        ({"X": np.where(np.arange(80) == 57, np.nan, WEIGHTS)}, "row 57"),
    ],
)
def test_errors(options, message):
    X, y = sample()
    with pytest.raises(ValueError, match=message):
        rp.cross_validate(**{"method": rp.lasso_path, "X": X, "y": y} | options)
