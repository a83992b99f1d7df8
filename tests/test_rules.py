import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import regpath as rp


def test_james_stein_risk_in_three_dimensions():
    x = np.random.default_rng(0).normal(size=(200_000, 3))
    plain, positive = (np.sum(rp.james_stein(x, positive_part=p) ** 2, 1) for p in (False, True))
    # The plain loss has infinite variance, so take its heavy tail exactly:
    # below c, 1 / |x|^2 has the partial mean erf(sqrt(c / 2)), which at c = 1 is 0.6827.
    squares = np.sum(x**2, axis=1)
    assert_allclose(np.mean(plain - (squares < 1) / squares) + 0.6827, 2, atol=0.02)
    assert positive.mean() < 1.7


def test_james_stein_follows_scale_and_target():
    x = np.array([1.0, -2, 0.5, 3])
    assert_allclose(rp.james_stein(3 * x + 5, 9, target=5), 3 * rp.james_stein(x) + 5)
    assert_array_equal(rp.james_stein(x, target=x), x)


def test_thresholds():
    x = [-3, -1, 0, 1, 2]
    assert_array_equal(rp.soft_threshold(x, 1), [-2, 0, 0, 0, 1])
    assert_array_equal(rp.hard_threshold(x, [1, 1, 1, 0.5, np.inf]), [-3, 0, 0, 1, 0])


@pytest.mark.parametrize(
    ("rule", "arguments", "message"),
    [
        (rp.james_stein, ([1, 2],), "at least 3"),
        (rp.james_stein, ([1, 2, np.nan],), "finite"),
        (rp.james_stein, ([1, 2, 3], -1), "sigma2"),
        (rp.soft_threshold, (1, -1), "threshold"),
        (rp.hard_threshold, (1, np.nan), "threshold"),
    ],
)
def test_errors(rule, arguments, message):
    with pytest.raises(ValueError, match=message):
        rule(*arguments)
