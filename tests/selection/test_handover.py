"""A caller's own method on frames whose rare levels some folds lack."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import regpath as rp
from tests.conftest import sample

FRAMES = {
    "pandas": pd.DataFrame,
    "pandas objects": lambda data: pd.DataFrame(data).astype({"g": object}),
    "pandas categories": lambda data: pd.DataFrame(data).astype({"g": "category"}),
    "polars": pl.DataFrame,
    "polars categories": lambda data: pl.DataFrame(data).cast({"g": pl.Categorical}),
    "polars lazy": pl.LazyFrame,
    "arrow": pa.table,
    "dask": lambda data: pytest.importorskip("dask.dataframe").from_dict(data, npartitions=2),
}
METHODS = {rp.lasso_path: {"lambdas": [0.3, 0.05]}, rp.best_subsets: {"max_size": 2}}


@pytest.mark.parametrize("common", ["a", "ab", "abc"])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", FRAMES)
def test_a_level_that_a_fold_lacks_has_no_effect_there(kind, method, common):
    X, y = sample(n=60, p=2)
    groups = ["rare", *np.resize(list(common), 59).tolist()]
    frame = FRAMES[kind]({"u": X[:, 0], "v": X[:, 1], "g": groups})
    y = y + 3 * (np.array(groups) == "b")
    own, built_in = (
        rp.cross_validate(function, frame, y, folds=4, **METHODS[method]).scores
        for function in (lambda X, y, **options: method(X, y, **options), method)
    )
    assert_allclose(own, built_in, rtol=1e-5)


def test_text_stays_text_where_no_level_is_lacking():
    X, y = sample(n=60, p=1)
    types = set()

    def method(X, y, **options):
        types.add(X["g"].dtype)
        return rp.lasso_path(X, y, **options)

    rp.cross_validate(method, pl.DataFrame({"u": X[:, 0], "g": list("abc") * 20}), y, folds=3)
    assert types == {pl.String}
