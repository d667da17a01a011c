from tests.people import Http


def test_monitors_may_use_any_host_name_and_pages_may_not(console):
    http, by_address = Http(console.url), {"Host": "10.0.0.7:8000"}
    assert http.get("/healthz", headers=by_address).json() == {"status": "ok"}
    assert http.get("/accounts/login/", headers=by_address).status_code == 400


def test_metrics_need_their_token_and_name_nobody(console, mia, settings):
    mia.agent().send()
    http = Http(console.url)
    assert http.get("/metrics").status_code == 404
    settings.METRICS_TOKEN = "scrape"
    assert http.get("/metrics", headers={"Authorization": "Bearer wrong"}).status_code == 401
    text = http.get("/metrics", headers={"Authorization": "Bearer scrape"}).text
    assert (
        "ravi_approvals_pending 1.0" in text and 'route="api/tools/gmail.message.send",status="409"' in text
    )
    assert "mia" not in text and mia.connection_id not in text


def test_a_reply_has_a_request_id_which_is_the_proxys_if_that_is_plain(console):
    def request_id(given):
        return Http(console.url).get("/healthz", headers={"X-Request-Id": given}).headers["X-Request-Id"]

    assert request_id("from-the-proxy") == "from-the-proxy"
    assert request_id('"not plain"').isalnum()
