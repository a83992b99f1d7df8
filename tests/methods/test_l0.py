from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import regpath as rp
from tests.brute import Brute, objectives
from tests.conftest import FAMILIES, call, sample


@pytest.mark.parametrize("l2", [0, 0.05])
@pytest.mark.parametrize("family", [f for f in FAMILIES if f != "multinomial"])
def test_every_size_is_an_exact_fit_and_the_objective_falls(family, l2):
    X, y = sample(family, 150, 200, snr=1)
    options = {
        "family": family,
        "l2": l2,
        "weights": np.linspace(0.5, 2, 150),
        "offset": np.linspace(0, 0.2, 150),
    }
    path = call(rp.l0_path, X, y, max_size=7, include=[11], **options)
    found, brute = objectives(path, l2, options["weights"]), Brute(X, y, **options)
    assert path.sizes.tolist() == np.count_nonzero(path.coefs, axis=1).tolist() == list(range(1, 8))
    assert path.coefs[:, 11].all() and (np.diff(found) < 0).all()
    assert_allclose(found, [brute.value(fit.support) for fit in path], rtol=1e-8)


def test_no_single_swap_improves_a_gaussian_model():
    X, y = sample(n=30, p=45, correlation=0.8, snr=0.5)
    brute = Brute(X, y)
    for fit in rp.l0_path(X, y, max_size=6):
        support = set(fit.support.tolist())
        swapped = [brute.value(support ^ {i, j}) for i in support for j in set(range(45)) - support]
        assert min(swapped, default=np.inf) >= fit.deviance * (1 - 1e-9)


@pytest.mark.parametrize(("family", "p", "seeds"), [("gaussian", 40, 30), ("binomial", 18, 6)])
def test_finds_the_proven_optimum_at_nearly_every_size(family, p, seeds):
    hits = []
    for seed in range(seeds):
        n = [100, 500][seed % 2 or family != "gaussian"]
        X, y, _ = rp.simulate(
            n, p, family=family, correlation=seed % 3 * 0.4, n_true=10, snr=1, seed=seed
        )
        best = rp.best_subsets(X, y, family=family).deviance
        hits += list(
            rp.l0_path(X, y, family=family, max_size=p).deviance[1:] <= best[1:] * (1 + 1e-8)
        )
    assert np.mean(hits) >= 0.95


@pytest.mark.parametrize("family", ["gaussian", "binomial", "cox"])
def test_golden_search_finds_the_true_columns_from_few_sizes(family):
    X, y, coef = rp.simulate(500, 400, family=family, n_true=5)
    path = rp.l0_path(X, y, family=family, search="golden", max_size=30)
    assert path.select("ebic").support.tolist() == np.flatnonzero(coef).tolist()
    assert len(path) < 16 and (np.diff(path.deviance) < 0).all()


def test_sizes_and_their_limits():
    X, y = sample(n=40, p=100)
    assert rp.l0_path(X, y).sizes[-1] == int(40 / np.log(40))
    assert rp.l0_path(X, y, sizes=[5, 2]).sizes.tolist() == [5, 2]
    X[:, 6:] = X[:, :1]
    assert rp.l0_path(X, y, max_size=20).sizes[-1] == 6
    assert rp.l0_path(X, y, max_size=20, l2=1).sizes[-1] == 20
    with pytest.raises(ValueError, match="only 0 to 6"):
        rp.l0_path(X, y, sizes=[7])


def test_every_kind_of_input_gives_the_same_models():
    X, y = sample(n=120, p=700, density=0.2)
    expected = rp.l0_path(X.toarray(), y, max_size=8)
    for data in (sparse.csr_array(X), y), (rp.Gram.from_data(X, y),):
        assert_allclose(rp.l0_path(*data, max_size=8).coefs, expected.coefs, atol=1e-9)


def test_separable_sizes_are_all_present_and_flagged():
    X, y = sample("binomial", 40, 200)
    with pytest.warns(rp.ConvergenceWarning, match="l2"):
        path = rp.l0_path(X, y, family="binomial", max_size=10)
    assert path.sizes.tolist() == list(range(11))
    assert path.converged[1] and not path.converged[-1] and path.deviance[-1] < 1e-8


@pytest.mark.parametrize("search", [rp.l0_path, partial(rp.stepwise, criterion=None)])
def test_nearly_dependent_columns_give_the_fitted_values_of_qr(search):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 1)) + 2e-5 * rng.normal(size=(200, 3))
    y = (X[:, 0] - X[:, 1]) / 2e-5 + 1e-3 * rng.normal(size=200)
    design = np.column_stack([np.ones(200), X])
    expected = design @ np.linalg.lstsq(design, y, rcond=None)[0]
    assert np.abs(search(X, y).at(size=3).predict(X) - expected).max() < 2e-9


def test_a_restart_leaves_the_basin_that_greedy_steps_fall_into():
    X, y, coef = rp.simulate(200, 2000, correlation=0.7, seed=5)
    truth = rp.regress(X, y, columns=coef != 0)
    assert rp.l0_path(X, y, max_size=40).at(size=20).deviance <= truth.deviance * (1 + 1e-9)
