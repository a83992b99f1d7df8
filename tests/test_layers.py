"""Imports run one way through the package's layers."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "regpath"
# Each may import those before it. "base" is the kernels and the modules beside them.
LAYERS = [
    "base",
    "families",
    "data",
    "solvers",
    "results",
    "methods",
    "selection",
    "diagnostics",
    "plots",
    "estimators",
]
# A result's `plot` and `refit` reach upwards, but only when they are called.
DEFERRED = {("results", "plots"), ("results", "methods"), ("diagnostics", "plots")}


def layer_of(name):
    return name if (PACKAGE / name / "__init__.py").exists() else "base"


def imported_layers(node):
    if isinstance(node, ast.Import):
        names = [alias.name for alias in node.names]
    elif isinstance(node, ast.ImportFrom):
        assert not node.level, "imports are absolute"
        names = [f"{node.module}.{alias.name}" for alias in node.names]
    else:
        return []
    assert "regpath" not in names, "the package's root imports every layer"
    return [layer_of(name.split(".")[1]) for name in names if name.startswith("regpath.")]


def test_every_subpackage_has_a_place():
    assert {file.parent.name for file in PACKAGE.glob("*/__init__.py")} == set(LAYERS[1:])


@pytest.mark.parametrize("layer", LAYERS)
def test_no_layer_imports_a_later_one(layer):
    files = PACKAGE.glob("*.py") if layer == "base" else (PACKAGE / layer).rglob("*.py")
    upward = []
    for file in set(files) - {PACKAGE / "__init__.py"}:
        module = ast.parse(file.read_text("utf-8"))
        functions = [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)]
        deferred = {node for function in functions for node in ast.walk(function)}
        upward += [
            f"{file.name}:{node.lineno} imports {target}"
            for node in ast.walk(module)
            for target in imported_layers(node)
            if LAYERS.index(target) > LAYERS.index(layer)
            and not (node in deferred and (layer, target) in DEFERRED)
        ]
    assert not upward


def test_kernels_import_only_each_other():
    for file in [*PACKAGE.glob("*.pyx"), *PACKAGE.glob("*.pxd")]:
        source = file.read_text("utf-8")
        assert not [layer for layer in LAYERS if f"regpath.{layer}" in source], file.name
