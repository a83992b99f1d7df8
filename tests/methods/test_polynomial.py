import numpy as np
import pytest
from numpy.testing import assert_allclose

import regpath as rp
from tests.conftest import call, sample

x = np.linspace(-1, 1, 65)
y = np.sin(4 * x) + np.random.default_rng(0).normal(size=65) / 10


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "gamma", "cox"])
def test_each_degree_is_a_regression_on_powers(family, intercept):
    X, y = sample(family, p=1, snr=0.5)
    arrays = {"weights": np.arange(80) % 3, "offset": np.sin(np.arange(80))}
    options = {"family": family, "intercept": intercept} | arrays
    for fit in call(rp.polynomial_path, X, y, max_degree=3, **options):
        raw = rp.regress(X ** [1, 2, 3], y, columns=range(fit.degree), **options)
        assert_allclose(fit.coef, raw.coef, atol=1e-7)
        assert_allclose(fit.intercept, raw.intercept, atol=1e-7)
        powers, offset = X ** [1, 2, 3], arrays["offset"]
        expected = raw.predict(powers, kind="link", offset=offset)
        if family == "cox":
            expected -= np.average(expected - offset, weights=arrays["weights"])
        for model in (fit, fit.refit(X, y, **arrays)):
            assert_allclose(model.predict(X, kind="link", offset=offset), expected, atol=1e-6)
            if family == "cox":
                curves = raw.survival(powers, [0.5, 1], offset=offset)
                assert_allclose(model.survival(X, [0.5, 1], offset=offset), curves, atol=1e-6)
            assert_allclose([model.df, model.deviance], [raw.df, raw.deviance])
            if family == "gaussian":
                assert_allclose(model.criterion("press"), raw.press)


def test_a_shift_costs_no_accuracy():
    near, far = rp.polynomial_path(x, y), rp.polynomial_path(x + 1000, y)
    assert_allclose(far.predict(x + 1000), near.predict(x), atol=1e-10)
    assert_allclose(far[10].refit(x + 1000, y).deviance, near.deviance[10], rtol=1e-10)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(
    ("x", "max_degree", "top"), [(np.arange(65) % 3, 9, 2), (x, 0, 0), (0 * x, 9, 0)]
)
def test_the_degree_stops_where_it_must(x, max_degree, top, intercept):
    path = rp.polynomial_path(x, y, max_degree=max_degree, intercept=intercept)
    assert path.degrees.tolist() == list(range(top + 1))
    assert_allclose(path[-1].refit(x, y).predict(x), path[-1].predict(x))


def test_refit_keeps_a_term_whose_coefficient_is_zero():
    assert rp.polynomial_path(x, 0 * y)[2].refit(x, y).size == 2


def test_one_column_of_several():
    X = np.column_stack([y, x])
    path = rp.polynomial_path(X, y, columns=[1], max_degree=2)
    assert path.feature_names == ("x1", "x1^2")
    assert_allclose(path.predict(X), rp.polynomial_path(x, y, max_degree=2).predict(x))
    with pytest.raises(ValueError, match="one predictor"):
        rp.polynomial_path(X, y)


def test_coefficients_that_overflow_are_an_error():
    with pytest.raises(ValueError, match="rescale"):
        rp.polynomial_path(1e-40 * x, y)


def test_a_sum_over_many_rows_does_not_stall_the_last_steps():
    X, y, _ = rp.simulate(50_000, 1, family="cox", snr=1.0, seed=7)
    x = np.round(4 * X) * (np.abs(X) > 1.3)
    assert rp.polynomial_path(x, y, family="cox", max_degree=4).converged.all()
