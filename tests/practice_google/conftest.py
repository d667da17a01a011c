"""Fixtures that test the practice Google itself, with plain HTTP and with Google's own client library."""

import json

import httplib2
import pytest
import requests
from google.oauth2.credentials import Credentials
from google_auth_httplib2 import AuthorizedHttp
from googleapiclient.discovery import build_from_document
from googleapiclient.discovery_cache import get_static_doc

from demo.google import PracticeGoogle

AUTH = "https://www.googleapis.com/auth/"
SCOPES = ["openid", "email", f"{AUTH}gmail.readonly", f"{AUTH}gmail.compose", f"{AUTH}calendar.readonly"]
ME = "/gmail/v1/users/me"


@pytest.fixture
def google():
    with PracticeGoogle() as running:
        yield running


@pytest.fixture
def account(google):
    return google.add_account("mia@corp.example", name="Mia", aliases=["help@corp.example"])


@pytest.fixture
def token(google, account):
    return google.grant(account.email, SCOPES)["access_token"]


@pytest.fixture
def http(token):
    """An HTTP session with the account's access token. Unlike Google's client, it never retries."""
    with requests.Session() as session:
        session.trust_env = False
        session.headers["Authorization"] = f"Bearer {token}"
        yield session


@pytest.fixture
def build(google, token):
    """A function that builds Google's own client for an API, pointed at the practice Google."""
    transport = httplib2.Http(timeout=5, proxy_info=None)

    def build(name, version):
        document = {**json.loads(get_static_doc(name, version)), "rootUrl": f"{google.url}/"}
        authorized = AuthorizedHttp(Credentials(token), http=transport, refresh_status_codes=())
        return build_from_document(document, http=authorized)

    yield build
    transport.close()


@pytest.fixture
def gmail(build):
    return build("gmail", "v1")


@pytest.fixture
def messages(gmail):
    return gmail.users().messages()
