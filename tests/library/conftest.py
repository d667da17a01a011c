"""Fixtures for the Library's tests: an owner, an admin, and a machine that runs the real `ravi`."""

import pytest

from tests.daemon.machines import Box


@pytest.fixture
def owner(console):
    """Mia, an owner of Acme. Unlike the `mia` fixture, she has no Google account connected."""
    return console.member("mia@acme.example", role="owner")


@pytest.fixture
def ada(console):
    return console.member("ada@acme.example", role="admin")


@pytest.fixture
def box(owner, tmp_path):
    """A home folder in which the real `ravi` has the owner's login."""
    with Box(tmp_path / "home") as machine:
        yield machine.take_login(owner)
