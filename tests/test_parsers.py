"""Our parsers answer or refuse, whatever they are given. TEST_PARSER_EXAMPLES=n makes a longer run.

Gmail's search language has its property test in connectors/test_pure_parts.py.
"""

import json
import os
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents_directory.turns import context_header
from connectors.tools import cursors
from crons import schedules
from library.diagnostics import Findings
from library.widgets import filters, template
from ravi_cli.errors import CliError
from ravi_cli.terminal import durations
from ravi_console.core.crypto import b64encode
from ravi_console.core.errors import PayloadInvalid

quick = settings(max_examples=int(os.environ.get("TEST_PARSER_EXAMPLES") or 50))
NOW = datetime(2027, 1, 4, tzinfo=UTC)
ODD = ["\0", "\ud800", "²", "٣", "İ", "9" * 30, "9" * 5000, " ", "\n"]
ZONES = st.sampled_from(["UTC", "America/New_York", "Australia/Lord_Howe", "Pacific/Kiritimati"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(ODD),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["kind", "id"]), inner),
    max_leaves=3,
)


def made_of(*pieces, most=10):
    return st.lists(st.sampled_from([*pieces, *ODD]), max_size=most).map("".join)


CONTEXT = {"v": 1, "speaker": {"kind": "owner"}, "conversation": "dm"}
CONTEXTS = st.dictionaries(
    st.sampled_from([*CONTEXT, "routine", "agentId", "turnKey", "sessionName", "\0"]), VALUES, max_size=2
).map(lambda changes: b64encode(json.dumps(CONTEXT | changes).encode()))


@quick
@given(CONTEXTS | st.binary().map(b64encode) | made_of("e30", "=", "-", "é"))
def test_a_context_header_is_read_or_refused(header):
    try:
        context_header._parse(header).model_dump_json()
    except context_header.ContextInvalid as error:
        error.message.encode()


@quick
@given(st.integers(0, 260), st.integers(0, 260), made_of("A", "=", "_", most=3))
def test_a_changed_cursor_is_refused_or_means_the_same(start, length, inserted):
    cursor = cursors.seal(["token", 7], "request")
    with suppress(PayloadInvalid):
        assert cursors.unseal(cursor[:start] + inserted + cursor[start + length :], "request") == ["token", 7]
    with pytest.raises(PayloadInvalid):
        cursors.unseal(cursor, "another request")


TAGS = [f"<{tag}>" for tag in template.ELEMENTS] + [f"</{tag}>" for tag in template.ELEMENTS]
MARKUP = ["<ravi-link href=", "<ravi-if field=", '"', '"a"', ">", "/>", "<!--", "-->", "&#", "&#xd800;", ";"]


@quick
@given(made_of(*TAGS, *MARKUP, "{", "}", "{a", "|", ":", *filters.FILTERS, most=20))
def test_a_template_is_parsed_or_has_an_error(source):
    findings = Findings()
    assert template.parse(source, ["a"], findings) or findings.errors


@quick
@given(st.sampled_from(list(filters.FILTERS)), VALUES | st.datetimes().map(str))
def test_a_filter_takes_any_value(name, value):
    chosen = filters.FILTERS[name]
    assert isinstance(filters.as_text(chosen.apply(value, chosen.example.partition(":")[2])), str)


CRON_PIECES = ["*", "0", "1", "2", "5", "7", "29", "31", "-", "/", ",", "L", "W", "#", "mon", "feb"]
CRON_FIELDS = st.sampled_from(["*", "1", "*/2", "L", "LW", "5L", "1#5", "2", "29", "1-5", "1,2", "0-7/7"])
CRON_FIELDS |= st.just("*") | st.lists(st.sampled_from(CRON_PIECES), min_size=1, max_size=4).map("".join)


@quick
@given(st.lists(CRON_FIELDS, min_size=5, max_size=5).map(" ".join) | made_of(*CRON_PIECES), ZONES)
def test_an_accepted_cron_line_can_be_run_and_explained(text, zone):
    try:
        schedule = schedules.Schedule(schedules.clean_cron(text), None, None, zone, "")
    except ValueError as error:
        assert "is not a schedule" in str(error)
    else:
        assert (schedule.after(NOW) or datetime.max.replace(tzinfo=UTC)) > NOW and str(schedule)


DATE_PIECES = ["2999-12-31", "2028-02-29", "today", "mon", "may", "t", "09:30", "24", "1", "+", "-", ":", "."]


@quick
@given(made_of(*DATE_PIECES, "z", "utc", "pm", "h", "e", "nan", "inf", most=6), ZONES)
def test_a_moment_is_read_or_refused(text, zone):
    try:
        moment = schedules.clean_moment(text, zone, NOW)
    except ValueError as error:
        assert repr(text) in str(error)
    else:
        assert moment > NOW and str(schedules.Schedule("", None, moment, zone, ""))


CLOCK = st.builds("{}:{:02}".format, st.integers(0, 25), st.sampled_from([0, 30, 59, 60]))


@quick
@given(st.builds("{}-{}".format, CLOCK, CLOCK) | made_of("9", "24", "-", ":"), st.integers(1, 10**7), ZONES)
def test_accepted_hours_have_a_next_run(text, every, zone):
    try:
        schedule = schedules.Schedule("", every, None, zone, schedules.clean_hours(text))
    except ValueError as error:
        assert "is not a range of hours" in str(error)
    else:
        assert schedule.after(NOW) > NOW and str(schedule)


@quick
@given(made_of("0", "1", "90", "s", "m", "hours", "D", "-", ".", most=4))
def test_a_duration_is_refused_or_survives_being_written(text):
    with suppress(CliError):
        seconds = durations.parse(text, most=10**9)
        assert durations.parse(durations.in_words(seconds), most=10**9) == seconds
