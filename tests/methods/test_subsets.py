import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import regpath as rp
from regpath.solvers import exact, subsets
from tests import datasets, reference
from tests.brute import Brute, objectives
from tests.conftest import FAMILIES, Huber, call, from_runners_up, sample

SINGLE = [family for family in FAMILIES if family not in ("gaussian", "multinomial")]


def awkward(rng, n, p):
    """Correlated columns, of which some repeat, nearly repeat or combine others."""
    X = rp.simulate(n, p, correlation=rng.choice([0, 0.6, 0.95]), seed=rng.integers(1e9)).X.copy()
    for _ in range(rng.integers(3) if p > 2 else 0):
        j, *sources = rng.choice(p, rng.choice([2, 3]), replace=False)
        X[:, j] = X[:, sources].sum(axis=1) + rng.choice([0, 1e-6, 1e-3]) * rng.normal(size=n)
    return X


def assert_exact(X, y, n_best=1, include=(), max_size=None, **options):
    path = call(rp.best_subsets, X, y, n_best=n_best, include=include, max_size=max_size, **options)
    brute = Brute(X, y, **options)
    expected = np.concatenate([v[:n_best] for v in brute.by_size(include, max_size).values()])
    tolerance = (
        1e-9 if options.get("family", "gaussian") == "gaussian" else 1e-7
    ) * path.null_deviance
    found = objectives(path, options.get("l2", 0), options.get("weights"), len(y))
    assert path.proven.all()
    assert_allclose(found, expected, rtol=0, atol=tolerance)
    assert_allclose([brute.value(fit.support) for fit in path], found, rtol=0, atol=tolerance)
    assert len({tuple(fit.support) for fit in path}) == len(path)


@pytest.fixture(params=[False, True], ids=["shared", "diagonal"])
def unaided(request, monkeypatch):
    """Each bound, with no first incumbents and rounds so short that trees keep trading work."""
    monkeypatch.setattr(subsets, "suits_diagonal", lambda *_: request.param)
    monkeypatch.setattr(exact.Search, "suggest", lambda self, supports: None)
    monkeypatch.setattr(exact, "ROUND", 2e3)
    monkeypatch.setattr(exact, "SMALLEST_GIFT", 3)


@pytest.mark.parametrize("seed", range(120))
def test_gaussian_equals_brute_force(seed, unaided):
    rng = np.random.default_rng(seed)
    n, p = rng.choice([6, 12, 40, 200]), 14 if seed % 40 == 0 else rng.integers(1, 11)
    X = awkward(rng, n, p)
    y = X @ (rng.normal(size=p) * (rng.random(p) < 0.5)) + rng.choice([1e-3, 1, 3]) * rng.normal(
        size=n
    )
    assert_exact(
        X,
        y,
        n_best=rng.choice([1, 1, 3]),
        include=[0] * (seed % 3 == 0),
        l2=rng.choice([0, 0, 0.1]),
        weights=rng.uniform(0.2, 3, n) if seed % 4 == 0 else None,
        intercept=seed % 5 > 0,
        standardize=seed % 2 > 0,
    )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("family", SINGLE)
def test_other_families_equal_brute_force(family, seed, monkeypatch):
    monkeypatch.setattr(exact.Search, "suggest", lambda self, supports: None)
    X, y = sample(family, 70, 6, seed=seed, snr=0.7)
    rng = np.random.default_rng(seed)
    if seed > 1:
        X[:, 4] = X[:, 1] + (seed == 3) * 1e-4 * rng.normal(size=70)
    options = [
        {},
        {"l2": 0.05, "include": [2]},
        {"weights": rng.uniform(0.5, 2, 70)},
        {"n_best": 2},
    ]
    assert_exact(X, y, family=family, **options[seed])


