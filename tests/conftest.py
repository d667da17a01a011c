"""Fixtures for every test: a real Console on loopback, with the practice Google behind it.

Tests talk to both over HTTP. Most start from `console`, `mia` or `agent`.
"""

import logging
import socket
import threading

import pytest
import uvicorn
from django.contrib.contenttypes.management import create_contenttypes
from django.core.cache import cache
from django.db.models.signals import post_migrate
from hypothesis import settings as hypothesis_settings

from demo.google import PracticeGoogle
from ravi_console import server
from ravi_console.core import wakeups
from tests.people import Console
from tests.ways_in import WAYS_IN

# pytest would turn uvicorn's access log on, and the practice Google would then log every search.
logging.getLogger("uvicorn.access").disabled = True
# Django would create its permissions and content types again after each test, which is slow. The Console uses neither.
post_migrate.disconnect(create_contenttypes)
post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session")
def _google():
    with PracticeGoogle() as running:
        yield running


@pytest.fixture(scope="session")
def _console_url(django_db_setup):
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    web = uvicorn.Server(
        uvicorn.Config(server.application(), log_config=None, access_log=False, lifespan="on")
    )
    thread = threading.Thread(target=web.run, kwargs={"sockets": [listener]}, daemon=True)
    thread.start()
    yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    wakeups.close()
    web.should_exit = True
    thread.join(5)


@pytest.fixture
def google(_google, settings):
    """The practice Google, emptied for this test, with the Console's settings pointing at it."""
    _google.reset()
    settings.GOOGLE_URL = _google.url
    settings.GOOGLE_CLIENT_ID, settings.GOOGLE_CLIENT_SECRET = _google.client_id, _google.client_secret
    return _google


@pytest.fixture
def console(_console_url, google, transactional_db, settings):
    """The running Console, with an empty database. Sweeps run only when the test calls `console.sweep()`."""
    cache.clear()
    settings.CONSOLE_URL = _console_url
    directives = settings.CONTENT_SECURITY_POLICY["DIRECTIVES"] | {"form-action": ["'self'", google.url]}
    settings.CONTENT_SECURITY_POLICY = {"DIRECTIVES": directives}
    return Console(_console_url, google)


@pytest.fixture
def mia(console):
    """An owner of Acme with a machine logged in and Gmail connected."""
    return console.member("mia@acme.example", role="owner").connected()


@pytest.fixture(params=["rest", "upstream", "mcp"])
def agent(request, mia):
    """One of Mia's agents. The test runs three times: over REST, the upstream client's routes and MCP."""
    return WAYS_IN[request.param](mia)
