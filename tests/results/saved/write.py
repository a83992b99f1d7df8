"""Write the files that are missing here: ``python -m tests.results.saved.write``.

They stand for what users have on disk, so one that exists is never written again. Beside each
result, expected.json holds what it answered when it was saved.
"""

import json
import pathlib

import numpy as np
import pandas as pd

import regpath as rp

FOLDER = pathlib.Path(__file__).parent
ROWS = np.arange(40)
WIDE = np.sin(np.outer(ROWS + 1, np.arange(1, 51) ** 0.5) ** 1.5)
X = WIDE[:, :4]
Y = X @ [2, -1, 0, 0.5] + WIDE[:, 9]
FRAME = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "town": np.array(list("xyz"))[ROWS % 3]})
LABELS = np.array(["low", "mid", "high"])[np.digitize(Y, [-0.7, 0.7])]
SURVIVAL = rp.Survival(np.exp(-Y), ROWS % 4 > 0, strata=ROWS % 2)
FEW = {"n_lambdas": 5}

# The data that each predicts on, and how it is made.
KINDS = {
    "lasso": (X, lambda: rp.lasso_path(X, Y, **FEW)),
    "elastic_net": (X, lambda: rp.enet_path(X, Y, **FEW)),
    "wide_elastic_net": (WIDE[:12], lambda: rp.enet_path(WIDE[:12], Y[:12] > 0, **WIDE_NET)),
    "ridge": (X, lambda: rp.ridge_path(X, Y, **FEW)),
    "wide_ridge": (WIDE[:12], lambda: rp.ridge_path(WIDE[:12], Y[:12] > 0, **LOGISTIC)),
    "multinomial": (X, lambda: rp.lasso_path(X, LABELS, family="multinomial", **FEW)),
    "cox": (X, lambda: rp.lasso_path(X, SURVIVAL, family="cox", **FEW)),
    "frame": (FRAME, lambda: rp.lasso_path(FRAME, Y, **FEW)),
    "ista": (X, lambda: rp.ista_path(X, Y, lambdas=[0.1], history=True)),
    "l0": (X, lambda: rp.l0_path(X, Y)),
    "best_subsets": (X, lambda: rp.best_subsets(X, Y, n_best=2)),
    "stepwise": (X, lambda: rp.stepwise(X, Y)),
    "polynomial": (X[:, :1], lambda: rp.polynomial_path(X[:, 0], Y, max_degree=3)),
    "fit": (X, lambda: rp.lasso_path(X, Y, **FEW)[2]),
    "regression": (X, lambda: rp.regress(X, Y)),
    "cross_validation": (X, lambda: rp.cross_validate(rp.lasso_path, X, Y, keep=True, **FEW)),
}
LOGISTIC = FEW | {"family": "binomial"}
WIDE_NET = LOGISTIC | {"l1_ratio": 0.05}


def answers(result, data):
    """What a user reads from a result, as plain lists."""
    models = result.path if isinstance(result, rp.CrossValidation) else result
    found = {"predictions": models.predict(data[:3]), "df": models.df}
    found |= {f"table {name}": column for name, column in result.table().items()}
    if getattr(models, "steps", None) is not None:
        found["steps"] = str(models.steps).split()
    if getattr(models, "history", None) is not None:
        found["history"] = len(models.history)
    if isinstance(models.family, rp.Cox):
        found["survival"] = models[-1].survival(data[:2], [0.5, 2], strata=[0, 1])
    return {name: np.asarray(values).tolist() for name, values in found.items()}


def main():
    record = FOLDER / "expected.json"
    expected = json.loads(record.read_text()) if record.exists() else {}
    for name, (data, make) in KINDS.items():
        if not (file := FOLDER / f"{name}.npz").exists():
            result = make()
            result.save(file)
            expected[name] = answers(result, data)
    lines = (f"{json.dumps(name)}: {json.dumps(found)}" for name, found in expected.items())
    record.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
