"""Stored results from R; README.md lists their keys."""

import json
from functools import cache
from pathlib import Path

import numpy as np


@cache
def load(name):
    """Return the cases of one file, such as ``load("glmnet")``, by name."""
    return json.loads((Path(__file__).parent / f"{name}.json").read_text())


def arrays(case):
    """Return a case's X, y and a dict of the optional arrays that R was given."""
    data = load("data")[case["data"]]
    return np.array(data["X"]), np.array(data["y"]), {k: np.array(data[k]) for k in case["uses"]}
