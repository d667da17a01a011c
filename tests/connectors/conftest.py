"""The `upgrade` fixture, for tests of what happens when a release adds tools."""

import pytest

from tests.connectors.later_release import upgrading


@pytest.fixture
def upgrade(monkeypatch):
    """A function that adds the tools of an imaginary later release, until the test ends."""
    with upgrading(monkeypatch) as add_tools:
        yield add_tools
