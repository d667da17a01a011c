"""Seeded properties of the decisions and the parsers."""

from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st

from connectors import dates
from connectors.google.gmail import query
from connectors.policy.labels import LabelRule, LabelVisibility
from connectors.policy.permission import Facts, Level, decide

SETTING = st.sampled_from(["always_allow", "needs_approval", "blocked"])
FACTS = st.builds(Facts, *[st.booleans()] * 3, *[SETTING] * 3, *[st.booleans()] * 4)
TIGHTER = [
    {"google_enabled": False},
    {"writes_allowed": False},
    {"has_read": True},
    {"on_behalf": True},
    {"is_repeat": True},
    {"writes": True},
]


@given(FACTS, st.sampled_from(TIGHTER))
def test_tightening_a_fact_never_loosens_the_ruling(facts, change):
    ruling = decide(facts)
    assert decide(replace(facts, **change)).level >= ruling.level
    assert bool(ruling.reasons) == (ruling.level != Level.ALLOW)


@given(FACTS, st.sampled_from(["organization", "connection", "agent"]))
def test_any_layer_alone_can_ask_or_block(facts, layer):
    assert decide(replace(facts, **{layer: "needs_approval"})).level >= Level.ASK
    assert (
        decide(replace(facts, **{layer: "blocked"})).level
        == decide(replace(facts, **{layer: "?"})).level
        == Level.BLOCK
    )


IDS = [f"Label_{number}" for number in range(6)]
NAMES = st.lists(st.sampled_from("ab"), min_size=1, max_size=3).map("/".join)
LABELS = st.lists(NAMES, min_size=6, max_size=6, unique=True).map(
    lambda names: dict(zip(IDS, names, strict=True))
)
SOME = st.frozensets(st.sampled_from(IDS), max_size=2)


@given(LABELS, LABELS, st.none() | SOME, SOME, SOME)
def test_no_renaming_shows_a_mail_that_was_hidden(before, after, allowed, blocked, mail):
    rule = LabelRule.from_json(LabelRule(allowed, blocked).learn(before).to_json())
    assert LabelVisibility([rule], after).shows_mail(mail) <= LabelVisibility([rule], before).shows_mail(mail)


PIECES = [
    "a",
    "b",
    " ",
    " ",
    "OR",
    "AND",
    "|",
    "-",
    "(",
    ")",
    "{",
    "}",
    '"',
    "\\",
    ":",
    "from:",
    "label:",
    "”",
    "\n",
    "é",
]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join) | st.text(max_size=20))
def test_a_rebuilt_search_cannot_reach_what_stands_beside_it(typed):
    limit = query.Term("label", "Work")
    rebuilt = query.render(query.parse(typed))
    assert query.render(query.parse(rebuilt)) == rebuilt
    assert query.parse(f"{rebuilt} label:Work") == query.all_of([query.parse(rebuilt), limit])
    assert query.parse(f"label:Work {rebuilt}") == query.all_of([limit, query.parse(rebuilt)])


@pytest.mark.parametrize(
    ("typed", "rebuilt"),
    [
        ("a b OR c", "a (b OR c)"),
        ("OR a) OR (b", "(a OR b)"),
        ("İn:a ſize:b", '"İn:a" "ſize:b"'),  # Not operators, though Unicode folds them to in: and size:.
        ('From:ana@x.example -subject:(a OR "b c")', 'from:ana@x.example -(subject:a OR subject:"b c")'),
        ("{a b} -{c d}", "(a OR b) -(c OR d)"),
        ('"unclosed phrase', '"unclosed phrase"'),
        ("Re: https://x.example/a", '"Re:" "https://x.example/a"'),
    ],
)
def test_searches_keep_their_meaning(typed, rebuilt):
    assert query.render(query.parse(typed)) == rebuilt


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2027-01-04", "2027-01-04T00:00:00+09:00"),
        (" 2027/1/4 9:30 ", "2027-01-04T09:30:00+09:00"),
        ("2027-01-04t09:30z", "2027-01-04T09:30:00+00:00"),
        ("2027-01-04T09:30:00-03:00", "2027-01-04T09:30:00-03:00"),
        ("2027-01-04 09:30 UTC+1", "2027-01-04T09:30:00+01:00"),
        ("Jan 4, 2027 3pm", "2027-01-04T15:00:00+09:00"),
        ("25.12.2027", "2027-12-25T00:00:00+09:00"),
        ("Today", "2027-01-03T00:00:00+09:00"),
        ("tomorrow 14:00", "2027-01-04T14:00:00+09:00"),
        ("2027-01-04-05:00", "2027-01-04T00:00:00-05:00"),
        ("2027-01-04Z", "2027-01-04T00:00:00+00:00"),
        ("2027-01-04T09:30:00.250+0530", "2027-01-04T09:30:00.250000+05:30"),
        ("today +02:00", "2027-01-02T00:00:00+02:00"),
        ("Monday, 4 January", "2027-01-04T00:00:00+09:00"),
        ("dec 30", "2026-12-30T00:00:00+09:00"),
        ("25-12-2027", "2027-12-25T00:00:00+09:00"),
        ("Mon, 04 Jan 2027 09:30:00 -0300", "2027-01-04T09:30:00-03:00"),
        ("friday", "2027-01-08T00:00:00+09:00"),
    ],
)
def test_dates_as_people_type_them(typed, meant):
    with time_machine.travel(datetime.fromisoformat("2027-01-02T20:00:00+00:00")):
        assert dates.moment(typed, ZoneInfo("Asia/Tokyo")).isoformat() == meant


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "5",
        "2027",
        "March",
        "2027-02-30",
        "04/01/2027",
        "2027-01-04 9:00 EST",
        "9" * 30,
        "2027-01-04T09:00+99:00",
    ],
)
def test_what_is_no_date_or_could_be_two_gets_a_message(typed):
    with pytest.raises(ValueError, match=r"Write (it like|the one)"):
        dates.moment(typed, ZoneInfo("UTC"))


@pytest.mark.parametrize(
    ("typed", "meant"), [("monday", "2026-12-28"), ("saturday", "2027-01-02"), ("March 1", "2026-03-01")]
)
def test_a_mail_search_looks_back(typed, meant):
    with time_machine.travel(datetime.fromisoformat("2027-01-02T20:00:00+00:00")):
        assert str(dates.moment(typed, ZoneInfo("UTC"), past=True).date()) == meant
