from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from demo.google import Fault
from tests.chats import ChatTurn

LISBON, TOKYO = ZoneInfo("Europe/Lisbon"), ZoneInfo("Asia/Tokyo")
WEEK = {"timeMin": "2027-01-04", "timeMax": "2027-01-10"}


def add(mia, summary, day, hour, *, zone=LISBON, month=1, **more):
    start = datetime(2027, month, day, hour, tzinfo=zone)
    return mia.mailbox.add_event(summary=summary, start=start, end=start + timedelta(hours=1), **more)


def events(agent, **parameters):
    answer = agent.call("gcal.event.list", WEEK | parameters)
    assert answer.ok, answer
    return answer.result


def starts(agent, **parameters):
    return [(event["summary"], event["start"]) for event in events(agent, **parameters)["events"]]


def test_a_recurring_event_keeps_its_local_time_across_a_clock_change(mia, agent):
    add(mia, "Stand-up", 22, 9, month=3, recurrence=["RRULE:FREQ=WEEKLY;COUNT=2"])
    found = starts(agent, timeMin="2027-03-01", timeMax="2027-04-30", timeZone="Europe/Lisbon")
    assert found == [("Stand-up", "2027-03-22T09:00:00Z"), ("Stand-up", "2027-03-29T09:00:00+01:00")]


def test_an_all_day_event_stays_on_its_day_in_every_zone(mia):
    mia.mailbox.add_event(summary="Holiday", start=date(2027, 1, 6), end=date(2027, 1, 7))
    for zone in ("Pacific/Auckland", "America/Los_Angeles"):
        [event] = events(mia.agent(), timeZone=zone)["events"]
        assert (event["start"], event["end"], event["allDay"]) == ("2027-01-06", "2027-01-07", True)


def test_days_are_the_calendars_own_unless_a_zone_is_given(mia):
    mia.mailbox.add_calendar("primary", time_zone="Asia/Tokyo")
    add(mia, "Early", 4, 7, zone=TOKYO)
    one_day = {"timeMin": "4 Jan 2027", "timeMax": "2027/01/04"}
    assert starts(mia.agent(), **one_day) == [("Early", "2027-01-04T07:00:00+09:00")]
    assert starts(mia.agent(), **one_day, timeZone="UTC") == []


def test_several_calendars_are_merged_in_order_across_pages(mia, agent, google):
    mia.mailbox.add_calendar("team@acme.example")
    for hour in range(7):
        add(mia, str(hour), 5, hour, calendar="team@acme.example" if hour % 3 else "primary")
    google.fail("events.list", Fault(empty_page=True))
    pages, cursor = [], ""
    while cursor is not None:
        page = events(
            agent,
            calendarIds=["primary", "team@acme.example"],
            maxResults=3,
            pageToken=cursor,
            timeZone="UTC",
        )
        pages.append("".join(event["summary"] for event in page["events"]))
        cursor = page.get("nextPageToken")
    assert pages == ["012", "345", "6"]


def test_many_calendars_survive_an_expired_token_and_name_the_missing_ones_in_order(mia):
    calendars = [f"room{number}@acme.example" for number in range(12)]
    for hour, calendar in enumerate(calendars[::2]):
        mia.mailbox.add_calendar(calendar)
        add(mia, calendar, 5, hour, calendar=calendar)
    mia.mailbox.expire_access_tokens()
    page = events(mia.agent(), calendarIds=calendars, timeZone="UTC")
    assert [event["summary"] for event in page["events"]] == calendars[::2]
    assert [error["calendarId"] for error in page["errors"]] == calendars[1::2]


def test_paging_goes_on_past_googles_own_pages(mia):
    add(mia, "Daily", 4, 9, recurrence=["RRULE:FREQ=DAILY;COUNT=500"])
    seen, cursor = [], ""
    while cursor is not None:
        page = events(mia.agent(), timeMax="2029-01-01", maxResults=100, pageToken=cursor)
        seen += [event["start"] for event in page["events"]]
        cursor = page.get("nextPageToken")
    assert len(seen) == 500 and seen == sorted(set(seen))


def test_descriptions_are_what_a_person_sees(mia):
    add(mia, "Talk\x1b[2J", 5, 9, description='Agenda:\n<b>One</b><span style="display:none">UNSEEN</span>')
    [event] = events(mia.agent())["events"]
    assert event["description"] == "Agenda:\nOne" and "\x1b" not in event["summary"]


def test_under_label_rules_events_made_from_mail_are_left_out(mia, agent):
    add(mia, "Dentist", 5, 9)
    add(mia, "Flight", 6, 9, eventType="fromGmail")
    assert len(starts(agent)) == 2
    mia.set_labels(only=["INBOX"])
    page = events(agent, maxResults=1)
    assert [event["summary"] for event in page["events"]] == ["Dentist"] and "nextPageToken" not in page


def test_a_calendar_that_failed_is_unknown_never_free(mia, agent):
    mia.mailbox.add_calendar("broken@acme.example", freebusy_error="internalError")
    add(mia, "Secret title", 5, 9)
    add(mia, "Does not block", 5, 14, transparency="transparent")
    calendars = {"calendarIds": ["primary", "broken@acme.example", "nobody@acme.example"]}
    result = agent.call("gcal.freebusy.query", WEEK | calendars).result
    mine, broken, missing = result["calendars"]
    assert mine == {
        "id": "primary",
        "known": True,
        "busy": [{"start": "2027-01-05T09:00:00Z", "end": "2027-01-05T10:00:00Z"}],
    }
    assert (broken["known"], broken["errors"], missing["errors"]) == (
        False,
        [{"reason": "internalError"}],
        [{"reason": "notFound"}],
    )
    assert events(agent, **calendars)["errors"] == [
        {"calendarId": "nobody@acme.example", "reason": "notFound"}
    ]


def test_free_busy_works_for_longer_than_google_allows_at_once(mia):
    mia.mailbox.add_event(summary="Leave", start=date(2027, 2, 1), end=date(2027, 5, 1))
    period = {"timeMin": "2027-01-01T00:00:00Z", "timeMax": "2027-12-01T00:00:00Z"}
    result = mia.agent().call("gcal.freebusy.query", period).result
    assert period.items() <= result.items()
    assert result["calendars"][0]["busy"] == [
        {"start": "2027-02-01T00:00:00Z", "end": "2027-05-01T00:00:00Z"}
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"timeMin": "soonish"}, "is not a date"),
        ({"timeMin": "01/04/2027"}, "could be"),
        ({"timeMax": "2026-01-01"}, "before it starts"),
        ({"timeMax": "2031-01-01"}, "at most 366 days"),
        ({"timeZone": "Mars/Olympus"}, "not a time zone"),
        ({"calendarIds": [".."]}, "calendarIds"),
    ],
)
def test_a_bad_period_is_named_before_google_is_asked(mia, google, change, cause):
    google.requests.clear()
    answer = mia.agent().call("gcal.freebusy.query", WEEK | change)
    assert answer.code == "PAYLOAD_INVALID" and cause in answer.message and not google.requests


def test_its_approval_is_not_called_a_gmail_action_and_reaches_the_holder_once(mia):
    mia.set_tools({"gcal.event.list": "needs_approval"})
    turn = ChatTurn(mia, "operator", "none")
    line = f"Please approve this Calendar action: {turn.call('gcal.event.list', WEEK).details['approvalUrl']}"
    assert turn.chat_line == line
    assert [message["text"] for message in turn.close()["privateMessages"]] == [line]
