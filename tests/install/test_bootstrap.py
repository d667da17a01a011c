"""`make` explains a Python that it cannot use, before it creates anything."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.install.running import environment

CHECKOUT = Path(__file__).parents[2]
OLD = 'case $1 in --version) echo "Python 3.9.2" ;; *) exit 1 ;; esac'
WITHOUT_VENV = "case $2 in *ensurepip*) exit 1 ;; *-venv*) echo python3.11-venv ;; esac"


@pytest.mark.parametrize(
    ("behavior", "explanation"),
    [(OLD, "is Python 3.9.2"), (WITHOUT_VENV, "apt install python3.11-venv"), (None, "was not found")],
)
def test_an_unusable_python_is_explained(tmp_path, behavior, explanation):
    shutil.copy(CHECKOUT / "Makefile", tmp_path)
    shutil.copytree(CHECKOUT / ".ci", tmp_path / ".ci")
    python = tmp_path / "python"
    if behavior:
        python.write_text(f"#!/bin/sh\n{behavior}\n")
        python.chmod(0o700)
    result = subprocess.run(
        [shutil.which("make"), "demo", f"PYTHON={python}"],
        cwd=tmp_path,
        env=environment(tmp_path),
        capture_output=True,
        text=True,
    )
    assert result.returncode != 0
    assert explanation in result.stderr
    assert not (tmp_path / ".venv").exists()
