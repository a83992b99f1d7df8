"""Regenerate the stored R results: ``python -m tests.reference.generate`` from the root."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np

from benchmarks.data import read_table, simulate

HERE = Path(__file__).parent
FAMILIES = (
    "gaussian",
    "binomial",
    "poisson",
    "multinomial",
    "gamma",
    "tweedie",
    "negative_binomial",
    "cox",
)
TABLES = {"prostate": "lpsa", "hitters": "Salary", "ozone35": "y"}


def problem(n, p, family, seed):
    """Return a small problem on unequal scales, rounded so that it is short and exact in JSON."""
    rng = np.random.default_rng([seed, 1])
    X, y, _ = simulate(n, p, family=family, n_true=3, snr=1.0, n_classes=3, seed=seed)
    data = {
        "X": (X * rng.uniform(0.5, 3, p) + rng.normal(size=p)).round(2),
        "y": y.round(3),
        "weights": rng.uniform(0.5, 2, n).round(1),
        "offset": rng.normal(0, 0.3, n).round(2),
        "folds": rng.permutation(n) % 5,
        "factor": rng.integers(3, size=n),
    }
    if family == "cox":
        time = np.ceil(3 * np.log1p(5 * y[:, 0]))  # whole numbers, so that many are tied
        data["y"] = np.column_stack([time, y[:, 1]])
        data["start"] = np.floor(time * rng.uniform(0, 0.8, n))
        data["strata"] = rng.integers(2, size=n)
    return {key: value.tolist() for key, value in data.items()}


def main():
    data = {family: problem(60, 6, family, seed) for seed, family in enumerate(FAMILIES)}
    data["wide"] = problem(20, 40, "gaussian", len(FAMILIES))
    tables = {}
    for name, response in TABLES.items():
        X, y, names = read_table(f"small/{name}.csv", response)
        tables[name] = {"X": X.tolist(), "y": y.tolist(), "names": names}
    command = [os.environ.get("REGPATH_RSCRIPT", "Rscript"), str(HERE / "generate.R")]
    request = json.dumps({"data": data, "tables": tables})
    reply = subprocess.check_output(command, input=request, text=True)
    for name, content in {"data": data, **json.loads(reply)}.items():
        lines = (f'"{k}":{json.dumps(v, separators=(",", ":"))}' for k, v in content.items())
        (HERE / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
