"""The two distributions, ravi-console and ravi-cli, agree with each other and with what the code imports."""

import ast
import os
import subprocess
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ravi_cli import __version__

ROOT = Path(__file__).parents[2]
WHOLE = tomllib.loads((ROOT / "pyproject.toml").read_text())
CLIENT = tomllib.loads((ROOT / "cli/pyproject.toml").read_text())
PACKAGES = WHOLE["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]


def declared(pyproject):
    return {canonicalize_name(Requirement(line).name) for line in pyproject["project"]["dependencies"]}


@cache
def imported_by(package):
    """The top-level names that a package imports from outside Python and this project."""
    modules = set()
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module)
    ours = {Path(each).name for each in PACKAGES}
    return {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - ours


@pytest.fixture(scope="module")
def needed_by():
    """Gives the distributions that provide what some packages import."""
    providers = packages_distributions()
    return lambda *packages: {
        canonicalize_name(providers[name][0]) for package in packages for name in imported_by(package)
    }


def test_the_client_declares_what_it_imports_and_no_more(needed_by):
    # zoneinfo loads tzdata on a system that has no time zones of its own.
    assert declared(CLIENT) == needed_by("cli/ravi_cli") | {"tzdata"}


def test_the_whole_project_declares_all_that_it_imports(needed_by):
    assert needed_by(*PACKAGES) - declared(WHOLE) == set()


def test_the_whole_project_carries_the_client_and_never_asks_an_index_for_it():
    assert "cli/ravi_cli" in PACKAGES
    assert CLIENT["project"]["name"] not in declared(WHOLE)
    assert set(CLIENT["project"]["dependencies"]) <= set(WHOLE["project"]["dependencies"])
    assert CLIENT["project"]["scripts"].items() <= WHOLE["project"]["scripts"].items()


def test_both_distributions_are_one_release_for_the_same_pythons(ravi):
    assert ravi("--version").out == f"ravi {WHOLE['project']['version']}\n"
    assert CLIENT["project"]["requires-python"] == WHOLE["project"]["requires-python"]


def test_a_cli_module_on_pythonpath_is_not_run(tmp_path):
    (tmp_path / "cli.py").write_text("raise SystemExit('The wrong cli ran.')")
    result = subprocess.run(
        [Path(sys.executable).with_name("ravi"), "--version"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": "."},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, f"ravi {__version__}\n", "")
