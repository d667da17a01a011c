"""Fixtures for whole journeys: a real Chromium, and the real `ravi` command with a home folder of its own."""

import pytest

from tests.journeys.pages import chromium, new_page, sign_in  # noqa: F401
from tests.journeys.terminal import Ravi


@pytest.fixture
def ravi(tmp_path):
    with Ravi(tmp_path / "home") as command:
        yield command
