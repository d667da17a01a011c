import base64
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from demo.google import PracticeGoogle
from demo.sample import SAMPLE_EMAIL
from tests.practice_google.conftest import ME


def test_a_busy_port_fails_at_once(google):
    with pytest.raises(OSError, match="in use"):
        PracticeGoogle().start(urlsplit(google.url).port)


def test_reset_forgets_tokens_and_restores_settings(google, http):
    assert http.get(f"{google.url}{ME}/profile").status_code == 200
    google.latency = 5
    google.reset()
    assert (google.latency, google.requests, google.issued_tokens) == (0, [], [])
    assert http.get(f"{google.url}{ME}/profile").status_code == 401


def test_the_mailbox_page_escapes_mail(google, account, http):
    account.add_message(subject="<script>1</script>", body="<img src=x>", labels=["SENT"])
    sent, inbox = (
        http.get(f"{google.url}/mailbox/{account.email}/{name}").text for name in ("sent", "inbox")
    )
    assert "practice mailbox" in sent and "&lt;script&gt;" in sent
    assert "<script" not in sent and "<img" not in sent
    assert "Nothing here yet" in inbox


def test_it_runs_in_its_own_process_with_the_sample(http):
    command = [sys.executable, "-m", "demo.google", "--messages", "20"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            raw = base64.urlsafe_b64encode(b"Subject: Added later\r\n\r\nHi").decode()
            assert http.post(f"{url}/practice/messages", json={"raw": raw}).json()["labelIds"] == ["INBOX"]
            inbox = http.get(f"{url}/mailbox/{SAMPLE_EMAIL}/inbox").text
            assert "Added later" in inbox and "Harbor launch date" in inbox
            assert http.post(f"{url}/practice/settings", json={"latency": "slow"}).status_code == 400
            assert http.post(f"{url}/practice/settings", json={"latency": 0.01}).json()["latency"] == 0.01
            assert http.get(f"{url}{ME}/labels").elapsed.total_seconds() >= 0.01
            assert http.get(f"{url}/practice/stats").json()["operations"] == {"labels.list": 1}
            assert http.get(f"{url}/practice/sent").json() == {"messages": []}
        finally:
            process.terminate()
