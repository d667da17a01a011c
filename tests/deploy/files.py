"""Reads what is in deploy/."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def make_secrets(*arguments):
    return subprocess.run(["sh", DEPLOY / "make-secrets", *arguments], capture_output=True, text=True)


def assignments(path):
    """The NAME=value lines of an environment file or a unit."""
    lines = path.read_text().splitlines()
    return [tuple(line.split("=", 1)) for line in lines if "=" in line and not line.startswith("#")]
