"""Random problems that once failed. A change to the generator changes what a seed means."""

import warnings

import numpy as np
import pytest

import regpath as rp
from tests.conftest import certified, sample
from tests.fuzz import fits, searches  # noqa: F401 (they add their checkers)
from tests.fuzz.checkers import run

FOUND = {
    "large_negative_binomial_counts": ("lasso_path", 112),
    "cox_entrants_of_large_risk": ("enet_path", 19),
    "norm_under_a_loose_tol": ("lasso_path", 597),
    "norm_finer_than_lambda_resolves": ("lasso_path", 935),
    "norm_that_jumps": ("lasso_path", 1164),
    "norm_that_jumps_at_lambda_zero": ("lasso_path", 1389),
    "rounding_floor_poisson": ("enet_path", 503),
    "rounding_floor_gaussian": ("enet_path", 1122),
    "rounding_floor_huber": ("enet_path", 641),
    "deviance_beyond_the_gram_matrix": ("lasso_path", 5951),
    "rounding_floor_of_well_fitted_classes": ("enet_path", 2078),
    "rounding_floor_of_each_class": ("lasso_path", 3896),
    "rounding_floor_of_a_refit": ("relaxed", 5891),
    "intercepts_that_drift_together": ("enet_path", 6463),
    "rounding_of_the_callers_intercept": ("lasso_path", 6128),
    "dispersion_of_an_infinite_full_model": ("enet_path", 674),
    "dispersion_with_a_wild_row_of_no_weight": ("enet_path", 852),
    "ridge_at_the_rounding_floor": ("ridge_path", 30017),
    "ridge_with_penalties_far_apart": ("ridge_path", 31194),
    "ridge_with_large_duals": ("ridge_path", 31281),
    "gram_that_pivots_a_kept_column_away": ("regress", 31058),
    "candidate_that_overshoots": ("stepwise", 30144),
    "ridge_beyond_the_gram_matrix": ("ridge_path", 41681),
    "gram_whose_kept_columns_barely_differ": ("regress", 41150),
    "far_off_columns_with_large_coefficients": ("regress", 41306),
    "ridge_on_a_gram_of_low_rank": ("ridge_path", 40324),
    "rounding_of_a_sparse_gram": ("enet_path", 40459),
    "rounding_of_an_uncentred_gram": ("lasso_path", 40501),
    "deviance_under_a_huge_intercept": ("lasso_path", 40649),
    "deviance_of_dependent_far_off_columns": ("enet_path", 41204),
    "negative_binomial_mean_too_large_to_square": ("ridge_path", 30601),
    "negative_binomial_mean_beyond_float64": ("relaxed", 42038),
    "separable_classes_under_a_tiny_lasso": ("tiny_penalty", 50146),
    "separable_classes_under_a_tiny_ridge": ("tiny_penalty", 50157),
    "rounding_of_the_other_classes_intercepts": ("tiny_penalty", 51273),
    "rounding_of_the_other_classes_coefficients": ("tiny_penalty", 51680),
    "tweedie_zero_predicted_beyond_float64": ("relaxed", 51881),
    "warm_start_whose_residuals_overflow": ("many_columns", 50183),
}


@pytest.mark.parametrize("name", FOUND)
def test_a_problem_that_once_failed_is_verified(name):
    assert run(*FOUND[name])[0] == "verified"


@pytest.mark.parametrize("seed", [6306, 6068])
def test_a_bound_on_the_norm_is_certified_at_the_callers_tol(seed):
    assert run("lasso_path", seed)[0] in ("verified", "unconverged")


def test_cox_risks_that_underflow_are_reported():
    assert run("lasso_path", 42482)[0] == "infinite"


def test_a_fold_whose_gram_is_indefinite_overflows_nothing():
    assert run("cross_validate", 40579)[0] in ("verified", "refused")


def test_a_candidate_that_separates_is_reported():
    assert run("stepwise", 30251)[0] == "infinite"


@pytest.mark.parametrize("weight", [1e-170, 1e160])
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_screening_bears_residuals_that_cannot_be_squared(family, weight):
    X, y = sample(family, 60, 900)
    path = certified(X, y, family=family, n_lambdas=5, weights=np.full(60, weight))
    assert path.sizes[-1] > 30


def test_an_exact_fit_does_not_run_away_where_its_gram_matrix_is_flat():
    for seed in range(50):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(40, 100)), rng.normal(size=40)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", rp.ConvergenceWarning)
            fit = rp.lasso_path(rp.Gram.from_data(X, y, rng.lognormal(0, 2, 40)), lambdas=[0])[0]
        assert np.abs(fit.predict(X) - y).max() < 1e-6


def test_ridge_bears_more_huge_columns_than_rows():
    X, y = sample("multinomial", 30, 150)
    X[:, ::3] *= 1e6
    certified(X, y, family="multinomial", l1_ratio=0, standardize=False, lambdas=[0.01])


def test_ridge_refines_in_the_units_that_it_reports():
    assert run("ridge_path", 71029)[0] == "verified"


def test_wide_ridge_refines_on_a_sparse_column_far_from_zero():
    assert run("ridge_path", 93559)[0] == "verified"


def test_separation_along_nearly_dependent_columns_is_reported():
    assert run("stepwise", 110089)[0] == "infinite"
