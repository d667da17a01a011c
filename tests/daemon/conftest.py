"""Fixtures that give a test a `Box`: a home folder in which it runs the real `ravi` and its daemon."""

import pytest

from tests.daemon.machines import Box

SECRET = "Aubergine merger"


@pytest.fixture
def bare(tmp_path):
    """A Box with no login and no daemon."""
    with Box(tmp_path / "home") as machine:
        yield machine


@pytest.fixture
def box(mia, bare):
    """A Box with Mia's login. Her mailbox holds one confidential message, `mia.secret`.

    It depends on `mia`, so it stops before the Console's tables are emptied.
    """
    mia.secret = mia.mailbox.add_message(subject=SECRET, body="Tell nobody.")
    return bare.take_login(mia)
