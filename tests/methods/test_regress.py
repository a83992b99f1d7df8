import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

import regpath as rp
from tests import reference
from tests.conftest import call, every_family, sample
from tests.datasets import SHARED, needs_data, read_table


def fit_case(case):
    X, y, extra = reference.arrays(case)
    return call(rp.regress, X, y, family=case["family"], **extra, **case["options"]), X, extra


def assert_inference(fit, case):
    for ours, theirs in ("coef", "estimates"), ("std_error", "std_errors"), ("p_value", "p_values"):
        assert_allclose(fit.table()[ours], case[theirs], rtol=1e-5, atol=1e-12)


@pytest.mark.parametrize("name", reference.load("glm"))
def test_matches_glm(name):
    case = reference.load("glm")[name]
    fit = fit_case(case)[0]
    assert_inference(fit, case)
    for key in ("dispersion", "deviance", "null_deviance", "leverage", "cooks_distance"):
        assert_allclose(getattr(fit, key), case[key], rtol=1e-5, atol=1e-12)
    if name != "gaussian_weights_offset":
        assert_allclose(fit.residuals, case["deviance_residuals"], atol=1e-6)
    if not fit.family.free_dispersion and name != "binomial_weights_offset":
        assert_allclose(fit.criterion("aic"), case["aic"])


@pytest.mark.parametrize("name", reference.load("coxph"))
def test_matches_coxph(name):
    case = reference.load("coxph")[name]
    fit, X, extra = fit_case(case)
    assert_inference(fit, case)
    assert_allclose(fit.criterion("aic"), case["aic"])
    assert_allclose(fit.residuals, case["martingale_residuals"], atol=1e-6)
    first = {key: extra[key][:3] for key in ("strata", "offset") if key in extra}
    assert_allclose(fit.survival(X[:3], case["times"], **first), case["survival"], atol=1e-6)


@needs_data
def test_longley_to_ten_digits():
    table = rp.regress(*read_table("small/longley.csv", "TOTEMP")[:2]).table()
    file = SHARED / "small/longley_certified.csv"
    certified = np.loadtxt(file, delimiter=",", skiprows=1, usecols=(1, 2))
    assert_allclose([table["coef"], table["std_error"]], certified.T, rtol=1e-10)


@needs_data
@pytest.mark.parametrize(
    ("columns", "press"), [([1, 2], 14858), ([0, 1, 2], 14582), ([0, 1], 12720), ([1], 13232)]
)
def test_published_press(columns, press):
    X, y, _ = read_table("course/pred_weight.csv", "weight")  # height, gender, age
    assert round(rp.regress(X, y, columns=columns).press) == press


@every_family
@pytest.mark.parametrize("store", [np.array, sp.csr_array])
def test_aliased_columns_and_zero_weights_change_nothing(store, family):
    X, y = sample(family, n=150, p=3, snr=0.5)
    padded = np.column_stack([X, X[:, 0] - X[:, 2], np.full(150, 0.1)])
    fit = call(rp.regress, store(padded), y, family=family, weights=np.arange(150) >= 10)
    plain = call(rp.regress, X[10:], y[10:], family=family)
    assert fit.aliased == ["x3", "x4"]
    assert not fit.coef[3:].any()
    assert np.isnan(fit.std_errors[3:]).all()
    for key in ("coef", "std_error", "p_value"):
        assert_allclose(fit.table()[key], plain.table()[key], rtol=1e-6)
    assert fit.press == pytest.approx(plain.press)
    for name in ("leverage", "cooks_distance"):
        assert_allclose(getattr(fit, name), np.append(np.zeros(10), getattr(plain, name)), 1e-5)


def test_a_column_that_the_strata_explain_is_aliased():
    (X, y), strata = sample("cox", p=3), np.arange(80) % 2
    fit = call(rp.regress, np.column_stack([strata, X]), y, family="cox", strata=strata)
    assert fit.aliased == ["x0"]
    assert call(rp.regress, strata, y, family="cox", strata=strata).aliased == ["x0"]
    assert_allclose(
        fit.std_errors[1:], call(rp.regress, X, y, family="cox", strata=strata).std_errors
    )


def test_two_classes_are_a_binomial_fit():
    X, y = sample("binomial", p=3, snr=0.5)
    two, one = (rp.regress(X, y, family=family) for family in ("multinomial", "binomial"))
    assert_allclose(2 * two.coef[:, 1], one.coef)
    assert_allclose(two.table()["p_value"][1::2], one.table()["p_value"], rtol=1e-6)
    assert_allclose(two.criterion("aic"), one.criterion("aic"))


