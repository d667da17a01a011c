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
    """Shared, because it takes seconds to start. Whatever the last test stopped is running again."""
    _fleet.google.clear_faults()
    _fleet.google.requests.clear()
    _fleet.start_stopped()
    _fleet.wait_until_healthy()
    return _fleet


@pytest.fixture
def box(fleet):
    return fleet.mailbox()
