"""The sample mails, as the practice Google serves them."""

import base64
import json
from pathlib import Path

import pytest
import requests

from connectors.mail.addresses import header_addresses
from connectors.mail.incoming import headers_of, read_body, reply_targets
from demo.google import PracticeGoogle

SAMPLES = Path(__file__).parent / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module", params=[1_000_000, 0], ids=["inline", "fetched"])
def gmail(request):
    with PracticeGoogle() as google, requests.Session() as http:
        google.large_body_bytes = request.param
        account = google.add_account("robin@example.com")
        for name in EXPECTED:
            account.add_message(id=name[:2] * 8, raw=(SAMPLES / name).read_bytes())
        token = google.grant(account.email, ["https://www.googleapis.com/auth/gmail.readonly"])
        http.trust_env = False
        http.headers["Authorization"] = f"Bearer {token['access_token']}"

        def get(name, path=""):
            answer = http.get(f"{google.url}/gmail/v1/users/me/messages/{name[:2] * 8}{path}", timeout=10)
            answer.raise_for_status()
            return answer.json()

        yield get


@pytest.mark.parametrize("name", EXPECTED)
def test_a_sample_reads_as_its_recipient_sees_it(gmail, name):
    expected, message = EXPECTED[name], gmail(name)

    body = read_body(
        message, lambda id: base64.urlsafe_b64decode(gmail(name, f"/attachments/{id}")["data"] + "==")
    )

    assert headers_of(message)["subject"] == expected["subject"]
    assert [address.email for address in header_addresses(headers_of(message)["from"])] == [expected["from"]]
    assert [text for text in expected["body_contains"] if text not in body.text] == []
    assert [text for text in expected["body_lacks"] if text in body.text] == []
    assert [attachment.name for attachment in body.attachments] == expected["attachments"]


def test_a_reply_goes_to_all_of_reply_to(gmail):
    assert [address.email for address in reply_targets(gmail("16"))] == [
        "desk@example.org",
        "ian@example.test",
    ]
