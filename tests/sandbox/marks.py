"""Tests that need bubblewrap are skipped without it, except in CI, where they run and so fail."""

import os

import pytest

from ravi_cli.runtime.sandbox import probe

_problem = None if os.environ.get("CI") == "true" else probe.problem()

needs_sandbox = pytest.mark.skipif(_problem is not None, reason=_problem.message if _problem else "")
