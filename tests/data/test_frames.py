"""pandas, Polars and Arrow frames are read by name, with text as indicators."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import regpath as rp
from tests.conftest import assert_same_path, call, certified, every_family, sample

X, Y = sample(p=2)
COLOUR, SEX = np.resize(["red", "blue", "green"], 80), np.resize(["m", "f"], 80)
COLUMNS = {"a": X[:, 0], "colour": COLOUR.tolist(), "b": X[:, 1] > 0, "sex": SEX.tolist()}
NAMES = ("a", "colour[blue]", "colour[green]", "colour[red]", "b", "sex[m]")
CODED = np.column_stack([X[:, 0], COLOUR[:, None] == np.unique(COLOUR), X[:, 1] > 0, SEX == "m"])


@pytest.fixture(params=[pd.DataFrame, pl.DataFrame, pa.table], ids=["pandas", "polars", "arrow"])
def frame(request):
    return request.param


@every_family
def test_a_frame_is_its_indicators(frame, family):
    y = sample(family, p=2)[1]
    path = call(rp.enet_path, frame(COLUMNS), y, family=family, n_lambdas=8)
    assert path.feature_names == NAMES
    assert_same_path(path, certified(CODED, y, family=family, l1_ratio=0.5, n_lambdas=8))


@pytest.mark.parametrize(
    "declared",
    [
        pd.DataFrame({"c": pd.Categorical(COLOUR, ["red", "green", "blue"])}),
        pl.DataFrame({"c": pl.Series(COLOUR, dtype=pl.Enum(["red", "green", "blue"]))}),
        pa.table(
            {"c": pa.DictionaryArray.from_arrays(np.arange(80) % 3, ["red", "green", "blue"])}
        ),
    ],
)
def test_declared_levels_keep_their_order(declared):
    assert rp.lasso_path(declared, Y).feature_names == ("c[red]", "c[green]", "c[blue]")


def test_options_take_names(frame):
    named = {"columns": ["a", "colour"], "penalty_factor": {"colour": 3, "a": 0}}
    placed = {"columns": range(4), "penalty_factor": [0, 3, 3, 3, 1, 1]}
    path = rp.enet_path(frame(COLUMNS), Y, bounds=({"colour[red]": 0}, None), **named)
    assert_same_path(path, rp.enet_path(CODED, Y, bounds=({3: 0}, None), **placed))
    with pytest.raises(ValueError, match="unknown column 'color'"):
        rp.lasso_path(frame(COLUMNS), Y, columns=["color"])


def test_predict_matches_columns_by_name(frame):
    path = rp.enet_path(frame(COLUMNS), Y)
    shuffled = {"extra": ["?"] * 2} | {name: COLUMNS[name][:2] for name in reversed(COLUMNS)}
    assert_allclose(path.predict(frame(shuffled)), path.predict(CODED[:2]), atol=1e-12)
    with pytest.raises(ValueError, match="lacks the column.*'sex'"):
        path.predict(frame({k: v for k, v in COLUMNS.items() if k != "sex"}))
    with pytest.raises(ValueError, match="'colour' has the level 'pink' in row 1"):
        path.predict(frame(shuffled | {"colour": ["red", "pink"]}))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1.5] * 4 + [None] + [2.5] * 75, "'odd', row 4"),
        ([1] * 4 + [None] + [2] * 75, "'odd', row 4"),
        ([True] * 4 + [None] + [False] * 75, "'odd', row 4"),
        (["u"] * 4 + [None] + ["v"] * 75, r"'odd\[v\]', row 4"),
        (["1", "2", "?", "4"] * 20, r"mostly numbers \(row 2 is '\?'\)"),
        (["1", "1,5"] * 40, r"mostly numbers \(row 1 is '1,5'\)"),
        ([f"id{i}" for i in range(80)], "identifier"),
        (np.arange(80).astype("datetime64[ms]"), "'odd' has type"),
    ],
)
def test_a_bad_column_is_named(frame, values, message):
    with pytest.raises(ValueError, match=message):
        rp.lasso_path(frame({"a": X[:, 0], "odd": values}), Y)


@pytest.mark.parametrize("dtype", ["Int64", "Float64", "boolean", "float64[pyarrow]", object])
def test_nullable_pandas_columns_are_numbers(dtype):
    table = pd.DataFrame(CODED[:, 3:]).astype(dtype)
    assert_same_path(rp.lasso_path(table, Y), rp.lasso_path(CODED[:, 3:], Y))
    table.iloc[6, 1] = pd.NA
    with pytest.raises(ValueError, match="column '1', row 6"):
        rp.lasso_path(table, Y)


def test_a_declared_categorical_may_look_like_numbers_or_identifiers():
    table = pd.DataFrame({"id": pd.Categorical(np.arange(80))})
    assert len(rp.lasso_path(table, Y, n_lambdas=3).feature_names) == 80


@pytest.mark.parametrize("name", ["y", "weights", "offset"])
def test_pandas_indexes_must_agree(name):
    with pytest.raises(ValueError, match=f"X and {name} have different indexes"):
        rp.lasso_path(pd.DataFrame(X), **{"y": Y, name: pd.Series(Y**2)[::-1]})


def test_repeated_or_ambiguous_names_are_errors():
    with pytest.raises(ValueError, match="more than one column named 'a'"):
        rp.lasso_path(pd.DataFrame(X, columns=["a", "a"]), Y)
    with pytest.raises(ValueError, match="ambiguous"):
        rp.lasso_path(pd.DataFrame({"sex": SEX, "sex[m]": X[:, 0]}), Y, columns=["sex[m]"])


@pytest.mark.parametrize("series", [pd.Series, pl.Series, pa.array])
def test_a_response_may_be_a_series(series):
    path = rp.lasso_path(X, series(COLOUR.tolist()), family="multinomial", weights=series(Y**2))
    assert_same_path(path, certified(X, COLOUR, family="multinomial", weights=Y**2))


@pytest.mark.parametrize("levels", ["ab", "abc"])
@pytest.mark.parametrize(
    "method",
    [
        rp.regress,
        lambda X, y, **options: rp.best_subsets(X, y, **options)[-1],
        lambda X, y, **options: rp.lasso_path(X, y, lambdas=[0], **options)[0],
    ],
)
def test_with_no_intercept_every_level_of_a_factor_has_its_mean(method, levels):
    frame = pd.DataFrame({"g": list(levels) * 6, "h": np.repeat(["u", "v"], 3 * len(levels))})
    y = 10 + np.arange(len(frame)) % len(levels) + 5.0 * (frame["h"] == "v")
    fit = method(frame, y, intercept=False)
    assert fit.feature_names == (*(f"g[{level}]" for level in levels), "h[v]")
    assert_allclose(fit.predict(frame), y)
    assert_allclose(fit.refit(frame, y).coef, [*range(10, 10 + len(levels)), 5])
