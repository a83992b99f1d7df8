"""Labels, proportions and separation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import regpath as rp
from tests.conftest import assert_same_path, certified, sample

X, Y = sample("binomial")
SEPARATED = (X[:, 0] > 0).astype(int)


@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], [-1, 1], [1, 2], [0.0, 1.0]])
def test_binomial_models_the_last_label_and_predicts_in_labels(labels):
    path = rp.lasso_path(X, np.array(labels)[Y.astype(int)], family="binomial")
    assert_same_path(path, certified(X, Y, family="binomial"))
    assert path.classes.tolist() == labels
    classes = path.predict(X, kind="class")
    assert classes.dtype == np.array(labels).dtype
    assert_array_equal(classes == labels[1], path.predict(X) > 0.5)


def test_proportions_with_weights_are_their_trials():
    successes = np.arange(80) % 4
    trials = (np.arange(3) < successes[:, None]).ravel()
    options = {"family": "binomial", "lambdas": [0.02, 0]}
    path = certified(X, successes / 3, weights=np.full(80, 3), **options)
    assert_same_path(path, certified(X.repeat(3, axis=0), trials, **options))


def test_multinomial_predicts_probabilities_and_labels():
    X, y = sample("multinomial")
    labels = np.array(["c", "a", "b"])[y.astype(int)]
    fit = certified(X, labels, family="multinomial")[-1]
    odds = np.exp(X @ fit.coef + fit.intercept)
    assert_allclose(fit.predict(X), odds / odds.sum(axis=1, keepdims=True))
    assert_array_equal(fit.predict(X, kind="class"), np.array(["a", "b", "c"])[odds.argmax(axis=1)])


@pytest.mark.parametrize(
    ("family", "y", "weights", "message"),
    [
        ("binomial", np.arange(80) % 3, None, "multinomial"),
        ("binomial", ["a"] * 80, None, "only one class"),
        ("binomial", np.ones(80), None, "no row of class"),
        ("binomial", Y, Y, "no row of class 0"),
        ("binomial", ["a", None] * 40, None, "y is missing in row 1"),
        ("binomial", ["a", "b", np.nan, "a"] * 20, None, "y is missing in row 2"),
        ("multinomial", ["a", "b", np.nan, "a"] * 20, None, "y is missing in row 2"),
        ("multinomial", np.ones(80), None, "only one class"),
        ("multinomial", [], None, "y "),
        ("multinomial", X[:, 0], None, "not a class label"),
        ("multinomial", np.arange(80) % 3, np.arange(80) % 3, "no row of class 0"),
    ],
)
def test_a_bad_response_is_named(family, y, weights, message):
    with pytest.raises(ValueError, match=message):
        rp.lasso_path(X, y, family=family, weights=weights)


@pytest.mark.parametrize("family", ["binomial", "multinomial"])
def test_separable_classes_have_finite_penalised_fits(family):
    path = certified(X, SEPARATED, family=family, lambdas=[1e-2, 1e-4, 1e-7])
    assert_array_equal(path[-1].predict(X, kind="class"), SEPARATED)


@pytest.mark.parametrize("family", ["binomial", "multinomial"])
@pytest.mark.parametrize(
    "options",
    [{"lambdas": [0]}, {"penalty_factor": {0: 0}}, {"lambdas": [0.1], "relax": 1}],
    ids=["lambda", "factor", "relax"],
)
def test_separable_classes_have_no_unpenalised_fit(family, options):
    with pytest.warns(rp.ConvergenceWarning, match="No finite fit") as caught:
        path = rp.lasso_path(X, SEPARATED, family=family, **options)
    assert len(caught) == 1
    assert not path.converged.any()
    assert np.isfinite(path.coefs).all()


def test_a_bound_makes_a_separable_fit_finite():
    assert certified(X, SEPARATED, family="binomial", lambdas=[0], bounds=(-2, 2)).coefs[0, 0] == 2


def test_separated_classes_keep_their_digits_at_a_tiny_lambda():
    X = np.random.default_rng(0).normal(size=(60, 3))
    path = rp.lasso_path(X, X[:, 0] > 0, family="binomial", lambdas=[1e-13])
    mirrored = rp.lasso_path(X, X[:, 0] <= 0, family="binomial", lambdas=[1e-13])
    assert path.converged.all()
    assert_allclose(path.coefs, -mirrored.coefs, rtol=1e-4)
