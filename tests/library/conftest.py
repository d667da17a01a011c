import pytest

from tests.daemon.machines import Box


@pytest.fixture
def owner(console):
    """With no Gmail connected."""
    return console.member("mia@acme.example", role="owner")


@pytest.fixture
def ada(console):
    return console.member("ada@acme.example", role="admin")


@pytest.fixture
def box(owner, tmp_path):
    with Box(tmp_path / "home") as machine:
        yield machine.take_login(owner)
