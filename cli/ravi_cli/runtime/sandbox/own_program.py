"""This same `ravi`, for a job to run."""

import shlex
import sys
from functools import cache
from pathlib import Path

from ravi_cli.runtime.sandbox import programs

_PACKAGE = Path(__file__).parents[2]


def script() -> bytes:
    folders = [str(folder) for folder in (*_libraries(), _PACKAGE.parent)]
    code = (
        f"import sys; sys.path += {folders!r}; sys.argv[0] = 'ravi'; from ravi_cli.main import main; main()"
    )
    # Isolated, or a `ravi_cli` folder among the job's files would be imported instead.
    return f'#!/bin/sh\nexec {shlex.join([sys.executable, "-I", "-c", code])} "$@"\n'.encode()


@cache
def parts() -> list[Path]:
    """Only the package, not the folder that it is in: that can be a checkout, with a Console's secrets."""
    return [*programs.parts_of(sys.executable), *_libraries(), _PACKAGE]


def _libraries() -> list[Path]:
    return [path for path in map(Path, sys.path) if path.name in ("site-packages", "dist-packages")]
