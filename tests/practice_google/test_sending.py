import base64

import pytest
from googleapiclient.errors import HttpError


def mail(*headers, **resource):
    raw = "\r\n".join([*headers, "", "Hello"]).encode()
    return {"raw": base64.urlsafe_b64encode(raw).decode(), **resource}


@pytest.fixture
def send(messages):
    return lambda *headers, **resource: messages.send(userId="me", body=mail(*headers, **resource)).execute()


def test_the_message_id_is_replaced_and_custom_headers_survive(account, send):
    reply = send('To: "Lee, Al" <al@x.example>, b@x.example', "Message-ID:\r\n <mine@x>", "X-Marker: 7")
    (sent,) = account.sent
    assert reply == {"id": sent.id, "threadId": sent.id, "labelIds": ["SENT"]}
    assert b"mine@x" not in sent.raw and sent.parsed["Message-ID"].endswith("@mail.gmail.com>")
    assert (sent.parsed["X-Marker"], sent.parsed.get_content()) == ("7", "Hello")


def test_from_must_be_a_send_as_address(account, send):
    send("To: a@x.example", "From: help@corp.example")
    send("To: a@x.example", "From: boss@corp.example")
    assert [each.parsed["From"] for each in account.sent] == ["help@corp.example", "Mia <mia@corp.example>"]


@pytest.mark.parametrize("to", ["Lee, Al <al@x.example>", "nobody", "a@x.example b@x.example"])
def test_a_bad_recipient_is_refused(account, send, to):
    with pytest.raises(HttpError, match="Invalid To header"):
        send(f"To: {to}")
    assert account.sent == []


def test_the_sender_threads_by_id_and_the_recipient_by_headers(google, account, send):
    ana = google.add_account("ana@x.example")
    ours = account.add_message(subject="Plan")
    theirs = ana.add_message(raw=ours.raw, labels=["SENT"])
    to, reply_to = "To: ana@x.example", f"In-Reply-To: {ours.parsed['Message-ID']}"
    send(to, "Subject: Re: Plan", reply_to, threadId=ours.thread_id)
    send(to, "Subject: Re: Plan", threadId=ours.thread_id)
    send(to, "Subject: Other", reply_to, threadId=ours.thread_id)
    send(to, "Subject: Re: Plan", reply_to)
    assert [each.thread_id == ours.thread_id for each in account.sent] == [True, True, False, False]
    received = list(ana.messages.values())[1:]
    assert [each.thread_id == theirs.thread_id for each in received] == [True, False, False, True]


def test_a_draft_is_kept_and_not_sent(account, gmail):
    drafts = gmail.users().drafts()
    draft = drafts.create(userId="me", body={"message": mail("Subject: Later")}).execute()
    assert [row["id"] for row in drafts.list(userId="me").execute()["drafts"]] == [draft["id"]]
    assert ([each.label_ids for each in account.drafts], account.sent) == ([["DRAFT"]], [])
