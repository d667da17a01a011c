"""The usual `google`, `mia` and `agent` fixtures, with npm's `emulate` in place of the practice Google."""

import os

import pytest

from tests.emulator.front import Front, serving
from tests.emulator.mailbox import EMAIL, LABELS, EmulatedGoogle
from tests.emulator.running import emulate


def pytest_runtest_setup():
    if not os.environ.get("RAVI_TEST_EMULATOR"):
        pytest.skip("Needs Node and npm's emulate: run `make test-emulator`.")


@pytest.fixture
def google(_console_url, settings, tmp_path):
    settings.GOOGLE_CLIENT_ID, settings.GOOGLE_CLIENT_SECRET = "ravi.apps.googleusercontent.com", "practice"
    client = {
        "client_id": settings.GOOGLE_CLIENT_ID,
        "client_secret": settings.GOOGLE_CLIENT_SECRET,
        "redirect_uris": [f"{_console_url}/connectors/google/callback"],
    }
    contents = {
        "users": [{"email": EMAIL, "name": "Mia Torres"}],
        "oauth_clients": [client],
        "labels": [{"id": label_id, "name": name} for name, label_id in LABELS.items()],
    }
    with emulate(tmp_path, contents) as emulator_url, serving(front := Front(emulator_url)) as url:
        settings.GOOGLE_URL = url
        yield EmulatedGoogle(url, front)


@pytest.fixture
def mia(console):
    person = console.member(EMAIL, role="owner")
    assert person.connect().ok
    [connection] = person.connections()
    person.connection_id, person.settings_page = connection["id"], f"/connectors/{connection['id']}"
    return person


@pytest.fixture
def agent(mia):
    return mia.agent()
