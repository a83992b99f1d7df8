"""The benchmarks' data. Each function returns a loader, ``load(seed) -> (X, y)``."""

import csv
import gzip
import runpy
from pathlib import Path

import numpy as np
from scipy import sparse

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared" / "data"
NOT_PREDICTORS = ("train", "id")

# Loaded by path, so that the peers can be timed where regpath is not built.
simulate = runpy.run_path(str(ROOT / "regpath" / "simulation.py"))["simulate"]


def simulated(n, p, **options):
    return lambda seed: simulate(n, p, seed=seed, **options)[:2]


def rare_events(X, y):
    return X, (y > np.quantile(y, 0.99)).astype(float)


def heavy_ties(X, y):
    """Ten distinct times."""
    return X, np.column_stack([1 + y[:, 0].argsort().argsort() * 10 // len(y), y[:, 1]])


def binary(X, y):
    return (X > 1).astype(float), y


def real(file, *response):
    """Load a set from ``../shared/data``; `response` names a table's response columns."""

    def load(seed):
        if file.endswith("_X.npz"):
            y = np.loadtxt(SHARED / file.replace("_X.npz", "_y.csv"), skiprows=1)
            return sparse.csc_array(sparse.load_npz(SHARED / file), dtype=float), y
        if file.endswith(".npz"):
            data = np.load(SHARED / file)
            y = data["y"] if "y" in data else np.column_stack([data["time"], data["event"]])
            return data["X"], y
        return read_table(file, *response)[:2]

    return load


def read_table(file, *response):
    """Return X, y and the columns' names from a table's complete rows, with text as indicators."""
    with (gzip.open if file.endswith(".gz") else open)(SHARED / file, "rt") as stream:
        header, *rows = csv.reader(stream)
    columns = {}
    for name, cells in zip(header, np.array([row for row in rows if all(row)]).T, strict=True):
        try:
            columns[name] = {name: cells.astype(float)}
        except ValueError:
            columns[name] = {f"{name}[{level}]": cells == level for level in np.unique(cells)[1:]}
    y = np.column_stack([v for name in response for v in columns.pop(name).values()]).astype(float)
    if len(response) == 2:
        y[:, 1] = y[:, 1] == y[:, 1].max()  # death has the highest status code
    X = {k: v for name in columns if name not in NOT_PREDICTORS for k, v in columns[name].items()}
    return np.column_stack(list(X.values())).astype(float), y.squeeze(), list(X)
