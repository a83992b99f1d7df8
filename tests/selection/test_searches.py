"""Cross-validation of the methods that search over subsets."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regpath as rp
from tests.conftest import sample

FOLDS = np.arange(150) % 3


def by_hand(method, X, y, choose, **options):
    paths = [method(X[k != FOLDS], y[k != FOLDS], **options) for k in range(3)]
    return [choose(path).score(X[k == FOLDS], y[k == FOLDS]) for k, path in enumerate(paths)]


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize(
    ("method", "options"),
    [
        (rp.best_subsets, {"n_best": 2}),
        (rp.l0_path, {"max_size": 5}),
        (rp.l0_path, {"sizes": [4, 1]}),
        (rp.stepwise, {"criterion": None}),
        (rp.stepwise, {"criterion": None, "direction": "backward"}),
        (rp.ista_path, {"lambdas": [0.1, 0.01]}),
    ],
)
def test_folds_are_matched_by_size(method, options, family):
    X, y = sample(family, 150, snr=1)
    cv = rp.cross_validate(method, X, y, folds=FOLDS, family=family, **options)
    assert_allclose(
        cv.scores, by_hand(method, X, y, lambda path: path, family=family, **options), 1e-5
    )
    assert cv.select("1se").size <= cv.select("min").size


@pytest.mark.parametrize(
    ("method", "options", "choose"),
    [
        (rp.stepwise, {}, lambda path: path[-1]),
        (rp.best_subsets, {"criterion": "bic"}, lambda path: path[0]),
        (rp.l0_path, {"search": "golden"}, lambda path: path.select("ebic")),
    ],
)
def test_a_search_that_stops_itself_is_one_procedure(method, options, choose):
    X, y = sample(n=150, snr=0.3)
    cv = rp.cross_validate(method, X, y, folds=FOLDS, **options)
    assert_allclose(cv.scores[:, 0], by_hand(method, X, y, choose, **options))
    assert len(cv.path) == 1 and cv.select().selected == choose(method(X, y, **options)).selected
