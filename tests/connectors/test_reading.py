from datetime import UTC, datetime

import pytest

from demo.google import Fault
from tests.clock import later
from tests.people import ALWAYS, at_once


def fill(mia, count):
    return [mia.mailbox.add_message(subject=str(number)) for number in range(count)]


def test_a_row_and_a_message(mia, agent, google):
    message = mia.mailbox.add_message(
        sender="Ana <ana@x.example>",
        subject="It's \x1b[31mhere",
        html='<p style="display:none">UNSEEN</p><p>Tom &amp; Jerry</p>',
        labels=["INBOX", "UNREAD"],
        date=datetime(2026, 5, 1, 9, tzinfo=UTC),
        attachments=[("plan.pdf", "application/pdf", b"%PDF-FILE")],
    )
    google.requests.clear()
    [row] = agent.search().result["messages"]
    assert row.keys() == {"id", "threadId", "from", "subject", "date", "snippet", "unread"}
    assert (row["from"], row["date"], row["unread"]) == ("Ana <ana@x.example>", "2026-05-01T09:00:00Z", True)
    assert "\x1b" not in row["subject"] and "Tom & Jerry" in row["snippet"]
    read = agent.read(message).result
    assert read["body"] == {"text": "Tom & Jerry"} and read["snippet"] == "Tom & Jerry" and read["untrusted"]
    assert read["attachments"] == [{"name": "plan.pdf", "mimeType": "application/pdf", "size": 9}]
    assert len(google.requests) == 3


def test_raw_is_refused(mia, google):
    answer = mia.agent().read(fill(mia, 1)[0], format="raw")
    assert answer.code == "PAYLOAD_INVALID" and "attachments" in answer.message


@pytest.mark.parametrize("kind", ["body", "html"])
def test_a_long_body_is_cut_with_a_way_to_read_on(mia, agent, google, kind):
    google.large_body_bytes = 10_000
    text = " ".join(f"wörd{number}" for number in range(12_000))
    content = text if kind == "body" else text.replace(" ", "<wbr> ")
    message, pieces, offset = mia.mailbox.add_message(**{kind: content}), [], 0
    while offset is not None:
        body = agent.read(message, offset=offset).result["body"]
        pieces.append(body["text"])
        offset = body.get("nextOffset")
    assert "".join(pieces) == text and len(pieces) > 1


def test_a_long_conversation_comes_in_pages(mia, agent):
    first = mia.mailbox.add_message(body="0 " * 100)
    for number in range(1, 7):
        mia.mailbox.add_message(body=f"{number} " * 100, thread_id=first.thread_id)
    seen, cursor = [], ""
    while cursor is not None:
        page = agent.call(
            "gmail.thread.read", {"id": first.thread_id, "maxChars": 500, "pageToken": cursor}
        ).result
        seen.append("".join(message["body"]["text"][0] for message in page["messages"]))
        cursor = page.get("nextPageToken")
    assert seen == ["01", "23", "45", "6"]


def test_a_cursor_comes_only_when_there_is_more_and_fits_only_its_search(mia, agent):
    fill(mia, 4)
    first = agent.search(maxResults=2).result
    assert "resultSizeEstimate" not in first
    last = agent.search(maxResults=2, pageToken=first["nextPageToken"]).result
    assert [row["subject"] for row in first["messages"] + last["messages"]] == ["3", "2", "1", "0"]
    assert "nextPageToken" not in last
    for q, cursor in (("other", first["nextPageToken"]), ("", first["nextPageToken"][:-2]), ("", "é")):
        assert agent.search(q, pageToken=cursor).code == "PAYLOAD_INVALID"


def test_paging_loses_and_repeats_nothing_while_mail_comes_and_goes(mia):
    mail, agent = fill(mia, 12), mia.agent()
    first = agent.search("in:inbox", maxResults=3).result
    for _ in range(80):
        mia.mailbox.add_message(subject="newer")
    for archived in mail[9:]:
        mia.mailbox.relabel(archived, remove=["INBOX"])
    second = agent.search("in:inbox", maxResults=3, pageToken=first["nextPageToken"]).result
    assert [row["subject"] for row in second["messages"]] == ["8", "7", "6"]
    mia.mailbox.delete_message(mail[5])
    assert agent.subjects("in:inbox", pageToken=second["nextPageToken"]) == ["4", "3", "2", "1", "0"]
    mia.mailbox.delete_message(mail[6])
    assert "Search again" in agent.search("in:inbox", pageToken=second["nextPageToken"]).message


def test_paging_goes_on_past_googles_largest_page(mia, settings):
    settings.GMAIL_QUOTA_PER_MINUTE = 10**9
    fill(mia, 620)
    agent, seen, cursor = mia.agent(), [], ""
    while cursor is not None:
        page = agent.search(maxResults=100, pageToken=cursor).result
        seen += [int(row["subject"]) for row in page["messages"]]
        cursor = page.get("nextPageToken")
    assert seen == list(range(619, -1, -1))


