"""Every example runs, and shows what it claims to."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

plt = pytest.importorskip("matplotlib.pyplot")
pytest.importorskip("sklearn")
plt.switch_backend("agg")

EXAMPLES = Path(__file__).parents[1] / "examples"
CLAIMS = {
    "quickstart": lambda v: {2, 8} <= set(v["fit"].support) and v["path"].converged.all(),
    "lasso_picture": lambda v: Path("path.png").stat().st_size < 80_000,
    "polynomial_degree": lambda v: np.allclose(v["test"] - v["training"], v["optimism"], atol=0.01),
    "stepwise_against_subsets": lambda v: (
        v["exact"].at(size=2).selected == ["x0", "x1"] and "x2" in v["greedy"].at(size=2).selected
    ),
    "ridge_trace": lambda v: np.sum((v["fit"].coef - v["beta"]) ** 2) < 1,
    "james_stein": lambda v: (v["risk"] < v["p"]).all(),
    "thresholding": lambda v: abs(v["soft"].coefs).max() < abs(v["hard"].coefs).max(),
    "wide_logistic": lambda v: v["fit"].coef[v["beta"] != 0].all(),
    "survival": lambda v: (np.diff(v["curves"], axis=0) <= 0).all(),
}


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*.py")), ids=lambda script: script.stem)
def test_example(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    variables = runpy.run_path(str(script), run_name="__main__")
    plt.close("all")
    assert CLAIMS[script.stem](variables)
    assert capsys.readouterr().out
    promised = re.findall(r"Writes (\w+\.png)", variables["__doc__"])
    assert [file.name for file in tmp_path.iterdir()] == promised
