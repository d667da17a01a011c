import json
from types import SimpleNamespace

import pytest

from tests.people import Browser
from tests.sign_in.provider import CLIENT_ID, SECRET, Provider


@pytest.fixture(autouse=True)
def _json_cache(monkeypatch):
    """A fleet's cache holds JSON, so allauth's counters and locks must survive that in every test here."""
    as_json = SimpleNamespace(dumps=lambda value, protocol: json.dumps(value), loads=json.loads)
    monkeypatch.setattr("django.core.cache.backends.locmem.pickle", as_json)


@pytest.fixture
def provider(console, settings):
    with Provider() as running:
        settings.OIDC_ISSUER, settings.OIDC_NAME = running.issuer, "Acme ID"
        settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = CLIENT_ID, SECRET
        yield running
        running.shutdown()


@pytest.fixture
def outbox(settings, mailoutbox):
    settings.SENDS_EMAIL = True
    return mailoutbox


@pytest.fixture
def ben(console):
    return console.member("ben@acme.example", role="owner")


@pytest.fixture
def visitor(console):
    return Browser(console.url)
