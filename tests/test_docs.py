"""Every Python example in the README, the manual and the docstrings runs."""

import doctest
import importlib
import re
from pathlib import Path

import pytest

import regpath as rp

plt = pytest.importorskip("matplotlib.pyplot")
for extra in ("dask.dataframe", "sklearn"):
    pytest.importorskip(extra)
plt.switch_backend("agg")

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def containing(text, files):
    return [file for file in sorted(files) if text in file.read_text("utf-8")]


PAGES = containing("```python", [ROOT / "README.md", *ROOT.glob("docs/*.md")])
MODULES = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts)
    for file in containing(">>> ", ROOT.glob("regpath/**/*.py"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page(page, tmp_path, monkeypatch):
    """The blocks of a page share their variables, and a traceback gives the page's line."""
    monkeypatch.chdir(tmp_path)
    text, variables = page.read_text("utf-8"), {"__name__": "__main__"}
    try:
        for block in BLOCK.finditer(text):
            padding = "\n" * text.count("\n", 0, block.start(1))
            exec(compile(padding + block[1], str(page), "exec"), variables)
    finally:
        plt.close("all")


@pytest.mark.parametrize("module", MODULES)
def test_docstrings(module):
    failed, attempted = doctest.testmod(importlib.import_module(module), verbose=False)
    assert attempted and not failed


def test_the_api_page_lists_every_public_name():
    listed = re.findall(r"^::: regpath\.(\w+)$", (ROOT / "docs/api.md").read_text("utf-8"), re.M)
    assert sorted(listed) == sorted(rp.__all__)
