"""Each score equals an independent calculation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

import regpath as rp
from tests import oracle
from tests.conftest import call, every_family, sample

WEIGHTS = np.arange(80) % 4 / 2


def held_out(family):
    """A path, and rows that it has not seen."""
    X, y = sample(family, 160)
    return call(rp.lasso_path, X[80:], y[80:], family=family, n_lambdas=5), X[:80], y[:80]


@every_family
def test_deviance(family):
    path, X, y = held_out(family)
    options = {"family": family, "weights": WEIGHTS}
    options |= {"theta": 2} if family == "negative_binomial" else {}
    expected = [oracle.deviance(y, X @ fit.coef + fit.intercept, **options) for fit in path]
    scores = path.score(X, y, weights=WEIGHTS) * WEIGHTS.sum()
    # The oracle measures a partial likelihood from 0, and regpath from its saturated value.
    assert_allclose(scores + (family == "cox") * (expected[0] - scores[0]), expected)


@pytest.mark.parametrize(
    ("family", "metric", "function", "kind"),
    [
        ("gaussian", "mse", metrics.mean_squared_error, "response"),
        ("poisson", "mae", metrics.mean_absolute_error, "response"),
        ("binomial", "mse", metrics.brier_score_loss, "response"),
        ("binomial", "auc", metrics.roc_auc_score, "link"),
        ("binomial", "misclassification", metrics.zero_one_loss, "class"),
        ("multinomial", "misclassification", metrics.zero_one_loss, "class"),
        ("multinomial", "mse", metrics.brier_score_loss, "response"),
        ("multinomial", metrics.log_loss, metrics.log_loss, "response"),
        ("gaussian", metrics.r2_score, metrics.r2_score, "response"),
    ],
)
def test_scores_are_those_of_scikit_learn(family, metric, function, kind):
    path, X, y = held_out(family)
    expected = [function(y, fit.predict(X, kind=kind), sample_weight=WEIGHTS) for fit in path]
    assert_allclose(path.score(X, y, metric=metric, weights=WEIGHTS), expected, atol=1e-12)
    assert_allclose(path[2].score(X, y, metric=metric, weights=WEIGHTS), expected[2])


@pytest.mark.parametrize("grouped", [False, True])
def test_concordance_counts_the_comparable_pairs(grouped):
    path, X, y = held_out("cox")
    time, event = y[:, 0].argsort().argsort() // 4 + 1, y[:, 1] > 0
    start, strata = grouped * (time // 2), grouped * np.arange(80) % 2
    outlasts = (time > time[:, None]) | (time == time[:, None]) & ~event
    pairs = event[:, None] & outlasts & (start < time[:, None]) & (strata == strata[:, None])
    pairs = pairs * np.outer(WEIGHTS, WEIGHTS)
    expected = [
        np.average((np.sign(eta[:, None] - eta) + 1) / 2, weights=pairs) for eta in path.coefs @ X.T
    ]
    y = rp.Survival(time, event, start, strata)
    assert_allclose(path.score(X, y, metric="concordance", weights=WEIGHTS), expected)


def test_scoring_needs_a_fitting_metric_and_known_labels_but_not_every_class():
    path, X, y = held_out("binomial")
    assert_allclose(path.score(X, np.ones(80)), -2 * np.log(path.predict(X)).mean(axis=0))
    with pytest.raises(ValueError, match="'auc'; got 'concordance'"):
        path.score(X, y, metric="concordance")
    with pytest.raises(ValueError, match="label that the fit has not seen"):
        path.score(X, y + 1)
