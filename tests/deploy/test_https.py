"""A Console with an https address, reached in plain HTTP as its proxy reaches it."""

import pytest

from tests.deploy.files import assignments
from tests.install.running import Visitor, run, started

ADDRESS = "https://ravi.example.com"


@pytest.fixture(scope="module")
def get(tmp_path_factory):
    with started(tmp_path_factory.mktemp("https"), "serve", RAVI_CONSOLE_URL=ADDRESS) as console:
        origin = "http://127.0.0.1:" + console.find(r"port (\d+)")
        yield lambda path, headers: Visitor().get(origin + path, headers=headers, allow_redirects=False)


@pytest.mark.parametrize("fleet", [False, True], ids=["embedded", "fleet"])
def test_djangos_deployment_check_is_clean(tmp_path, secrets, fleet):
    settings = dict(assignments(secrets / "console.env")) if fleet else {"RAVI_CONSOLE_URL": ADDRESS}
    checked = run(tmp_path, "check", "--deploy", "--fail-level", "WARNING", **settings)
    assert checked.returncode == 0, checked.stderr
    assert "no issues" in checked.stdout


@pytest.mark.parametrize("said", [{"X-Forwarded-Proto": "https"}, {}], ids=["forwarded", "silent"])
def test_a_request_through_a_proxy_is_not_redirected(get, said):
    page = get("/accounts/login/", {"Host": "ravi.example.com", **said})
    assert page.status_code == 200
    assert page.headers["Strict-Transport-Security"].startswith("max-age=31536000")
    assert "Secure" in page.headers["Set-Cookie"]


def test_a_request_that_reached_the_proxy_in_plain_http_is_sent_to_https(get):
    page = get("/accounts/login/", {"Host": "ravi.example.com", "X-Forwarded-Proto": "http"})
    assert (page.status_code, page.headers["Location"]) == (301, f"{ADDRESS}/accounts/login/")


def test_a_health_check_needs_no_proxy(get):
    assert get("/healthz", {}).status_code == 200
