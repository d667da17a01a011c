"""Fixtures that run the Console as a fleet: separate web and worker processes, on PostgreSQL and Redis."""

import pytest

from tests.fleet import installs

THREADS = 16


@pytest.fixture(scope="package")
def _fleet(tmp_path_factory):
    threads = {"RAVI_WEB_THREADS": str(THREADS), "RAVI_WORKER_THREADS": str(THREADS)}
    with installs.fleet(tmp_path_factory.mktemp("fleet"), **threads) as running:
        yield running


@pytest.fixture
def fleet(_fleet):
    """The running fleet, with anything that the last test stopped started again.

    All tests share it, because it takes seconds to start.
    """
    _fleet.google.clear_faults()
    _fleet.google.requests.clear()
    _fleet.start_stopped()
    _fleet.wait_until_healthy()
    return _fleet


@pytest.fixture
def box(fleet):
    """A new mailbox that is connected to the fleet."""
    return fleet.mailbox()
