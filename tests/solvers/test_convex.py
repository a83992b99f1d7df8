"""Every route through the solver, and every instruction set, ends at the certified answer."""

import numpy as np
import pytest

import regpath as rp
from tests.conftest import assert_same_path, certified, every_family, sample

ROUTES = {
    "tall": ({"n": 2001, "p": 21}, {}),
    "square": ({"n": 60, "p": 60, "correlation": 0.99}, {}),
    "screened": ({"n": 61, "p": 1203}, {}),
    "screened_sparse": ({"n": 300, "p": 4000, "density": 0.03}, {"max_size": 60}),
    "products_dense": ({"n": 30, "p": 1100}, {"l1_ratio": 0.02}),
    "products_sparse": ({"n": 500, "p": 700, "density": 0.03, "snr": 0.1}, {"l1_ratio": 0.8}),
    "products_rare_words": (
        {"n": 1500, "p": 2500, "density": 0.005, "snr": 0.1},
        {"l1_ratio": 1, "weights": np.arange(1500) % 4, "lambda_min_ratio": 0.1},
    ),
}


@every_family
@pytest.mark.parametrize("route", ROUTES)
def test_every_route_is_certified(family, route):
    shape, options = ROUTES[route]
    path = certified(*sample(family, **shape), family=family, n_lambdas=15, **options)
    assert path.sizes[-1] > (200 if route.startswith("products") else 2)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "multinomial", "cox"])
@pytest.mark.parametrize("route", ["tall", "screened", "products_dense", "products_sparse"])
def test_every_instruction_set_is_certified(instruction_set, family, route):
    shape, options = ROUTES[route]
    assert len(certified(*sample(family, **shape), family=family, n_lambdas=6, **options)) > 3


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_screening_honours_every_option(instruction_set, family, order):
    X, y = sample(family, 70, 900, structure="equal", correlation=0.8)
    options = {
        "weights": np.arange(70) % 5,
        "offset": np.cos(np.arange(70)),
        "penalty_factor": np.r_[0, np.inf, 1 + np.arange(898) % 3],
        "bounds": (-0.1, 0.2),
        "standardize": False,
    }
    assert certified(X.copy(order), y, family=family, n_lambdas=20, **options).sizes[-1] > 10


def test_the_gram_and_screened_routes_agree():
    X, y = sample("gaussian", 60, 700)
    assert_same_path(rp.lasso_path(rp.Gram.from_data(X, y)), rp.lasso_path(X, y))


def test_a_column_that_matters_only_beside_another_is_found():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 2000)), rng.normal(size=100)
    X[:, 1999] -= y * (X[:, 1999] @ y) / (y @ y)
    X[:, 0] = y + X[:, 1999]
    assert certified(X, y).coefs[-1, 1999] < 0


def test_a_long_design_is_screened_without_a_rounded_copy():
    X, y = sample("binomial", 17000, 60)
    assert certified(X, y, family="binomial", n_lambdas=5).sizes[-1] > 4


@pytest.mark.parametrize("family", ["gaussian", "binomial", "cox"])
@pytest.mark.parametrize(("n", "p", "order"), [(301, 2003, "F"), (301, 2003, "C"), (4001, 61, "F")])
def test_threads_that_share_the_loops_reach_the_same_models(family, n, p, order):
    X, y = sample(family, n, p)
    options = {"family": family, "n_lambdas": 20, "l1_ratio": 0.9}
    alone, shared = (certified(X.copy(order), y, n_jobs=jobs, **options) for jobs in (1, 3))
    assert_same_path(alone, shared, 1e-5)
    assert alone.sizes.tolist() == shared.sizes.tolist()


def test_more_tied_columns_than_the_screen_takes_at_once_are_certified():
    X, y = sample("gaussian", 50, 20)
    assert certified(np.tile(X, 150), y, l1_ratio=0.5, n_lambdas=10).sizes[-1] >= 1500
