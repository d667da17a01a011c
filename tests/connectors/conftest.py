import pytest

from tests.connectors.later_release import upgrading


@pytest.fixture
def upgrade(monkeypatch):
    """Call it to add the tools of a later release."""
    with upgrading(monkeypatch) as add_tools:
        yield add_tools