@pytest.mark.parametrize("seed", range(12))
def test_the_diagonal_bound_agrees_with_the_shared_tree(seed, monkeypatch):
    X, y, _ = rp.simulate([40, 300][seed % 2], 28, correlation=seed % 3 * 0.45, snr=0.5, seed=seed)
    monkeypatch.setattr(exact.Search, "suggest", lambda self, supports: None)
    deviances = []
    for diagonal in (False, True):
        monkeypatch.setattr(subsets, "suits_diagonal", lambda *_, answer=diagonal: answer)
        deviances.append(rp.best_subsets(X, y, n_best=1 + seed % 2, l2=seed // 8 * 0.1).deviance)
    assert_allclose(*deviances, rtol=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_the_diagonal_bound_lets_the_best_beat_the_second_best(seed, monkeypatch):
    X, y, _ = rp.simulate(300, 30, correlation=seed % 3 * 0.45, snr=0.5, seed=seed)
    expected = rp.best_subsets(X, y, n_best=2)
    monkeypatch.setattr(subsets, "suits_diagonal", lambda *_: True)
    with from_runners_up(expected):
        found = rp.best_subsets(X, y)
    assert_allclose(found.deviance, [expected.at(size=k).deviance for k in range(31)], rtol=1e-9)


@pytest.mark.parametrize("criterion", ["aic", "bic", "ebic"])
@pytest.mark.parametrize("seed", range(3))
def test_either_bound_finds_a_criterions_winner_among_many_columns(seed, criterion, unaided):
    X, y, _ = rp.simulate(150, 24, correlation=0.8, snr=1, seed=seed)
    winner = rp.best_subsets(X, y, criterion=criterion, include=[5])[0]
    expected = rp.best_subsets(X, y, include=[5]).select(criterion)
    assert winner.proven
    assert_array_equal(winner.support, expected.support)


def test_each_instruction_set(instruction_set, unaided, monkeypatch):
    tree = rp._simd.vectorised("_bnb", instruction_set).LeastSquares
    monkeypatch.setattr(subsets, "LeastSquares", tree)
    assert_exact(*sample(n=50, p=13, snr=0.5), max_size=5)


@pytest.mark.parametrize("l2", [0, 0.2])
def test_more_columns_than_rows(l2, unaided):
    X, y = sample(n=10, p=22)
    X[:, 3] = -2 * X[:, 9]
    assert_exact(X, y, max_size=3, l2=l2)


def test_wide_data_needs_a_max_size():
    with pytest.raises(ValueError, match="max_size"):
        rp.best_subsets(*sample(n=30, p=60))


def test_an_exact_fit_ends_promptly_and_the_criterion_takes_its_smallest_subset():
    X, _ = sample(n=100, p=40)
    y = X[:, [3, 17, 30]] @ [1, 2, 3]
    path = rp.best_subsets(X, y)
    assert path.proven.all() and len(path) == 41
    assert_array_equal(rp.best_subsets(X, y, criterion="bic")[0].support, [3, 17, 30])


@pytest.mark.parametrize("criterion", ["aic", "aicc", "bic", "ebic", "cp", "mse", "adj_r2", "gcv"])
@pytest.mark.parametrize("family", ["gaussian", "binomial", "gamma", "cox"])
def test_a_criterion_finds_the_winners_of_the_whole_table(family, criterion):
    X, y = sample(family, 120, 12, snr=0.4)
    table = call(rp.best_subsets, X, y, family=family, n_best=3)
    path = call(rp.best_subsets, X, y, family=family, n_best=3, criterion=criterion)
    sign = -1 if criterion == "adj_r2" else 1
    assert_allclose(
        sign * path.criterion(criterion), np.sort(sign * table.criterion(criterion))[:3]
    )
    assert path.select(criterion).proven
    assert not path.select("bic" if criterion == "aic" else "aic").proven


@datasets.needs_data
@pytest.mark.parametrize("name", ["prostate", "hitters", "ozone35"])
def test_equals_leaps(name):
    X, y, _ = datasets.load(name)
    path, stored = rp.best_subsets(X, y), reference.load("leaps")[name]
    assert path.proven.all()
    assert [fit.support.tolist() for fit in path][1:] == [
        np.ravel(s).tolist() for s in stored["supports"]
    ]
    assert_allclose(path.deviance[1:], stored["rss"], rtol=1e-6)  # leaps' own rounding error
    assert_allclose(path.deviance, [Brute(X, y).value(fit.support) for fit in path], rtol=1e-10)
    assert_allclose(path.table()["cp"][1:], stored["cp"], atol=1e-4)
    assert_allclose(path.table()["adj_r2"][1:], stored["adj_r2"], rtol=1e-6)


def test_a_time_limit_returns_valid_bounds_and_says_what_is_unproven(monkeypatch):
    X, y, _ = rp.simulate(100, 44, correlation=0.8, snr=0.3)
    whole = rp.best_subsets(X, y)
    monkeypatch.setattr(exact, "ROUND", 1e5)
    with pytest.warns(rp.ConvergenceWarning, match="not proven"):
        cut = rp.best_subsets(X, y, time_limit=0)
    assert len(cut) == len(whole) and not cut.proven.all()
    assert (cut.lower_bounds <= whole.deviance * (1 + 1e-9)).all()
    assert (cut.lower_bounds[~cut.proven] < cut.deviance[~cut.proven]).all()
    assert_allclose(cut.deviance[cut.proven], whole.deviance[cut.proven])
    assert not cut.select("aic").proven


def test_ties_break_the_same_way_on_any_thread_count(monkeypatch):
    monkeypatch.setattr(exact, "ROUND", 1e5)
    X, y = sample(n=60, p=24, snr=0.3)
    X[:, :4] = X[:, 20:]
    paths = [rp.best_subsets(X, y, n_best=2, n_jobs=threads) for threads in (1, 2, 5)]
    for path in paths[1:]:
        assert [fit.selected for fit in path] == [fit.selected for fit in paths[0]]


def test_a_gram_and_columns_give_the_rows_answer():
    X, y = sample(p=10)
    expected = rp.best_subsets(X[:, 2:], y)
    path = rp.best_subsets(rp.Gram.from_data(X, y), columns=range(2, 10))
    assert_allclose(path.coefs[:, 2:], expected.coefs, atol=1e-10)
    assert_allclose(path.intercepts, expected.intercepts)


def test_a_separable_subset_has_its_limiting_loss_and_a_warning():
    X, _ = sample(n=40, p=5)
    y = X[:, 1] - X[:, 3] > -1
    with pytest.warns(rp.ConvergenceWarning, match="l2"):
        path = rp.best_subsets(X, y, family="binomial")
    assert path.converged.tolist() == [True, True, False, False, False, False]
    assert path[2].support.tolist() == [1, 3] and path[2].deviance < 1e-8


def test_a_callers_family_is_searched_too():
    X, y = sample(n=60, p=5)
    path = rp.best_subsets(X, y, family=Huber(), n_best=10)
    assert len(path) == 32 and path.proven.all()
    best = rp.best_subsets(X, y, family=Huber())
    assert_allclose(best.deviance, [path.at(size=k).deviance for k in range(6)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"include": [0, 1], "max_size": 1}, "include has 2"),
        ({"include": [0, 7]}, "depends on the others"),
        ({"criterion": "bic", "l2": 1}, "select"),
        ({"criterion": "BIC"}, "'bic'"),
        ({"n_best": 0}, "n_best"),
        ({"family": "multinomial"}, "one linear predictor"),
    ],
)
def test_bad_options(options, message):
    X, y = sample("multinomial")
    X[:, 7] = X[:, 0]
    with pytest.raises(ValueError, match=message):
        rp.best_subsets(X, y, **options)


def test_prints_a_map_of_the_subsets():
    text = repr(rp.best_subsets(*sample(p=4)))
    assert all(word in text for word in ("cp", "adj_r2", "aic", "bic", "proven"))
    assert text.count("*") == 1 + 2 + 3 + 4
