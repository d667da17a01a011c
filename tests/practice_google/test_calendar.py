from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from googleapiclient.errors import HttpError

FRIDAY = datetime(2027, 3, 26, 9, tzinfo=ZoneInfo("Europe/Berlin"))  # Clocks change on the Sunday.
HOUR = timedelta(hours=1)
WEEK = {"timeMin": "2027-03-26T00:00:00Z", "timeMax": "2027-04-02T00:00:00Z"}


@pytest.fixture
def calendar(build):
    return build("calendar", "v3")


def test_repeats_keep_their_local_time_across_pages(account, calendar):
    rules = ["RRULE:FREQ=DAILY", "EXDATE;TZID=Europe/Berlin:20270327T090000"]
    account.add_event(summary="Daily", start=FRIDAY, end=FRIDAY + HOUR, recurrence=rules)
    account.add_event(start=date(2027, 3, 27), end=date(2027, 3, 28), recurrence="RRULE:FREQ=YEARLY")
    query = {"calendarId": "primary", "singleEvents": True, "orderBy": "startTime", "maxResults": 2}
    first = calendar.events().list(**query).execute()
    second = calendar.events().list(**query, pageToken=first["nextPageToken"]).execute()
    starts = [event["start"].get("dateTime", event["start"]) for event in first["items"] + second["items"]]
    assert starts == [
        "2027-03-26T08:00:00Z",
        {"date": "2027-03-27"},
        "2027-03-28T07:00:00Z",
        "2027-03-29T07:00:00Z",
    ]
    assert calendar.events().list(calendarId="primary").execute()["items"][0]["recurrence"] == rules


def test_bounds_are_exclusive_and_need_an_offset(account, calendar):
    account.add_event(start=FRIDAY, end=FRIDAY + HOUR)

    def count(**bounds):
        return len(calendar.events().list(calendarId="primary", **bounds).execute()["items"])

    assert (count(timeMin="2027-03-26T08:59:59Z"), count(timeMin="2027-03-26T09:00:00Z")) == (1, 0)
    assert (count(timeMax="2027-03-26T08:00:01Z"), count(timeMax="2027-03-26T08:00:00Z")) == (1, 0)
    with pytest.raises(HttpError, match="Bad Request"):
        count(timeMin="2027-03-26T08:00:00")


def test_readers_do_not_see_private_details(account, calendar):
    shared = account.add_calendar("team#1@x.example", "Asia/Tokyo", access_role="reader").id
    for fields in ({}, {"visibility": "private"}, {"status": "cancelled"}):
        account.add_event(summary="Talk", start=FRIDAY, end=FRIDAY + HOUR, calendar=shared, **fields)
    items = calendar.events().list(calendarId=shared).execute()["items"]
    assert [event.get("summary") for event in items] == ["Talk", None]
    assert items[0]["start"]["dateTime"] == "2027-03-26T17:00:00+09:00"
    assert [each["id"] for each in calendar.calendarList().list().execute()["items"]] == [
        account.email,
        shared,
    ]


def test_freebusy_merges_spans_and_reports_each_failure(account, calendar):
    account.add_event(start=FRIDAY, end=FRIDAY + 2 * HOUR)
    account.add_event(start=FRIDAY + HOUR, end=FRIDAY + 3 * HOUR)
    account.add_event(start=FRIDAY, end=FRIDAY + 9 * HOUR, transparency="transparent")
    body = {**WEEK, "items": [{"id": "primary"}, {"id": "who@x.example"}]}
    assert calendar.freebusy().query(body=body).execute()["calendars"] == {
        "primary": {"busy": [{"start": "2027-03-26T08:00:00Z", "end": "2027-03-26T11:00:00Z"}]},
        "who@x.example": {"errors": [{"domain": "global", "reason": "notFound"}], "busy": []},
    }
    with pytest.raises(HttpError, match="too long"):
        calendar.freebusy().query(body=body | {"timeMax": "2027-07-01T00:00:00Z"}).execute()
