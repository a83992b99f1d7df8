"""The public data sets in ``../shared/data``. Tests that read them carry `needs_data`."""

import runpy
from pathlib import Path

import pytest

# Loaded by path: with the repository on sys.path, its source would shadow an installed regpath.
_loaders = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "data.py"))

SHARED, read_table = _loaders["SHARED"], _loaders["read_table"]
needs_data = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/data is absent")

# name: family, file, response columns
REAL = {
    "prostate": ("gaussian", "small/prostate.csv", "lpsa"),
    "diabetes64": ("gaussian", "small/diabetes64.csv", "y"),
    "hitters": ("gaussian", "small/hitters.csv", "Salary"),
    "longley": ("gaussian", "small/longley.csv", "TOTEMP"),
    "ozone35": ("gaussian", "small/ozone35.csv", "y"),
    "riboflavin": ("gaussian", "wide/riboflavin.npz"),
    "eyedata": ("gaussian", "wide/eyedata.npz"),
    "we8there": ("gaussian", "sparse/we8there_X.npz"),
    "saheart": ("binomial", "small/saheart.csv", "chd"),
    "spambase": ("binomial", "small/spambase.csv.gz", "spam"),
    "leukemia7129": ("binomial", "wide/leukemia7129.npz"),
    "colon": ("binomial", "wide/colon.npz"),
    "khan": ("multinomial", "wide/khan.npz"),
    "quine": ("poisson", "small/quine.csv", "Days"),
    "biochemists": ("poisson", "small/biochemists.csv", "art"),
    "veteran": ("cox", "small/veteran.csv", "time", "status"),
    "pbc": ("cox", "small/pbc.csv", "time", "status"),
    "nki70": ("cox", "small/nki70.csv", "time", "event"),
    "sorlie": ("cox", "wide/sorlie.npz"),
}


def load(name):
    """Return a set's X, y and family: complete rows, with text as indicators."""
    family, *source = REAL[name]
    return *_loaders["real"](*source)(0), family
