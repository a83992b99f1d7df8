"""Plots draw the result's own numbers, legibly."""

import sys
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import regpath as rp
from regpath.plots.correlations import plot_correlation
from regpath.plots.pairs import plot_pairs
from tests.conftest import sample

plt = pytest.importorskip("matplotlib.pyplot")
pd = pytest.importorskip("pandas")
plt.switch_backend("agg")

ODD_NAMES = [r"$\nonsense{$", "<b>", "_hidden", "$5 or $6"]


@pytest.fixture(autouse=True)
def leaves_settings_alone():
    before = dict(plt.rcParams)
    yield
    plt.close("all")
    assert dict(plt.rcParams) == before


def drawn(ax):
    ax.figure.draw_without_rendering()
    return ax


def texts(artists):
    return [artist.get_text() for artist in artists]


def assert_legible(ax):
    boxes = [plt.Text.get_window_extent(label) for label in drawn(ax).texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


@pytest.mark.parametrize("against", ["lambda", "l1_norm", "df", "deviance", "size"])
def test_curves_are_the_scaled_coefficients(against):
    path = rp.lasso_path(*sample(), n_lambdas=20)
    ax = path.plot(against=against)
    x = {
        "lambda": path.lambdas,
        "l1_norm": np.abs(path.coefs) @ path.scales,
        "df": path.df,
        "deviance": 1 - path.deviance / path.null_deviance,
        "size": path.sizes,
    }[against]
    assert len(ax.texts) == 8
    for line, name in zip(ax.lines[1:], texts(ax.texts), strict=True):
        j = path.feature_names.index(name)
        assert_allclose(line.get_xydata(), np.c_[x, path.coefs[:, j] * path.scales[j]])
    assert_legible(ax)


@pytest.mark.parametrize("size", [(6, 5), (3, 2)])
def test_a_wide_ridge_trace_is_one_collection_with_labels_apart(size):
    X, y, _ = rp.simulate(30, 5000)
    ax = plt.subplots(figsize=size)[1]
    assert rp.ridge_path(X, y, n_lambdas=10).plot(ax=ax, labels=100) is ax
    assert len(ax.collections[0].get_paths()) + len(ax.texts) == 5000
    assert_legible(ax)
    ax.figure.set_size_inches(size[0], 0.95 * size[1])
    assert_legible(ax)


@pytest.mark.parametrize("lambdas", [[0.1], [0.0], [1e9], [0.1, 0, 1, 0.1]])
@pytest.mark.parametrize("kind", ["coefficients", "criterion", "subsets"])
def test_any_grid_is_in_view(lambdas, kind):
    path = rp.lasso_path(*sample(), lambdas=lambdas)
    ax = drawn(path.plot(kind))
    assert kind == "subsets" or ax.get_xlim()[1] <= min(lambdas) <= max(lambdas) <= ax.get_xlim()[0]


@pytest.mark.parametrize(
    "plot",
    [
        lambda X, y: rp.lasso_path(X, y).plot(),
        lambda X, y: rp.lasso_path(X, y).plot("subsets"),
        lambda X, y: rp.regress(X, y).plot("coefficients"),
        lambda X, y: plot_correlation(rp.correlation(X)),
        lambda X, y: plot_pairs(X),
    ],
)
def test_names_stay_text(plot):
    X, y = sample(p=4)
    ax = drawn(plot(pd.DataFrame(X, columns=ODD_NAMES), y))
    named = [text for text in ax.findobj(plt.Text) if text.get_text() in ODD_NAMES]
    assert set(texts(named)) == set(ODD_NAMES)
    assert not any(text.get_parse_math() for text in named)


def test_multinomial_curves_name_their_class():
    X, y = sample("multinomial")
    path = rp.lasso_path(X, np.array(list("abc"))[y.astype(int)], family="multinomial", n_lambdas=5)
    j, k = divmod(np.abs(path.coefs * path.scales[:, None]).max(axis=0).argmax(), 3)
    assert path.plot().texts[0].get_text() == f"x{j}: {'abc'[k]}"


def test_a_fit_shows_its_largest_coefficients():
    path = rp.lasso_path(*sample())
    ax = path[-1].plot(top=3, standardize=False)
    assert_allclose([bar.get_width() for bar in ax.patches], sorted(path[-1].coef, key=abs)[:-4:-1])
    assert "3 of 8" in ax.get_title()
    assert "no columns" in drawn(path[0].plot()).get_title()


def test_cross_validation_marks_both_choices():
    cv = rp.cross_validate(rp.lasso_path, *sample(), folds=3)
    ax = drawn(cv.plot())
    points, lowest, simplest = ax.lines
    assert_allclose(points.get_ydata().astype(float), cv.mean)
    assert_allclose([np.ptp(bar[:, 1]) for bar in ax.collections[0].get_segments()], 2 * cv.se)
    assert lowest.get_xdata()[0] == cv.select("min").lam
    assert simplest.get_xdata()[0] == cv.select("1se").lam


@pytest.mark.parametrize("family", ["gaussian", "multinomial", "cox"])
def test_residuals(family):
    fit = rp.regress(*sample(family, n=200, p=3), family=family)
    points = drawn(fit.plot()).collections[0].get_offsets()
    assert_allclose(points, np.c_[fit.fitted.ravel(), fit.residuals.ravel()])


def test_the_residuals_of_a_true_logistic_model_average_zero():
    rng = np.random.default_rng(0)
    x = rng.normal(size=60_000)
    y = rng.random(len(x)) < 1 / (1 + np.exp(-x))
    fit = rp.regress(x, y, family="binomial")
    ax, mean = fit.plot(), fit.fitted
    assert_allclose(ax.collections[0].get_offsets()[:, 1], (y - mean) / np.sqrt(mean * (1 - mean)))
    assert np.abs(ax.lines[-1].get_ydata()).max() < 0.05
    assert ax.get_ylabel() == "Pearson residual"


def test_many_columns_show_the_most_correlated():
    X = np.random.default_rng(0).normal(size=(100, 200))
    X[:, 150], X[:, 3] = 0.1 * X[:, 150] - X[:, 7], 1
    X[:10, 7] = X[5:20, 150] = np.nan
    ax = plot_correlation(rp.correlation(X), top=2)
    assert texts(ax.get_yticklabels()) == ["x7", "x150"]
    ax = drawn(plot_pairs(X, top=2))
    assert ax.get_title() == "The 2 most correlated of 200 columns"
    assert ax.child_axes[2].collections[0].get_offsets().count(axis=0).min() == 80


def test_pairs_allow_constant_and_empty_columns():
    X = np.c_[np.arange(9), np.ones(9), np.full(9, np.nan)]
    assert texts(drawn(plot_pairs(X)).child_axes[1].texts) == ["n/a"]


def test_errors_say_what_to_do(monkeypatch):
    X, y = sample()
    path = rp.lasso_path(X, y)
    with pytest.raises(ValueError, match="'coefficients', 'criterion'"):
        path.plot("trace")
    with pytest.raises(ValueError, match="history=True"):
        path.plot("convergence")
    with pytest.raises(ValueError, match="keeps no residuals"):
        rp.regress(rp.Gram.from_data(X, y)).plot()
    assert not plt.get_fignums()
    with monkeypatch.context() as patch, pytest.raises(ImportError, match=r"regpath\[plot\]"):
        patch.setitem(sys.modules, "matplotlib", None)
        path.plot()


def test_an_unknown_option_lists_those_of_its_kind():
    with pytest.raises(TypeError, match="'subsets' plot has no option 'labels'; it takes top"):
        rp.lasso_path(*sample()).plot("subsets", labels=3)


def test_subsets_default_to_a_criterion_with_the_best_ringed():
    path = rp.best_subsets(*sample(), n_best=2)
    line, _, ring = drawn(path.plot()).lines
    assert_allclose(line.get_ydata(), [path.at(size=k).criterion("bic") for k in range(9)])
    best = path.select("bic")
    assert_allclose(ring.get_xydata(), [[best.size, best.criterion("bic")]])


def test_subsets_map_marks_what_each_model_holds():
    path = rp.stepwise(*sample())
    ax = drawn(path.plot("subsets"))
    held = [[name in fit.selected for fit in path] for name in texts(ax.get_yticklabels())]
    assert_array_equal(ax.collections[0].get_array(), held)
    assert path.plot().get_ylabel() == "AIC"


def test_ista_shows_its_convergence():
    path = rp.ista_path(*sample(), lambdas=[0.1], history=True)
    (line,) = drawn(path.plot()).lines
    assert_allclose(np.nan_to_num(line.get_ydata()), path.history[0] - path.history[0].min())
