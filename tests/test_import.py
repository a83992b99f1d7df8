"""Importing regpath."""

import shutil
import subprocess
import sys

import regpath as rp


def test_the_unbuilt_source_says_what_to_do(tmp_path):
    (tmp_path / "regpath").mkdir()
    shutil.copy(rp.__file__, tmp_path / "regpath")
    # Without site, an editable install cannot supply the compiled modules.
    command = [sys.executable, "-E", "-S", "-c", "import regpath"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "compiled code is missing" in result.stderr
    assert "pip install" in result.stderr


def test_no_extra_is_loaded(tmp_path):
    command = [sys.executable, "-c", "import sys, regpath; print(*sys.modules)"]
    loaded = subprocess.check_output(command, cwd=tmp_path, text=True).split()
    assert not {"matplotlib", "sklearn", "dask", "pandas", "scipy.stats"} & set(loaded)