@pytest.mark.parametrize("intercept", [True, False])
def test_a_gram_gives_the_same_table(intercept):
    X, y = sample()
    X[:, 5] = X[:, 1] + X[:, 2]
    rows = rp.regress(X, y, intercept=intercept)
    gram = rp.regress(rp.Gram.from_data(X, y), intercept=intercept)
    assert gram.aliased == rows.aliased == ["x5"]
    assert gram.leverage is None
    for key in ("coef", "std_error", "lower"):
        assert_allclose(gram.table()[key], rows.table()[key])


def test_a_saturated_fit_has_no_inference():
    fit = rp.regress(*sample(n=6, p=9))
    assert (fit.size, fit.press) == (5, np.inf)
    assert np.isnan(fit.p_values).all()


def test_separation_is_reported():
    with pytest.warns(rp.ConvergenceWarning, match="No finite fit"):
        assert not rp.regress(np.arange(20), np.arange(20) > 9, family="binomial").converged


def test_a_coefficient_that_runs_off_is_not_significant():
    X, y = sample("multinomial", p=2, snr=0.3)
    with pytest.warns(rp.ConvergenceWarning, match="No finite fit"):
        fit = rp.regress(np.column_stack([X, np.arange(80) == 0]), y, family="multinomial")
    assert (fit.p_values[2] > 0.99).all()


@every_family
@pytest.mark.parametrize("lam", [1e3, 0.1])
def test_refit_is_regress_on_the_support(family, lam):
    X, y = sample(family, n=150, snr=0.5)
    fit = call(rp.lasso_path, X, y, family=family, lambdas=[lam])[0]
    refit = fit.refit(X, y)
    assert refit.selected == fit.selected
    expected = rp.regress(X, y, family=fit.family, columns=fit.support)
    assert_allclose(refit.table()["std_error"], expected.table()["std_error"])
    assert refit.deviance <= fit.deviance * (1 + 1e-9)
    assert "degrees of freedom" in repr(refit)


@pytest.mark.parametrize("name", ["weights", "offset"])
def test_refit_demands_what_the_fit_used(name):
    X, y = sample()
    with pytest.raises(ValueError, match=f"pass {name}="):
        rp.lasso_path(X, y, **{name: np.ones(80)})[5].refit(X, y)


def test_refit_matches_a_frame_by_name():
    X, y = sample()
    frame = pytest.importorskip("pandas").DataFrame({"x": X[:, 0], "g": list("abcd") * 20})
    refit = rp.ridge_path(frame, y)[0].refit(frame[["g", "x"]], y)
    assert refit.aliased == ["g[d]"]
    assert_allclose(refit.predict(frame), rp.regress(frame, y).fitted)


def test_refit_matches_a_gram_by_name():
    X, y = sample(p=3)
    frame = pytest.importorskip("pandas").DataFrame(X, columns=list("abc"))
    fit = rp.regress(frame, y, columns=["a"])
    refit = fit.refit(rp.Gram.from_data(frame[["c", "a"]], y))
    assert_allclose(refit.predict(frame), fit.fitted)
    with pytest.raises(ValueError, match="2 columns"):
        fit.refit(rp.Gram.from_data(X[:, 1:], y))


def test_a_gram_fits_the_columns_that_it_keeps_and_not_their_near_copy():
    X, y = sample(p=3)
    X[:, 1] += 5 * X[:, 0]  # pivoting now prefers the difference to this column
    X = np.column_stack([X, X[:, 1] - 5 * X[:, 0] + 1e-8 * y])
    fit = rp.regress(rp.Gram.from_data(X, y))
    assert fit.aliased == ["x3"]
    assert_allclose(fit.deviance, rp.regress(X[:, :3], y).deviance, rtol=1e-12)


@pytest.mark.parametrize("options", [{}, {"intercept": False}, {"columns": []}, {"columns": [1]}])
def test_streamed_rows_give_the_same_inference(options):
    X, y = sample("gamma", p=3)
    chunked = pytest.importorskip("dask.array").from_array(X, chunks=(30, 3))
    options = options | {"family": "gamma", "weights": np.arange(80) % 3}
    streamed, held = (rp.regress(rows, y, **options) for rows in (chunked, X))
    assert_allclose(streamed.dispersion, held.dispersion)
    assert_allclose(streamed.table()["std_error"], held.table()["std_error"])
