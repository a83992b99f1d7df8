"""A response that is meant for another family."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest

import regpath as rp
from tests.conftest import sample

TIME, EVENT = np.arange(1.0, 13), np.arange(12) % 2
RESPONSES = {
    "survival": (rp.Survival(TIME, EVENT), 'is a Survival.*family="cox"'),
    "two columns": (np.c_[TIME, EVENT], 'two columns.*family="cox"'),
    "mixed columns": (pd.DataFrame({"t": TIME, "e": list("ny") * 6}), 'two columns.*family="cox"'),
    "two labels": (["no", "yes"] * 6, "text .row 0 is 'no'.*family=.binomial"),
    "three labels": (pd.Series(list("abc") * 4, dtype="category"), 'text.*family="multinomial"'),
    "lazy labels": (da.from_array(np.array(["no", "yes"] * 6)), 'text.*family="binomial"'),
    "stray text": (pd.Series([*TIME[1:], "?"]), "row 11.*Drop or fill in"),
}


@pytest.mark.parametrize("store", [np.asarray, da.from_array])
@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.parametrize("name", RESPONSES)
def test_the_error_names_the_cause(name, family, store):
    y, message = RESPONSES[name]
    with pytest.raises(ValueError, match=message):
        rp.lasso_path(store(sample(n=12, p=2)[0]), y, family=family)


@pytest.mark.parametrize("name", ["survival", "two columns"])
def test_so_it_does_for_classes(name):
    y, message = RESPONSES[name]
    with pytest.raises(ValueError, match=message):
        rp.lasso_path(sample(n=12, p=2)[0], y, family="binomial")
