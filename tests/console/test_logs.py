import csv
import html
import io
import itertools
import json
import re
import threading
from datetime import date, timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from organizations.logs import chart, dates, exports, retention
from organizations.logs import queries as reading
from organizations.models import AuditEvent, Event
from tests.factories import AuditEventFactory, insert
from tests.people import text_of


@pytest.fixture
def ada(console):
    return console.member("ada@acme.example", role="owner")


def log(person, *subjects, event=Event.TOOL_RAN, days_ago=0):
    member, at = person.membership, timezone.now() - timedelta(days_ago)
    insert(AuditEventFactory.build(member=member, event=event, subject=each, at=at) for each in subjects)


def exported(person, page, **filters):
    reply = person.browser.submit(f"{page}/export", {"format": "jsonl", **filters})
    return [json.loads(line) for line in reply.text.splitlines()]


def test_dates_as_people_type_them():
    today, day = date(2027, 1, 3), date(2026, 12, 27)
    for typed in (
        "2026-12-27",
        "27/12/2026",
        "12/27/2026",
        "27 dec",
        "December 27th, 2026",
        "7 days ago",
        "1w",
    ):
        assert dates.span(typed, today) == (day, day), typed
    assert dates.span("Feb 2024", today) == (date(2024, 2, 1), date(2024, 2, 29))
    for typed in ("3/4/2026", "soon", "31 Feb 2026", "9999-12-31", "0001-01-01", "1 2"):
        with pytest.raises(dates.UnclearDate):
            dates.span(typed, today)


def test_a_page_and_its_export_show_the_same_and_only_the_readers_own(console, ada):
    ben, olga = console.member("ben@acme.example"), console.member("olga@other.example", org="other")
    log(ada, "row-a")
    log(ben, "row-b")
    log(ben, "row-c", event=Event.TOOL_REFUSED, days_ago=3)
    log(ben, "row-d", event="retired.event", days_ago=9)
    log(olga, "row-z")
    for person, page, filters, expected in (
        (ada, "/audit", {}, "abcd"),
        (ada, "/audit", {"member": ben.membership.pk, "kind": "uses"}, "bc"),
        (ada, "/audit", {"since": "3 days ago", "until": "3d"}, "c"),
        (ada, "/audit", {"kind": "approvals"}, ""),
        (ben, "/activity", {"member": ada.membership.pk}, "bcd"),
    ):
        for shown in (person.browser.get(page, params=filters).text, str(exported(person, page, **filters))):
            assert sorted(re.findall(r"row-(\w)", shown)) == list(expected), filters
    assert "Exported : Activity as JSON Lines ben@acme.example" in ada.browser.read("/audit?kind=log")
    for wrong in ({"member": olga.membership.pk}, {"kind": "x"}, {"since": "today", "until": "yesterday"}):
        page = ada.browser.get("/audit", params=wrong).text
        assert "Correct the filter" in page and "row-" not in page
        assert ada.browser.submit("/audit/export", {"format": "csv", **wrong}).status_code == 400
    assert ben.browser.submit("/audit/export", {"format": "csv"}).status_code == 403


def test_pages_and_batches_lose_no_row_and_queries_do_not_grow(ada, monkeypatch):
    monkeypatch.setattr(reading, "_BATCH", 7)
    monkeypatch.setattr(chart, "MOST", 40)
    client = Client()
    client.force_login(ada.membership.user)

    def queries():
        with CaptureQueriesContext(connection) as seen:
            assert client.get("/activity").status_code == client.get("/audit").status_code == 200
        return len(seen)

    log(ada, "row-0")
    queries()
    few = queries()
    log(ada, *(f"row-{n}" for n in range(1, 60)))
    log(ada, *(f"row-{n}" for n in range(60, 70)), event=Event.TOOL_FAILED)
    assert queries() == few
    first = ada.browser.get("/activity?kind=uses&until=today")
    assert "Ran 40+ Refused 0 Failed or unknown 10" in text_of(first)
    second = ada.browser.get("/activity" + html.unescape(re.search(r'href="([^"]+)">Older', first.text)[1]))
    newest_first = [f"row-{n}" for n in reversed(range(70))]
    assert re.findall(r"row-\d+", first.text + second.text) == newest_first
    assert [row["subject"] for row in exported(ada, "/activity", kind="uses")] == newest_first


def test_an_export_stops_when_its_reader_leaves(ada, monkeypatch):
    ended = threading.Event()

    def endless(*_):
        try:
            yield from itertools.repeat(b"row\n" * 1000, 100_000)
        except GeneratorExit:
            ended.set()

    monkeypatch.setattr(exports, "chunks", endless)
    with ada.browser.submit("/activity/export", {"format": "csv"}, stream=True) as reply:
        assert reply.status_code == 200
    assert ended.wait(10)


def test_text_stays_text(ada):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\uff1d1"]
    log(ada, *formulas, "a;=1", 'Zoë, "hi"\n<b>\u202e')
    file = ada.browser.submit("/audit/export", {"format": "csv", "kind": "ran"})
    cells = [row["subject"] for row in csv.DictReader(io.StringIO(file.content.decode("utf-8-sig")))]
    assert cells[::-1] == [*(f"'{text}" for text in formulas), "a;'=1", 'Zoë, "hi"\n<b>\u202e']
    assert exported(ada, "/audit", kind="ran")[-1]["subject"] == "=1+1"
    page = ada.browser.get("/audit").text
    assert "<b>" not in page and "\u202e" not in page and "U+202E" in page


def test_shortening_retention_asks_first_and_erases_only_what_is_older(console, ada, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)
    log(ada, "old", "old", "old", days_ago=31)
    log(ada, "recent", days_ago=29)
    log(console.member("olga@other.example", org="other"), "theirs", days_ago=99)

    def left():
        retention.erase_old()
        return set(AuditEvent.objects.filter(event=Event.TOOL_RAN).values_list("subject", flat=True))

    for days in ("1", "0", "", "-30"):
        assert ada.browser.submit("/audit/retention", {"days": days, "confirmed": "yes"}).status_code == 400
    assert "cannot be undone" in ada.browser.submit("/audit/retention", {"days": "30"}).text
    assert left() == {"old", "recent", "theirs"}
    saved = ada.browser.submit("/audit/retention", {"days": "30", "confirmed": "yes"})
    assert "Kept for 30 days, and until now for ever" in saved.text
    assert left() == {"recent", "theirs"}
    assert "The log is kept for ever." in ada.browser.submit("/audit/retention", {"days": "forever"}).text
