"""Files of format 1 keep opening, and keep their answers."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regpath as rp
from tests.results.saved.write import FOLDER, KINDS, answers

EXPECTED = json.loads((FOLDER / "expected.json").read_text())
every_kind = pytest.mark.parametrize("kind", KINDS)


@every_kind
def test_a_saved_file_is_plain_arrays_of_format_1(kind):
    with np.load(FOLDER / f"{kind}.npz", allow_pickle=False) as file:
        assert not any(array.dtype.hasobject for array in file.values())
        assert json.loads(file["header"].tobytes())["format"] == 1


@every_kind
def test_a_saved_file_answers_as_it_did(kind):
    result = rp.load(FOLDER / f"{kind}.npz")
    found = answers(result, KINDS[kind][0])
    for name, expected in EXPECTED[kind].items():
        if np.asarray(expected).dtype.kind == "f":
            assert_allclose(found[name], expected, 1e-9, 1e-12, err_msg=name)
        else:
            assert found[name] == expected, name
    assert str(result)
