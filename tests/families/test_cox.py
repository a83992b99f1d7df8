"""Cox models agree with coxph, and survive ties and huge risks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regpath as rp
from tests import reference
from tests.conftest import assert_same_path, certified, sample

X, Y = sample("cox")
TIME, EVENT = Y.T


@pytest.mark.parametrize("name", reference.load("coxph"))
def test_lambda_zero_and_its_survival_curves_are_those_of_coxph(name):
    case = reference.load("coxph")[name]
    X, y, extra = reference.arrays(case)
    fit = certified(X, y, family="cox", lambdas=[0], **case["options"], **extra)[0]
    assert_allclose(fit.coef, case["estimates"], atol=1e-7)
    assert_allclose(fit.null_deviance - fit.deviance, 2 * (case["loglik"] - case["null_loglik"]))
    assert_allclose(fit.criterion("aic"), case["aic"])
    assert fit.intercept == 0
    rows = {key: extra[key][:3] for key in ("strata", "offset") if key in extra}
    assert_allclose(fit.survival(X[:3], case["times"], **rows), case["survival"], atol=1e-7)


@pytest.mark.parametrize("shift", [10, 1e6])
def test_survival_does_not_move_when_a_column_is_shifted(shift):
    fit, moved = (rp.lasso_path(A, Y, family="cox", lambdas=[0.02])[0] for A in (X, X + shift))
    times = [0, *np.quantile(TIME, [0.2, 0.8]), 1e9]
    assert_allclose(moved.survival(X + shift, times), fit.survival(X, times), atol=1e-6)
    assert (fit.survival(X, times)[:, 0] == 1).all()


def test_splitting_rows_in_time_changes_nothing():
    halves = np.vstack([np.column_stack([TIME / 2, 0 * EVENT]), Y])
    start = np.r_[0 * TIME, TIME / 2]
    path = certified(np.vstack([X, X]), halves, family="cox", start=start, lambdas=[0.01])
    assert_allclose(path.coefs, certified(X, Y, family="cox", lambdas=[0.02]).coefs, atol=1e-6)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("distinct", [1, 3])
def test_heavy_ties_are_certified(ties, distinct):
    y = np.column_stack([TIME.argsort().argsort() * distinct // 80, EVENT])
    assert certified(X, y, family="cox", ties=ties).sizes[-1] > 4


def test_a_huge_common_risk_changes_nothing():
    path = certified(X, Y, family="cox", offset=np.full(80, 2000))
    assert_same_path(path, rp.lasso_path(X, Y, family="cox"))


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize("risk", [40, 300, 900])
def test_one_huge_risk_is_certified(risk, late):
    row = np.flatnonzero(EVENT)[TIME[EVENT > 0].argsort()[20 * late]]
    offset, start = risk * (np.arange(80) == row), 0.999 * TIME * (np.arange(80) == row)
    options = {"family": "cox", "lambdas": [0.05, 0.01]} | ({"start": start} if late else {})
    path = certified(X, Y, offset=offset, **options)
    assert_same_path(path, certified(X, Y, offset=np.minimum(offset, 22), **options))


def test_a_column_that_orders_the_times_is_finite_only_under_a_penalty():
    ordered = np.column_stack([X, -TIME.argsort().argsort()])
    assert certified(ordered, Y, family="cox").coefs[-1, -1] > 1
    with pytest.warns(rp.ConvergenceWarning, match="No finite fit"):
        assert not rp.lasso_path(ordered, Y, family="cox", lambdas=[0]).converged[0]


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (lambda: Y[:, ::-1], "swapped"),
        (lambda: Y * [1, 0], "no events"),
        (lambda: Y * [-1, 1], "time is negative in row 0"),
        (lambda: TIME, "two columns"),
        (lambda: rp.Survival(TIME, np.arange(80) % 3), "status == 2"),
        (lambda: rp.Survival(TIME, EVENT[1:]), "event must have shape"),
        (lambda: rp.Survival(TIME, EVENT, start=TIME), "start is not before time in row 0"),
        (lambda: rp.Survival(np.r_[1, np.nan, TIME[2:]], EVENT), "time is missing.* row 1"),
    ],
)
def test_a_bad_response_is_named(response, message):
    with pytest.raises(ValueError, match=message):
        rp.lasso_path(X, response(), family="cox")


def test_survival_needs_a_cox_fit_and_its_strata():
    fit = rp.lasso_path(X, rp.Survival(TIME, EVENT, strata=["a", "b"] * 40), family="cox")[5]
    for strata, message in [(None, "Pass strata"), ("c", "unseen label")]:
        with pytest.raises(ValueError, match=message):
            fit.survival(X, [1], strata)
    with pytest.raises(ValueError, match="needs a cox fit"):
        rp.lasso_path(X, TIME)[5].survival(X, [1])


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_risk_that_soars_with_time_cancels_in_each_risk_set(ties):
    """Rows are split at a time after which every risk is e^200 times as large."""
    time, strata = TIME.argsort().argsort() // 3 + 1.0, np.arange(80) % 3
    early, late = np.c_[np.minimum(time, 9), EVENT * (time <= 9)], time > 9
    rows = np.r_[np.arange(80), late.nonzero()[0]]
    y, start = np.r_[early, np.c_[time, EVENT][late]], 9.0 * (np.arange(len(rows)) >= 80)
    options = {"family": "cox", "ties": ties, "start": start, "strata": strata[rows]}
    options |= {"weights": 1 + rows % 4, "lambdas": [0.02, 0.001]}
    path = certified(X[rows], y, offset=200.0 * (start > 0), **options)
    assert_same_path(path, certified(X[rows], y, **options))
