import base64
import time

import pytest
import requests
import time_machine

from demo.google import Fault
from tests.practice_google.conftest import ME

MAIL = {"raw": base64.urlsafe_b64encode(b"To: a@x.example\r\n\r\nHi").decode()}


@pytest.fixture
def send(google, http):
    return lambda: http.post(f"{google.url}{ME}/messages/send", json=MAIL)


@pytest.mark.parametrize(("drop", "sent"), [("before", 0), ("after", 1)])
def test_a_dropped_connection_gives_no_reply(google, account, send, caplog, drop, sent):
    google.fail("messages.send", Fault(drop=drop))
    with pytest.raises(requests.ConnectionError):
        send()
    assert len(account.sent) == sent
    assert send().status_code == 200
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


def test_an_error_can_follow_the_work(google, account, send):
    google.fail("messages.send", Fault(status=500, after_work=True))
    google.fail("messages.send", Fault(status=429, retry_after=900, retry_in_message=True))
    failed, limited = send(), send()
    assert (failed.status_code, limited.status_code, len(account.sent)) == (500, 429, 1)
    assert "Retry after 20" in limited.json()["error"]["message"] and "Retry-After" not in limited.headers


def test_quota_comes_back_with_the_next_window(google, send):
    google.quota_per_minute = 250
    assert [send().status_code for _ in range(3)] == [200, 200, 403]
    with time_machine.travel(time.time() + 61):
        assert send().status_code == 200


def test_latency_and_delay_add_up(google, send):
    google.latency = 0.03
    google.fail("messages.send", Fault(delay=0.02))
    assert send().elapsed.total_seconds() >= 0.05


def test_chaos_repeats_for_a_seed(google, send):
    def run():
        google.chaos(7, {"messages.send": [(0.5, Fault(status=503))]})
        return [send().status_code for _ in range(12)]

    first = run()
    assert first == run() and set(first) == {200, 503}


def test_a_misspelled_operation_is_refused(google):
    with pytest.raises(ValueError, match="Unknown operation"):
        google.fail("message.send", Fault(status=500))
