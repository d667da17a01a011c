import base64

import pytest
from googleapiclient.errors import HttpError

from demo.google import Fault

decode = base64.urlsafe_b64decode


def run_batch(gmail, calls):
    results = {}
    batch = gmail.new_batch_http_request(lambda key, reply, error: results.update({key: error or reply}))
    for call in calls:
        batch.add(call)
    batch.execute()
    return [results[str(number + 1)] for number in range(len(calls))]


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [("ISO-2022-JP", "iso2022_jp", "会議室"), ("gb2312", "gbk", "陈喆"), ("iso-8859-1", "cp1252", "“480 €”")],
)
def test_inline_text_is_utf8_but_a_large_body_keeps_its_charset(
    google, account, messages, label, codec, text
):
    raw = f"Content-Type: text/plain; charset={label}\r\n\r\n".encode() + text.encode(codec)
    wanted = {"userId": "me", "id": account.add_message(raw=raw).id}
    payload = messages.get(**wanted).execute()["payload"]
    assert decode(payload["body"]["data"]).decode() == text
    assert label in payload["headers"][0]["value"]
    assert decode(messages.get(**wanted, format="raw").execute()["raw"]) == raw

    google.large_body_bytes = 2
    body = messages.get(**wanted).execute()["payload"]["body"]
    attachment = messages.attachments().get(userId="me", messageId=wanted["id"], id=body["attachmentId"])
    assert "data" not in body
    assert decode(attachment.execute()["data"]) == text.encode(codec)


def test_metadata_has_decoded_headers_and_an_escaped_snippet(account, messages):
    html = "<p hidden>it's &lt;b&gt;</p>Hi"
    message = account.add_message(sender='"Dvořák, Žofie" <z@x.example>', html=html, labels=[])
    reply = messages.get(userId="me", id=message.id, format="metadata", metadataHeaders=["FROM"]).execute()
    assert reply["payload"]["headers"] == [{"name": "From", "value": '"Dvořák, Žofie" <z@x.example>'}]
    assert reply["snippet"] == "it&#39;s &lt;b&gt; Hi"
    assert "labelIds" not in reply


def test_an_attached_message_has_its_own_parts(account, messages):
    inner = account.add_message(body="inside", attachments=[("März.pdf", "application/pdf", b"%PDF")]).raw
    head = b"Content-Type: message/rfc822\r\nContent-Disposition: attachment; filename=a.eml\r\n\r\n"
    payload = messages.get(userId="me", id=account.add_message(raw=head + inner).id).execute()["payload"]
    text, file = payload["parts"][0]["parts"]
    assert payload["filename"] == "a.eml" and "attachmentId" in payload["body"]
    assert decode(text["body"]["data"]) == b"inside"
    assert (file["filename"], set(file["body"])) == ("März.pdf", {"size", "attachmentId"})


def test_field_masks_trim_replies(account, messages, gmail):
    assert messages.list(userId="me").execute() == {"resultSizeEstimate": 0}
    assert messages.list(userId="me", fields="messages/id,nextPageToken").execute() == {}
    message = account.add_message()
    thread = gmail.users().threads().get(userId="me", id=message.id, fields="messages(id,payload/mimeType)")
    assert thread.execute() == {"messages": [{"id": message.id, "payload": {"mimeType": "text/plain"}}]}
    with pytest.raises(HttpError, match="Invalid field selection"):
        messages.list(userId="me", fields="messages(id").execute()


def test_a_page_token_marks_a_position(google, account, messages):
    ids = [account.add_message().id for _ in range(5)][::-1]
    token = messages.list(userId="me", maxResults=2).execute()["nextPageToken"]
    account.add_message()
    google.fail("messages.list", Fault(empty_page=True))
    empty = messages.list(userId="me", pageToken=token).execute()
    rest = messages.list(userId="me", pageToken=empty["nextPageToken"], maxResults=3).execute()
    assert "messages" not in empty and "nextPageToken" not in rest
    assert [row["id"] for row in rest["messages"]] == ids[2:]
    with pytest.raises(HttpError, match="Invalid pageToken"):
        messages.list(userId="me", pageToken="x" * 20).execute()


def test_label_ids_are_anded_and_follow_changes(account, messages):
    work = account.add_label("Work")
    both = account.add_message(labels=["INBOX", "Work"])
    account.add_message(labels=[work])
    account.rename_label(work, "Job")
    rows = messages.list(userId="me", labelIds=["INBOX", work], q="label:job").execute()["messages"]
    assert [row["id"] for row in rows] == [both.id]
    assert messages.get(userId="me", id=both.id).execute()["labelIds"] == ["INBOX", work]
    account.delete_label(work)
    assert messages.get(userId="me", id=both.id).execute()["labelIds"] == ["INBOX"]


def test_history_has_each_change_in_order_until_it_expires(account, gmail):
    users = gmail.users()
    start = users.getProfile(userId="me").execute()["historyId"]
    message = account.add_message()
    account.relabel(message, add=["STARRED"], remove=["INBOX"])
    account.delete_message(message)
    first = users.history().list(userId="me", startHistoryId=start, maxResults=3).execute()
    ids = {"id": message.id, "threadId": message.thread_id}
    added, starred, archived = first["history"]
    assert added["messagesAdded"] == [{"message": ids | {"labelIds": ["INBOX"]}}] and added["messages"] == [
        ids
    ]
    assert starred["labelsAdded"][0]["labelIds"] == ["STARRED"]
    assert archived["labelsRemoved"][0]["labelIds"] == ["INBOX"]
    last = users.history().list(userId="me", startHistoryId=start, pageToken=first["nextPageToken"]).execute()
    assert [record["messagesDeleted"][0]["message"]["id"] for record in last["history"]] == [message.id]
    assert "history" not in users.history().list(userId="me", startHistoryId=last["historyId"]).execute()
    account.expire_history()
    with pytest.raises(HttpError, match="404"):
        users.history().list(userId="me", startHistoryId=last["historyId"]).execute()


def test_a_long_query_arrives_as_an_overridden_post(account, messages):
    account.add_message(body="needle")
    assert len(messages.list(userId="me", q="needle" + " OR hay" * 400).execute()["messages"]) == 1


def test_a_batch_is_one_round_trip_whose_parts_fail_alone(google, account, gmail, messages):
    calls = [messages.get(userId="me", id=account.add_message(subject="é").id) for _ in range(3)]
    google.fail("messages.get", Fault(status=429, retry_after=2), after=1)
    first, second, third = run_batch(gmail, calls)
    assert first["labelIds"] == third["labelIds"] == ["INBOX"]
    assert (second.status_code, second.resp["retry-after"]) == (429, "2")
    assert [trip.operations for trip in google.requests] == [["messages.get"] * 3]
    assert account.units_used == 120


def test_an_expired_token_fails_the_parts_and_not_the_batch(google, account, http):
    def post():
        body = "--b\r\nContent-ID: <1>\r\n\r\nGET /gmail/v1/users/me/profile HTTP/1.1\r\n\r\n\r\n--b--"
        headers = {"Content-Type": "multipart/mixed; boundary=b"}
        return http.post(f"{google.url}/batch/gmail/v1", data=body, headers=headers)

    assert "HTTP/1.1 200" in post().text
    account.expire_access_tokens()
    reply = post()
    assert reply.status_code == 200 and "HTTP/1.1 401" in reply.text
