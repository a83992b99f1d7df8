"""Elastic-net paths are optimal, agree with R, and obey each option."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import regpath as rp
from tests import datasets, reference
from tests.conftest import FAMILIES, assert_same_path, call, certified, every_family, sample

WEIGHTS = np.arange(80) % 4 * 0.7
FACTORS = np.array([0, 0.5, 1, np.inf, 2, 1, 1, 3])
OPTIONS = {
    "plain": {},
    "weights": {"weights": WEIGHTS},
    "offset": {"offset": np.sin(np.arange(80))},
    "penalty_factor": {"penalty_factor": FACTORS},
    "bounds": {"bounds": (-0.05, np.arange(8) / 20)},
    "non_negative": {"bounds": (0, None)},
    "columns": {"columns": [1, 2, 5]},
    "no_intercept": {"intercept": False},
    "unstandardized": {"standardize": False},
}
OPTIONS["all"] = {k: v for options in OPTIONS.values() for k, v in options.items()}
shapes = pytest.mark.parametrize("shape", [(80, 8), (40, 900)], ids=["tall", "wide"])


def options_for(family, name):
    options = dict(OPTIONS[name])
    if family == "multinomial" and "offset" in options:
        options["offset"] = np.outer(options["offset"], [1, 0, -1])
    return options


@every_family
@pytest.mark.parametrize("name", OPTIONS)
@pytest.mark.parametrize(("storage", "l1_ratio"), [(np.asarray, 1), (sparse.csc_array, 0.4)])
def test_every_option_is_certified(family, name, storage, l1_ratio):
    X, y = sample(family)
    options = options_for(family, name)
    path = certified(storage(X), y, family=family, l1_ratio=l1_ratio, n_lambdas=12, **options)
    assert path.kkt.max() <= 1e-6


@datasets.needs_data
@pytest.mark.parametrize("l1_ratio", [1, 0.5])
@pytest.mark.parametrize("name", datasets.REAL)
def test_real_sets_are_certified(name, l1_ratio):
    X, y, family = datasets.load(name)
    assert len(certified(X, y, family=family, l1_ratio=l1_ratio)) > 30


@pytest.mark.parametrize("name", reference.load("glmnet"))
def test_coefficients_are_those_of_glmnet(name):
    case = reference.load("glmnet")[name]
    X, y, extra = reference.arrays(case)
    options = {"l1_ratio": 1, "family": case["family"]} | case["options"] | extra
    path = certified(X, y, lambdas=case["lambdas"], **options)
    assert_allclose(path.coefs, case["coefs"], atol=2e-5)
    assert_allclose(path.intercepts, case["intercepts"], atol=5e-5)


@pytest.mark.parametrize("name", reference.load("glm"))
def test_lambda_zero_is_glm(name):
    case = reference.load("glm")[name]
    X, y, extra = reference.arrays(case)
    fit = certified(X, y, family=case["family"], lambdas=[0], **extra)[0]
    assert_allclose([fit.intercept, *fit.coef], case["estimates"], atol=1e-6)
    assert_allclose([fit.deviance, fit.null_deviance], [case["deviance"], case["null_deviance"]])


@every_family
@pytest.mark.parametrize("name", OPTIONS)
def test_lambda_max_is_where_the_first_column_enters(family, name):
    X, y = sample(family)
    options = options_for(family, name) | {"family": family, "l1_ratio": 0.7}
    top = certified(X, y, n_lambdas=1, **options)[0]
    below = certified(X, y, lambdas=[top.lam * (1 - 1e-4)], **options)[0]
    penalised = options.get("penalty_factor", np.ones(8)) > 0
    assert not top.coef[penalised].any()
    assert below.coef[penalised].any() == (top.lam > 0)


@pytest.mark.parametrize(("shape", "ratio"), [((80, 8), 1e-4), ((30, 60), 1e-2)])
def test_the_automatic_grid_is_geometric(shape, ratio):
    X, y = sample("gaussian", *shape)
    lambdas = rp.lasso_path(X, y).lambdas
    assert_allclose(lambdas[1:] / lambdas[:-1], ratio ** (1 / 99))
    lambdas = rp.lasso_path(X, y, n_lambdas=5, lambda_min_ratio=0.2).lambdas
    assert_allclose(lambdas, np.geomspace(1, 0.2, 5) * lambdas[0])


def test_the_automatic_grid_ends_once_nearly_all_is_explained():
    X, _ = sample()
    path = rp.lasso_path(X, X[:, 0] - X[:, 3])
    assert path.deviance[-1] < 1e-3 * path.null_deviance < path.deviance[-2]


@shapes
@every_family
def test_a_callers_grid_comes_back_in_its_order(family, shape):
    X, y = sample(family, *shape)
    path = certified(X, y, family=family, lambdas=[0.03, 50, 0.1, 0.03, 0.01])
    assert path.lambdas.tolist() == [0.03, 50, 0.1, 0.03, 0.01]
    assert_array_equal(path.coefs[0], path.coefs[3])


@shapes
@pytest.mark.parametrize("family", ["gaussian", "binomial", "cox"])
def test_one_tiny_lambda_has_the_value_that_a_path_reaches(family, shape):
    X, y = sample(family, *shape)
    whole = certified(X, y, family=family, lambdas=np.geomspace(1, 1e-4, 40))
    assert_same_path(certified(X, y, family=family, lambdas=[1e-4]), whole.take([-1]), 1e-3)


@shapes
def test_no_l1_is_ridge_at_lambda_over_s(shape):
    X, y = sample("gaussian", *shape)
    fit = rp.enet_path(X, y, l1_ratio=0, lambdas=[0.3], tol=1e-9)[0]
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    dual = np.linalg.solve(Z @ Z.T + len(y) * 0.3 / y.std() * np.eye(len(y)), y - y.mean())
    assert_allclose(fit.coef * fit.scales, Z.T @ dual, atol=1e-8)


@pytest.mark.parametrize("l1_ratio", [0, 0.5])
def test_lambda_zero_is_least_squares_even_straight_after_a_heavy_ridge(l1_ratio):
    X, y = sample(correlation=0.999)
    path = certified(X, y, l1_ratio=l1_ratio, lambdas=[0.3, 0])
    assert_allclose(path.coefs[1], np.linalg.lstsq(X - X.mean(axis=0), y, rcond=None)[0])


@every_family
def test_nothing_penalised_is_one_unshrunk_model(family):
    X, y = sample(family)
    path = certified(X, y, family=family, penalty_factor=0)
    assert len(path) == 1
    assert_allclose(path.deviance, certified(X, y, family=family, lambdas=[0]).deviance)


@shapes
def test_factor_zero_is_always_in_and_infinity_never(shape):
    X, y = sample("gaussian", *shape)
    path = rp.lasso_path(X, y, penalty_factor={1: 0, 0: np.inf})
    assert path.coefs[:, 1].all()
    assert not path.coefs[:, 0].any()
    assert_allclose(path.coefs[0, 1], np.polyfit(X[:, 1], y, 1)[0])


@shapes
@pytest.mark.parametrize("l1_ratio", [1, 0.5, 0])
@pytest.mark.parametrize(("unit", "factor"), [(1e-9, 1), (1e9, 1), (1, 1e-7), (1, 1e7)])
def test_the_units_of_y_and_of_the_factors_do_not_matter(unit, factor, l1_ratio, shape):
    X, y = sample("gaussian", *shape)
    options = {"l1_ratio": l1_ratio, "n_lambdas": 10}
    plain = rp.enet_path(X, y, **options)
    path = certified(X, y * unit, penalty_factor=factor, **options)
    assert_allclose(path.lambdas * factor / unit, plain.lambdas)
    assert_allclose(path.coefs / unit, plain.coefs, atol=1e-5)


@shapes
@pytest.mark.parametrize("max_size", [0, 3])
@pytest.mark.parametrize("family", ["gaussian", "multinomial", "cox"])
def test_max_size_ends_a_path_before_its_first_larger_model(family, max_size, shape):
    X, y = sample(family, *shape)
    whole = rp.lasso_path(X, y, family=family)
    path = rp.lasso_path(X, y, family=family, max_size=max_size)
    assert_same_path(path, whole.take(slice(np.argmax(whole.sizes > max_size))))


@shapes
def test_columns_is_the_fit_to_those_columns_at_full_width(shape):
    X, y = sample("poisson", *shape)
    picks = np.arange(1, shape[1])
    path, part = (
        rp.lasso_path(X, y, family="poisson", columns=picks),
        rp.lasso_path(X[:, picks], y, family="poisson"),
    )
    assert_allclose(path.coefs, np.insert(part.coefs, 0, 0, axis=1), atol=1e-5)


@pytest.mark.parametrize("family", [name for name in FAMILIES if name != "multinomial"])
def test_relax_blends_with_the_unpenalised_fit_on_each_support(family):
    X, y = sample(family)
    plain, half, whole = (
        call(rp.lasso_path, X, y, family=family, n_lambdas=8, relax=share) for share in (0, 0.5, 1)
    )
    refit = certified(X, y, family=family, columns=plain[1].support, lambdas=[0])[0]
    assert_allclose(whole[1].coef, refit.coef, atol=1e-8)
    assert_allclose(whole[1].deviance, refit.deviance)
    assert_allclose(half.coefs, (plain.coefs + whole.coefs) / 2, atol=1e-12)
    assert_array_equal([half.kkt, half.df], [plain.kkt, plain.df])


@shapes
@pytest.mark.parametrize("family", ["gaussian", "poisson", "multinomial", "cox"])
def test_a_warm_start_changes_neither_the_answer_nor_itself(family, shape):
    X, y = sample(family, *shape)
    other = rp.lasso_path(X, y[::-1], family=family, n_lambdas=5)
    options = {"family": family, "l1_ratio": 0.9, "lambdas": [0.1, 0.05]}
    cold, before = certified(X, y, **options), other.values.copy()
    for start in (other, other[-1], cold, cold[1].coef, np.full(other[0].coef.shape, 1e3)):
        assert_same_path(certified(X, y, warm_start=start, **options), cold, 1e-4)
    assert_array_equal(other.values, before)


@shapes
@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial", "cox"])
def test_l1_norms_are_met_by_optimal_models(family, shape):
    X, y = sample(family, *shape)
    path = certified(X, y, family=family, l1_norms=[0.8, 0, 0.1, 0.8])
    norms = np.abs(path.coefs).reshape(4, shape[1], -1).sum(axis=2) @ path.scales
    assert_allclose(norms, [0.8, 0, 0.1, 0.8], rtol=1e-7)


def test_a_slack_norm_gives_least_squares():
    X, y = sample()
    assert certified(X, y, l1_norms=[1e3, 1]).lambdas[0] == 0


@pytest.mark.parametrize("tol", [1e-2, 1e-10])
@pytest.mark.parametrize("family", ["gaussian", "binomial", "cox"])
def test_tol_is_met(family, tol):
    assert certified(*sample(family, 40, 900), family=family, tol=tol).kkt.max() <= tol


@pytest.mark.parametrize("shape", [(3000, 30), (100, 3000)])
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_threads_do_not_change_the_models(family, shape):
    X, y = sample(family, *shape)
    one, three = (rp.lasso_path(X, y, family=family, n_lambdas=20, n_jobs=k) for k in (1, 3))
    assert_same_path(three, one, 1e-8)
    assert_array_equal(three.coefs != 0, one.coefs != 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lambdas": [1, -1]}, "lambdas must be finite and at least 0"),
        ({"lambdas": []}, "lambdas"),
        ({"l1_ratio": 1.5}, r"l1_ratio must be a number in \[0, 1\]"),
        ({"family": "gausian"}, "'gaussian', 'binomial'"),
        ({"n_lambdas": 0}, "n_lambdas"),
        ({"lambda_min_ratio": 1}, "lambda_min_ratio"),
        ({"tol": 0}, "tol"),
        ({"relax": 2}, "relax"),
        ({"max_size": -1}, "max_size"),
        ({"max_size": 1, "penalty_factor": [0, 0, 1, 1, 1, 1, 1, 1]}, "max_size"),
        ({"max_size": 1, "lambdas": [1e-3]}, "max_size"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"intercept": "no"}, "intercept must be True or False"),
        ({"penalty_factor": {2: -1}}, "penalty_factor is negative for column 'x2'"),
        ({"penalty_factor": [1, 2]}, "penalty_factor needs one value for each of 8"),
        ({"penalty_factor": "high"}, "penalty_factor"),
        ({"penalty_factor": {2: "high"}}, "penalty_factor"),
        ({"bounds": (0.1, 1)}, "bounds do not contain 0"),
        ({"bounds": 1}, "bounds must be a pair"),
        ({"columns": [8]}, "columns has column 8"),
        ({"columns": 1.5}, "columns"),
        ({"warm_start": np.zeros(3)}, "warm_start"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        rp.enet_path(*sample(), **options)


seeded = settings(derandomize=True, max_examples=25, deadline=None, database=None)
problems = st.tuples(st.sampled_from(FAMILIES), st.integers(2, 60), st.integers(0, 10**6))


@seeded
@given(problems)
def test_the_order_of_rows_and_columns_does_not_matter(problem):
    family, p, seed = problem
    X, y = sample(family, 50, p, seed=seed)
    rows, columns = map(np.random.default_rng(seed).permutation, X.shape)
    options = {"family": family, "l1_ratio": 0.5, "lambdas": [0.2, 0.05]}
    path, shuffled = certified(X, y, **options), certified(X[rows][:, columns], y[rows], **options)
    assert_allclose(shuffled.coefs, path.coefs[:, columns], atol=1e-4)


@seeded
@given(problems)
def test_deviance_falls_and_the_norm_rises_along_a_lasso_path(problem):
    family, p, seed = problem
    path = certified(*sample(family, 50, p, seed=seed), family=family, n_lambdas=15)
    norms = np.abs(path.coefs).reshape(len(path), p, -1).sum(axis=2) @ path.scales
    assert (np.diff(path.deviance) < 0).all()
    assert (np.diff(norms) > 0).all()


def test_a_barely_penalised_copy_of_an_unpenalised_column_adds_no_df():
    X, y = sample("binomial", 30, 80)
    X[:, 1] = X[:, 0]
    options = {"family": "binomial", "l1_ratio": 0, "lambdas": [10, 1]}
    light, absent = (
        rp.enet_path(X, y, penalty_factor={0: 0, 1: factor}, **options).df
        for factor in (1e-14, np.inf)
    )
    assert_allclose(light, absent, rtol=1e-5)