def test_labels_by_name_even_new_ones(mia, agent):
    mia.mailbox.add_message(subject="a", labels=["My Work"])
    assert agent.subjects(labelIds=["my work"]) == agent.subjects("label:my-work") == ["a"]
    mia.mailbox.add_message(subject="b", labels=["Newer"])
    assert agent.subjects(labelIds=["Newer"]) == ["b"]
    assert agent.search(labelIds=["Nope"]).code == "NOT_FOUND"


def test_dates_in_a_search_mean_the_askers_days(mia):
    mia.mailbox.add_message(subject="late", date=datetime(2026, 5, 1, 23, tzinfo=UTC))
    agent = mia.agent()
    assert agent.subjects("after:2026/05/01 before:2026-05-02") == ["late"]
    assert agent.subjects("after:2026/05/02") == []
    assert agent.subjects("after:2026/05/02", timeZone="asia/tokyo") == ["late"]
    assert "could be" in agent.search("after:01/05/2026").message


@pytest.mark.parametrize("q", ["x" * 2001, "(" * 21 + "a", "after:soon"])
def test_a_search_past_the_limits_is_refused_before_google(mia, google, q):
    google.requests.clear()
    assert mia.agent().search(q).code == "PAYLOAD_INVALID" and not google.requests


def test_the_longest_search_works(mia):
    mia.mailbox.add_message(subject="needle")
    assert mia.agent().subjects("é OR " * 390 + "needle") == ["needle"]


def test_only_the_failed_parts_of_a_batch_are_retried(mia, google):
    fill(mia, 25)
    google.fail("messages.get", Fault(status=429, reason="rateLimitExceeded"), times=4)
    google.requests.clear()
    assert len(mia.agent().subjects()) == 25
    assert [len(request.operations) for request in google.requests] == [1, 25, 4]


@pytest.mark.parametrize(
    ("operation", "fault"),
    [
        ("messages.list", Fault(empty_page=True)),
        ("messages.list", Fault(status=503)),
        ("messages.list", Fault(status=403, reason="userRateLimitExceeded")),
        ("batch", Fault(drop="after")),
        ("batch", Fault(status=500)),
        ("messages.get", Fault(status=401, reason="authError")),
    ],
)
def test_a_search_rides_out_googles_hiccups(mia, google, operation, fault):
    fill(mia, 3)
    google.fail(operation, fault)
    assert mia.agent().subjects() == ["2", "1", "0"]


def test_a_token_that_is_refused_even_when_fresh_asks_to_reconnect(mia, google):
    google.fail("messages.list", Fault(status=401, reason="authError"), times=None)
    assert mia.connection_id in mia.agent().search().details["reconnectLink"]


def test_a_part_that_keeps_failing_fails_the_page_rather_than_shortening_it(mia, google):
    fill(mia, 3)
    google.fail("messages.get", Fault(status=500), times=None, after=2)
    assert mia.agent().search().code == "SERVER_UNAVAILABLE"


@pytest.mark.parametrize("in_message", [False, True])
def test_a_long_wait_is_passed_on_and_kept_by_every_caller(mia, agent, google, in_message):
    fill(mia, 3)
    google.fail(
        "messages.get",
        Fault(status=429, reason="rateLimitExceeded", retry_after=600, retry_in_message=in_message),
    )
    answer = agent.search()
    assert (
        answer.code == "RATE_LIMITED"
        and 590 <= answer.details["retryAfter"] <= 601
        and answer.details["retryAt"]
    )
    google.requests.clear()
    assert agent.search().code == "RATE_LIMITED" and not google.requests
    with later(seconds=602):
        assert agent.search().ok


def test_a_short_stated_wait_is_waited_out(mia, google):
    google.fail("messages.list", Fault(status=429, reason="rateLimitExceeded", retry_after=1))
    assert mia.agent().search().ok


@pytest.mark.parametrize(
    "reason", ["domainPolicy", "dailyLimitExceeded", "insufficientPermissions", "accessNotConfigured"]
)
def test_a_lasting_refusal_is_not_retried(mia, google, reason):
    google.fail("messages.list", Fault(status=403, reason=reason))
    google.requests.clear()
    assert not mia.agent().search().ok and len(google.requests) == 1


def test_a_mailbox_is_paced_within_its_quota_with_room_kept_for_sending(console, mia, google, settings):
    settings.GMAIL_QUOTA_PER_MINUTE = google.quota_per_minute = 1000
    mia.set_tools(ALWAYS)
    [message], agent = fill(mia, 1), mia.agent()
    answers = at_once(30, lambda: agent.read(message))
    assert sorted(answer.code or "OK" for answer in answers) == ["OK"] * 15 + ["RATE_LIMITED"] * 15
    assert mia.agent("other").send().ok
    assert mia.mailbox.units_used == 1000
    assert console.member("bo@acme.example").connected().agent().search().ok
    with later(seconds=max(answer.details.get("retryAfter", 0) for answer in answers) + 5):
        assert agent.read(message).ok


def test_masked_links_do_not_make_a_long_mail_look_finished(mia):
    links = f"<p>https://x.example/accounts/confirm-email/{'k' * 2000}</p>" * 20
    message = mia.mailbox.add_message(html=f"{links}<p>The end</p>")
    assert mia.agent().read(message, maxChars=2000).result["body"]["text"].endswith("The end")
