from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats

import regpath as rp
from tests import datasets, reference
from tests.brute import Brute
from tests.conftest import FAMILIES, call, sample


def moves(path):
    return [step.move for step in path.steps[:-1]]


@pytest.mark.parametrize("name", reference.load("step"))
def test_equals_r(name):
    case = reference.load("step")[name]
    X, y, _ = reference.arrays(case)
    if "x0" in case:
        X = pd.DataFrame(X).add_prefix("x").assign(x0=case["x0"])
    path = rp.stepwise(X, y, family=case["family"], **case["options"])
    assert moves(path) == case["moves"]
    assert_allclose(path.deviance, case["deviance"], rtol=1e-9)
    assert_allclose([step.value for step in path.steps], case["aic"], rtol=1e-9)
    assert_allclose(path.criterion(case["options"]["criterion"]), case["aic"], rtol=1e-9)


@datasets.needs_data
def test_the_published_trace():
    data = pd.read_csv(datasets.SHARED / "course/pred_weight.csv")
    path = rp.stepwise(data.drop(columns="weight"), data["weight"])
    assert moves(path) == ["+ gender", "+ age", "+ height"]
    assert_allclose([s.value for s in path.steps], [205.90, 182.76, 181.43, 181.18], atol=0.0053)
    assert_allclose(path.deviance[1:], [11615, 10391.3, 9640.8], rtol=5e-5)
    assert "Start:  AIC=205.90" in repr(path.steps) and "Sum of Sq" in repr(path.steps)


@pytest.mark.parametrize("family", [f for f in FAMILIES if f != "multinomial"])
def test_every_candidate_has_the_deviance_of_its_own_fit(family):
    X, y = sample(family, 90, 6)
    options = {
        "family": family,
        "weights": np.linspace(0.5, 2, 90),
        "offset": np.linspace(0, 0.3, 90),
    }
    path = call(partial(rp.stepwise, start=[2]), X, y, terms={"pair": [1, 4]}, **options)
    brute, columns = Brute(X, y, **options), {"pair": {1, 4}} | {f"x{j}": {j} for j in range(6)}
    for fit, step in zip(path, path.steps, strict=True):
        assert (1 in fit.support) == (4 in fit.support)
        for move, deviance in zip(
            step.candidates["move"], step.candidates["deviance"], strict=True
        ):
            support = set(fit.support.tolist()) ^ columns.get(move[2:], set())
            assert deviance == pytest.approx(brute.value(support), rel=1e-7)


def test_a_drop_competes_with_the_adds():
    rng = np.random.default_rng(0)
    a, b, noise, other = rng.normal(size=(4, 200))
    path = rp.stepwise(
        np.column_stack([a + b + 0.5 * other, a, b]), a + b + 0.1 * noise, criterion="bic"
    )
    assert moves(path)[0] == "+ x0" and moves(path)[-1] == "- x0"


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_tests_stop_where_the_p_values_say(family):
    X, y = sample(family, 150, 10, snr=1)
    path = rp.stepwise(X, y, family=family, criterion="f", p_enter=0.1, p_remove=0.2)
    last = path.steps[-1].candidates
    for move, p_value in zip(last["move"], last["p_value"], strict=True):
        assert move == "<none>" or (p_value >= 0.1 if move[0] == "+" else p_value <= 0.2)
    change = path.deviance[0] - path.deviance[1]
    expected = stats.chi2.sf(change, 1)
    if family == "gaussian":
        expected = stats.f.sf(change * 148 / path.deviance[1], 1, 148)
    assert path.steps[0].candidates["p_value"][0] == pytest.approx(expected, rel=1e-5)


def test_with_no_criterion_it_runs_to_max_size():
    X, y = sample(n=30, p=300)
    assert rp.stepwise(X, y, criterion=None, max_size=12).sizes.tolist() == list(range(13))
    assert rp.stepwise(X, y, criterion=None).sizes[-1] == 29
    path = rp.stepwise(X[:, :8], y, direction="backward", criterion=None, max_size=3, include=[5])
    assert path.sizes.tolist() == [8, 7, 6, 5, 4, 3] and 5 in path[-1].support


@pytest.mark.parametrize("criterion", ["aic", "f"])
def test_backward_keeps_what_matters_unless_max_size_forbids(criterion):
    X, y = sample(n=300, p=4)
    assert rp.stepwise(X, y, direction="backward", criterion=criterion).sizes.tolist() == [4]
    assert rp.stepwise(X, y, direction="backward", criterion=criterion, max_size=2)[-1].size == 2


def test_wide_data_is_refused_where_it_would_saturate_and_the_advice_works():
    X, y = sample(n=60, p=200, snr=20)
    with pytest.raises(ValueError, match='direction="forward", criterion="ebic"'):
        rp.stepwise(X, y, direction="backward")
    with pytest.raises(ValueError, match="ebic"):
        rp.stepwise(X, y)
    assert rp.stepwise(X, y, direction="forward", criterion="ebic")[-1].size == 4


def test_dependent_columns_never_enter():
    X, y = sample()
    X[:, 5], X[:, 6] = X[:, 0] - X[:, 2], 3
    for direction in ("forward", "backward"):
        path = rp.stepwise(X, y, direction=direction, criterion=None)
        assert path.sizes.max() == 6
        assert path.deviance.min() == pytest.approx(rp.regress(X, y).deviance)


def test_every_kind_of_input_takes_the_same_steps():
    X, y = sample(n=120, p=700, density=0.2)
    expected = rp.stepwise(X.toarray(), y, criterion=None, max_size=15)
    for data in (sparse.csr_array(X), y), (rp.Gram.from_data(X, y),):
        assert_allclose(
            rp.stepwise(*data, criterion=None, max_size=15).coefs, expected.coefs, atol=1e-9
        )


def test_max_size_holds_where_the_criterion_can_rank_no_drop():
    X, y = sample(n=30, p=40)
    path = rp.stepwise(X, y, direction="backward", criterion="ebic", start=range(20), max_size=5)
    assert path[-1].size <= 5
