import json

import pytest

from connectors.google import client
from ravi_console.core.errors import PayloadInvalid

SECRET = "planted-client-secret"
CALLBACK = "http://localhost:8000/connectors/google/callback"
WEB = {"client_id": "1.apps.example", "client_secret": SECRET, "redirect_uris": [CALLBACK]}


@pytest.fixture(autouse=True)
def _new_console(settings, tmp_path):
    settings.CONSOLE_URL = "http://localhost:8000"
    settings.DATA_DIR = tmp_path
    settings.GOOGLE_CLIENT_ID = settings.GOOGLE_CLIENT_SECRET = ""


def web(**changes):
    return {"web": WEB | changes}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_download_is_taken_as_it_is(encoding):
    parsed = client.parse(json.dumps(web(), indent=2).replace("\n", "\r\n").encode(encoding))
    assert parsed == client.Client("1.apps.example", SECRET)
    assert SECRET not in repr(parsed)


@pytest.mark.parametrize(
    ("download", "reason"),
    [
        (SECRET.encode(), "not JSON"),
        (b"\x89PNG\xff", "not JSON"),
        pytest.param(b"[" * 50_000, "not JSON", id="deep"),
        pytest.param(b" " * 70_000, "too large", id="large"),
        ([], "not an OAuth client"),
        ({"web": None}, 'no "web" section'),
        ({"type": "service_account"}, "service account key"),
        ({"installed": WEB}, "Desktop client"),
        ({"refresh_token": "1//x", **WEB}, "token file"),
        (web(client_id=7), "no usable client_id"),
        (web(client_secret=None), "no usable client_secret"),
        (web(redirect_uris=None), f"add {CALLBACK}"),
        (web(redirect_uris=[3, "http://[", "https://other.example/cb"]), f"add {CALLBACK}"),
        (web(redirect_uris=[CALLBACK + "/"]), "ends with a slash"),
        (web(redirect_uris=[CALLBACK.replace("http", "https")]), "starts with https"),
        (web(redirect_uris=[CALLBACK.replace("localhost", "127.0.0.1")]), "host is not localhost"),
        (web(redirect_uris=[CALLBACK.replace("8000", "8001")]), "port differs"),
        (web(redirect_uris=["http://localhost:8000"]), "path differs"),
    ],
)
def test_what_is_wrong_is_named(download, reason):
    with pytest.raises(PayloadInvalid) as refused:
        client.parse(download if isinstance(download, bytes) else json.dumps(download).encode())
    assert reason in refused.value.message
    assert SECRET not in refused.value.message


@pytest.mark.parametrize(
    ("address", "reason"),
    [
        ("http://ravi.example.com", "plain http"),
        ("https://192.0.2.7", "raw IP"),
        ("https://ravi.internal", "public domains"),
    ],
)
def test_an_address_that_google_refuses_is_named(settings, address, reason):
    settings.CONSOLE_URL = address
    with pytest.raises(PayloadInvalid) as refused:
        client.parse(json.dumps(web(redirect_uris=[client.redirect_uri()])).encode())
    assert reason in refused.value.message


@pytest.mark.parametrize(
    "address", ["https://ravi.example.com", "http://127.0.0.1:8000", "http://[::1]:8000"]
)
def test_https_and_loopback_addresses_pass(address):
    assert client.address_problem(address) == ""


def test_the_environment_wins_over_the_saved_client(settings):
    assert client.current() is None
    client.save(client.Client("saved", SECRET))
    assert client.current() == client.Client("saved", SECRET)
    settings.GOOGLE_CLIENT_ID, settings.GOOGLE_CLIENT_SECRET = "from-env", "other"
    assert client.current().id == "from-env"
