import pytest

from tests.daemon.machines import Box

SECRET = "Aubergine merger"


@pytest.fixture
def bare(tmp_path):
    """With no login and no daemon."""
    with Box(tmp_path / "home") as machine:
        yield machine


@pytest.fixture
def box(mia, bare):
    """Mia's. It stops before her Console's tables are emptied."""
    mia.secret = mia.mailbox.add_message(subject=SECRET, body="Tell nobody.")
    return bare.take_login(mia)
