"""Counts and amounts, however large, and the responses that each family refuses."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regpath as rp
from tests.conftest import assert_same_path, call, certified, sample

X, Y = sample("poisson")
COUNTS = ["poisson", "tweedie", "negative_binomial"]


@pytest.mark.parametrize("unit", [1e-6, 1e6, 1e12])
@pytest.mark.parametrize("family", [*COUNTS, "gamma"])
def test_huge_and_tiny_responses_are_certified(family, unit):
    assert certified(X, (Y + (family == "gamma")) * unit, family=family).sizes[-1] > 4


@pytest.mark.parametrize("family", COUNTS)
def test_one_huge_count_is_certified(family):
    assert certified(X, np.r_[1e6, Y[1:]], family=family).sizes[-1] > 0


@pytest.mark.parametrize("shift", [-800, 800])
@pytest.mark.parametrize("family", [*COUNTS, "binomial"])
def test_the_intercept_absorbs_a_huge_offset(family, shift):
    y = np.minimum(Y, 1)
    path = certified(X, y, family=family, offset=np.full(80, shift), n_lambdas=8)
    assert_allclose(path.coefs, certified(X, y, family=family, n_lambdas=8).coefs, atol=1e-5)


@pytest.mark.parametrize("family", COUNTS)
def test_a_group_of_zeros_is_finite_only_under_a_penalty(family):
    grouped, y = np.column_stack([X, np.arange(80) < 9]), Y * (np.arange(80) >= 9)
    assert certified(grouped, y, family=family).coefs[-1, -1] < -1
    with pytest.warns(rp.ConvergenceWarning, match="No finite fit"):
        path = call(rp.lasso_path, grouped, y, family=family, lambdas=[0.1, 0])
    assert path.converged.tolist() == [True, False]


@pytest.mark.parametrize(("power", "family"), [(1, "poisson"), (2, "gamma")])
def test_tweedie_ends_at_poisson_and_gamma(power, family):
    path = rp.lasso_path(X, Y + 1, family=rp.Tweedie(power))
    assert_same_path(path, certified(X, Y + 1, family=family))


@pytest.mark.parametrize(
    ("family", "y", "message"),
    [
        *[(family, np.r_[1, -1, Y[2:]], "y is negative.* row 1") for family in COUNTS],
        *[(family, np.zeros(80), "y is 0 in every row") for family in COUNTS],
        ("gamma", np.r_[1, 0, Y[2:] + 1], "y is not positive.* row 1"),
    ],
)
def test_a_bad_response_is_named(family, y, message):
    with pytest.raises(ValueError, match=message):
        call(rp.lasso_path, X, y, family=family)


@pytest.mark.parametrize(
    ("family", "value", "name"),
    [(rp.Tweedie, 3, "power"), (rp.NegativeBinomial, 0, "theta"), (rp.Cox, "exact", "'breslow'")],
)
def test_a_bad_parameter_is_named(family, value, name):
    with pytest.raises(ValueError, match=name):
        family(value)


@pytest.mark.parametrize("theta", [0.3, 1, 1e6])
def test_the_negative_binomial_keeps_its_digits_on_large_counts(theta):
    y, eta = np.array([0, 3, 1e9, 1e9]), np.array([-30, 1, 20, 25.0])
    expected = theta * (np.exp(eta) - y) / (np.exp(eta) + theta)
    assert_allclose(rp.NegativeBinomial(theta).gradient(y, eta), expected, rtol=1e-12)


def test_the_information_is_finite_where_the_mean_is_not():
    assert_allclose(rp.Gamma().information(np.ones(2), np.array([-800.0, 800.0])), 1)
