"""Fixtures for signing in: a member, a signed-out browser, an OpenID provider, and the Console's outgoing email."""

import json
from types import SimpleNamespace

import pytest

from tests.people import Browser
from tests.sign_in.provider import CLIENT_ID, SECRET, Provider


@pytest.fixture(autouse=True)
def _json_cache(monkeypatch):
    """Make the cache store JSON, as a fleet's does, to check that allauth's counters and locks survive it."""
    as_json = SimpleNamespace(dumps=lambda value, protocol: json.dumps(value), loads=json.loads)
    monkeypatch.setattr("django.core.cache.backends.locmem.pickle", as_json)


@pytest.fixture
def provider(console, settings):
    """A running OpenID Connect provider that the Console is set up to use."""
    with Provider() as running:
        settings.OIDC_ISSUER, settings.OIDC_NAME = running.issuer, "Acme ID"
        settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = CLIENT_ID, SECRET
        yield running
        running.shutdown()


@pytest.fixture
def outbox(settings, mailoutbox):
    """The list of emails that the Console has sent, with sending turned on."""
    settings.SENDS_EMAIL = True
    return mailoutbox


@pytest.fixture
def ben(console):
    return console.member("ben@acme.example", role="owner")


@pytest.fixture
def visitor(console):
    """A browser that is not signed in."""
    return Browser(console.url)
