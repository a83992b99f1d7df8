import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from regpath.simulation import simulate

LOG_LINK = ["poisson", "gamma", "tweedie", "negative_binomial"]
FAMILIES = ["gaussian", "binomial", "multinomial", "cox", *LOG_LINK]


@pytest.mark.parametrize("density", [None, 0.1])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_seed_fixes_the_problem(family, density):
    first, again, other = (
        simulate(60, 30, family=family, density=density, seed=seed) for seed in (1, 1, 2)
    )
    assert (first.X != again.X).sum() == 0
    assert_array_equal(first.y, again.y)
    assert not np.array_equal(first.y, other.y)
    assert np.isfinite(first.y).all()
    assert np.count_nonzero(first.coef) == 20


@pytest.mark.parametrize(("structure", "far"), [("ar", 0.6**3), ("equal", 0.6)])
def test_columns_are_standardised_and_correlated(structure, far):
    X = simulate(20000, 4, correlation=0.6, structure=structure).X
    assert_allclose(X.mean(axis=0), 0, atol=1e-12)
    assert_allclose(X.std(axis=0), 1)
    assert_allclose(np.corrcoef(X.T)[0, [1, 3]], [0.6, far], atol=0.02)


def test_gaussian_signal_to_noise():
    X, y, coef = simulate(20000, 7, n_true=3, signs="positive", snr=2)
    assert_array_equal(coef, [1, 0, 0, 1, 0, 0, 1])
    assert_allclose(np.var(X @ coef) / np.var(y - X @ coef), 2, rtol=0.05)


@pytest.mark.parametrize("family", [*LOG_LINK, "binomial"])
def test_coef_gives_the_mean(family):
    X, y, coef = simulate(50000, 5, family=family)
    mean = 1 / (1 + np.exp(-X @ coef)) if family == "binomial" else np.exp(X @ coef)
    assert_allclose(X.T @ (y - mean) / len(y), 0, atol=0.04)


def test_multinomial_and_cox_follow_their_predictors():
    X, y, coef = simulate(2000, 12, family="multinomial", n_classes=3)
    assert np.mean(np.argmax(X @ coef, axis=1) == y) > 0.6
    X, y, coef = simulate(2000, 12, family="cox")
    assert 0.6 < y[:, 1].mean() < 0.8
    assert np.corrcoef(X @ coef, np.log(y[:, 0]))[0, 1] < -0.5


@pytest.mark.parametrize("density", [0.01, 0.3])
def test_word_counts(density):
    X = simulate(1000, 2000, density=density).X
    counts = np.diff(X.indptr)
    assert X.format == "csc"
    assert_allclose(X.nnz / 2e6, density, rtol=0.05)
    assert counts[0] > 4 * np.median(counts)


@pytest.mark.parametrize(
    "option",
    [
        {"n": 1},
        {"p": 2.5},
        {"family": "normal"},
        {"structure": "block"},
        {"signs": "random"},
        {"correlation": 1},
        {"n_true": 6},
        {"snr": 0},
        {"density": 2},
        {"n_classes": 1},
    ],
)
def test_errors_name_the_option(option):
    with pytest.raises(ValueError, match=f"^{next(iter(option))} must"):
        simulate(**{"n": 10, "p": 5, **option})
