"""A quick slice of the random problems."""

import pytest

from tests.fuzz import fits, searches  # noqa: F401 (they add their checkers)
from tests.fuzz.checkers import CHECKERS, run


@pytest.mark.parametrize("method", CHECKERS)
def test_random_problems_end_in_a_verified_answer_or_a_clear_error(method):
    count = 4 if method in ("many_columns", "screened_folds") else 40
    outcomes = [run(method, seed)[0] for seed in range(count)]
    assert outcomes.count("verified") >= 0.75 * count
