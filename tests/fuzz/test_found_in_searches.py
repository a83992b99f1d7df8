"""Faults that the random problems found in the searches, each as a small case."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import regpath as rp
from regpath.solvers import exact
from tests.brute import Brute
from tests.conftest import sample


@pytest.mark.parametrize("scale", [1e-12, 1e12])
@pytest.mark.parametrize("criterion", ["cp", "adj_r2", "aic", "gcv"])
def test_the_winner_of_a_criterion_does_not_depend_on_the_units_of_y(criterion, scale):
    X, y = sample(snr=0.5)
    fit = rp.best_subsets(X, y * scale, criterion=criterion)[0]
    assert_array_equal(fit.support, rp.best_subsets(X, y).select(criterion).support)


@pytest.mark.parametrize(("family", "intercept"), [("gamma", True), ("binomial", False)])
def test_a_size_with_no_bound_yet_is_not_proven(family, intercept, monkeypatch):
    monkeypatch.setattr(exact, "ROUND", 1)
    X, y = sample(family, p=70)
    with pytest.warns(rp.ConvergenceWarning, match="not proven"):
        path = rp.best_subsets(X, y, family=family, intercept=intercept, max_size=6, time_limit=0)
    assert not path.proven[-1] and (path.lower_bounds >= 0).all()


@pytest.mark.parametrize(("criterion", "size"), [("aic", 2), ("f", 0)])
def test_stepwise_keeps_to_max_size_although_every_model_fits_exactly(criterion, size):
    path = rp.stepwise(
        sample()[0], np.ones(80), direction="backward", criterion=criterion, max_size=2
    )
    assert path[-1].size == size


def test_ridge_with_nothing_to_fit_in_a_wide_problem():
    assert_allclose(rp.ridge_path(np.ones((2, 5)), [1.0, 2.0], lambdas=[1]).intercepts, 1.5)


def test_a_far_off_row_of_zero_weight_leaves_the_standard_errors_alone():
    X, y = sample("gamma", p=1)
    expected = rp.regress(X[2:], y[2:], family="gamma").std_errors
    X[:2, 0] = 1e4, -1e4
    fit = rp.regress(X, y, family="gamma", weights=np.arange(80) >= 2)
    assert_allclose(fit.std_errors, expected)


def test_rounding_error_leaves_with_the_nearly_dependent_column_that_brought_it():
    X, y = sample(n=60, p=6)
    X[:, 5] = X[:, 4] + 2e-5 * np.random.default_rng(1).normal(size=60)
    path = rp.stepwise(X, y, direction="backward", criterion=None)
    apart = [not {4, 5} <= {*fit.support} for fit in path]
    assert_allclose(
        np.array([step.value for step in path.steps])[apart], path.deviance[apart], 1e-11
    )


def test_a_gram_that_has_lost_part_of_a_column_proves_nothing():
    X, y = sample(n=200, p=4)
    X[:, 3] = X[:, 2]
    assert rp.best_subsets(rp.Gram.from_data(X, y)).proven.all()
    X[:, 3] += 1e-8 * y
    with pytest.warns(rp.ConvergenceWarning, match="too few digits"):
        assert not rp.best_subsets(rp.Gram.from_data(X, y)).proven.any()


@pytest.mark.filterwarnings("ignore:.*too few digits")  # of the folds, which use moments
def test_cross_validation_proves_its_subsets_on_the_rows():
    X, y = sample(n=200, p=4)
    X[:, 3] = X[:, 2] + 1e-8 * y
    path = rp.cross_validate(rp.best_subsets, X, y, max_size=2).path
    assert path.proven.all() and path[2].support.tolist() == [2, 3]


@pytest.mark.parametrize("method", [rp.best_subsets, rp.l0_path])
def test_a_fit_with_no_finite_minimum_reports_its_limiting_deviance(method):
    for seed in range(30):
        X, y = np.random.default_rng(seed).normal(size=(5, 4)), np.array([0, 0, 30.0, 0, 2])
        with pytest.warns(rp.ConvergenceWarning):
            path = method(X, y, family=rp.NegativeBinomial(2), max_size=4)
        assert (np.diff(path.deviance) < 1e-6).all()


@pytest.mark.parametrize("repeated", [False, True])
def test_few_distinct_rows_count_as_wide_data(repeated):
    X, y = sample(n=60, p=30)
    rows = np.arange(60) % 6 if repeated else np.arange(60)
    X, weights = X[rows], (rows < 6).astype(float)
    with pytest.raises(ValueError, match="max_size"):
        rp.best_subsets(X, y, weights=weights)
    path = rp.best_subsets(X[:, :11], y, weights=weights)
    best = [values[0] for values in Brute(X[:, :11], y, weights=weights).by_size().values()]
    assert path.proven.all()
    assert_allclose(path.deviance, best, atol=1e-9 * best[0])


def test_a_step_that_overshoots_to_where_the_loss_is_linear_comes_back():
    x, y = np.arange(12) < 2, np.full(12, 1e4)
    options = {"family": rp.NegativeBinomial(100), "intercept": False}
    fit = rp.regress(x, y, **options)
    assert_allclose(fit.coef, np.log(1e4))
    assert_allclose(rp.polynomial_path(x, y, **options).coefs[-1], np.log(1e4))
    assert_allclose(rp.stepwise(x, y, **options).steps[0].candidates["deviance"][0], fit.deviance)
