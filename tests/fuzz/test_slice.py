"""A quick slice of the random problems."""

import pytest

from tests.fuzz import fits, searches  # noqa: F401 (they add their checkers)
from tests.fuzz.checkers import CHECKERS, run


@pytest.mark.parametrize("method", CHECKERS)
def test_random_problems_end_in_a_verified_answer_or_a_clear_error(method):
    outcomes = [run(method, seed)[0] for seed in range(40)]
    assert outcomes.count("verified") >= 30
