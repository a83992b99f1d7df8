"""What pyproject.toml declares is what is tested."""

import tomllib
from pathlib import Path

import regpath as rp

PYPROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
PROJECT = PYPROJECT["project"]
EXTRAS = PROJECT["optional-dependencies"]


def test_the_oldest_group_pins_every_declared_floor():
    declared = PROJECT["dependencies"] + EXTRAS["test"]
    floors = {requirement.replace(">=", "==") for requirement in declared if ">=" in requirement}
    assert set(PYPROJECT["dependency-groups"]["oldest"]) == floors


def test_the_tests_install_every_extra_of_the_package():
    assert {*EXTRAS["plot"], *EXTRAS["sklearn"], *EXTRAS["dask"]} <= set(EXTRAS["test"])


def test_the_version_is_the_declared_one():
    assert rp.__version__ == PROJECT["version"]
