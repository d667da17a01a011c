"""How long a read makes a session's writes ask, and how the reason names what was read."""

from importlib import import_module
from itertools import count

import pytest
from django.apps import apps
from django.utils import timezone

from agents_directory.agents.models import Agent
from agents_directory.turns import reads, sessions
from agents_directory.turns.models import OpenTurn, ReadMark, Session
from organizations.models import AuditEvent
from ravi_console.core.crypto import digest
from tests.assistants import Assistant
from tests.chats import ChatTurn, set_mode
from tests.clock import later
from tests.factories import ReadMarkFactory
from tests.people import ALWAYS, Answer

MAIL, NO_RECORD = "Mail was read first", "no record of what was read"
_numbers = count()


@pytest.fixture(autouse=True)
def _writes_are_allowed(mia):
    mia.set_tools(ALWAYS)


def turn(mia, session="main", session_id="1", speaker="operator", **facts):
    return ChatTurn(mia, speaker, "none", session=session, sessionId=session_id, **facts)


def why_it_asks(writer):
    """Empty if the mail was sent."""
    answer = writer.send(subject=f"Mail {next(_numbers)}")
    assert answer.ok or answer.details["reason"] == "write_after_read"
    return "" if answer.ok else answer.message


def list_sessions(caller, *held):
    listed = [{"agentId": "desk", "session": name, "sessionId": session_id} for name, session_id in held]
    return caller.post("/api/sessions", json={"sessions": listed})


@pytest.mark.parametrize("speaker", ["operator", "cron", "heartbeat"])
def test_a_session_asks_until_it_has_a_new_id(console, mia, speaker):
    assert turn(mia, speaker=speaker).search().ok
    with later(days=20):
        console.sweep()
        mia.machine.refresh()
        said = why_it_asks(turn(mia, speaker=speaker))
        assert MAIL in said and "runs `ravi sessions reset`" in said
        assert not why_it_asks(turn(mia, session_id="2", speaker=speaker))
        assert MAIL in why_it_asks(turn(mia, speaker=speaker))


def test_the_mark_holds_over_mcp_and_for_a_lasting_change(mia):
    assistant = Assistant(mia)
    assistant.tokens = {"access_token": turn(mia).opened["token"]}
    assert assistant.search().ok
    with later(hours=2):
        mia.machine.refresh()
        assistant.tokens = {"access_token": turn(mia).opened["token"]}
        assert MAIL in why_it_asks(assistant)
        assert MAIL in Answer.of(set_mode(turn(mia).http, "person_asking")).message


def test_a_new_secret_key_clears_no_mark(mia, settings):
    turn(mia).search()
    settings.SECRET_KEY = "another-" + settings.SECRET_KEY
    assert MAIL in why_it_asks(turn(mia))


def test_a_closed_turn_passes_on_what_its_session_had_read(mia):
    turn(mia).search()
    (parent := turn(mia)).close()
    turn(mia, "child", startedBy=parent.opened["id"]).close()
    assert MAIL in why_it_asks(turn(mia, "child"))


def test_a_turn_cannot_learn_what_another_machine_has_read(console, mia):
    ben = console.member("ben@acme.example").connected()
    assert ben.machine.post("/api/tools/gmail.message.list", json={}).ok
    assert not why_it_asks(turn(mia, startedBy=ben.machine.login["installation"]["id"]))


def test_only_its_own_machines_login_has_a_session_forgotten_and_only_once_it_is_erased(console, mia):
    for name in ("kept", "erased"):
        turn(mia, name).search()
    # The list may have been made just before these began.
    assert list_sessions(mia.machine).ok and MAIL in why_it_asks(turn(mia, "erased"))
    with later(days=8):
        mia.machine.refresh()
        assert list_sessions(turn(mia, "other").http).status_code == 403
        assert list_sessions(mia.log_in("laptop")).ok and Session.objects.count() == 3
        assert list_sessions(mia.machine, ("kept", "1"), ("kept", "1")).ok
        console.sweep()
        assert Session.objects.count() == 2 and ReadMark.objects.count() == 1
        assert MAIL in why_it_asks(turn(mia, "kept"))
        assert mia.machine.delete("/api/agents/desk").ok
    with later(days=16):
        console.sweep()
    assert not Session.objects.exists() and not ReadMark.objects.exists()


def test_a_session_that_nobody_mentions_for_a_year_is_forgotten_but_not_cleared(mia):
    turn(mia).search()
    turn(mia, agent="reset").search()
    turn(mia, session_id="2", agent="reset")
    with later(days=366):
        sessions.forget_abandoned()
        reads.forget_expired()
    assert not Session.objects.exists() and not ReadMark.objects.exists()
    assert NO_RECORD in why_it_asks(turn(mia))
    assert not why_it_asks(turn(mia, session_id="2", agent="reset"))


def upgrade():
    """Leave what the previous release kept an hour after a read, and migrate it."""
    for model in (OpenTurn, Session, ReadMark):
        model.objects.all().delete()
    import_module("agents_directory.migrations.0003_earlier_reads").find_agents_that_read(apps, None)


def test_a_session_that_read_before_the_upgrade_asks_until_it_is_reset(mia):
    assert turn(mia).search().ok and not why_it_asks(turn(mia, agent="writer"))
    upgrade()
    assert NO_RECORD in why_it_asks(turn(mia)) and NO_RECORD in why_it_asks(turn(mia))
    assert not why_it_asks(turn(mia, session_id="2"))
    assert not why_it_asks(turn(mia, agent="writer"))


def test_an_agent_that_is_older_than_the_audit_log_may_have_read(mia):
    turn(mia).search()
    AuditEvent.objects.all().delete()
    turn(mia, agent="writer").send()
    upgrade()
    assert NO_RECORD in why_it_asks(turn(mia))


def test_a_mark_that_was_live_at_the_upgrade_stays(mia):
    turn(mia, "other")
    scope = digest("session", Agent.objects.get().pk, "main", "1")
    ReadMarkFactory(key=scope, scope="", source="unrecorded", until=timezone.now() + reads.SHORT_MEMORY)
    import_module("agents_directory.migrations.0003_earlier_reads").keep_marks(apps, None)
    turn(mia).close()
    with later(hours=2):
        mia.machine.refresh()
        assert NO_RECORD in why_it_asks(turn(mia))


def test_after_a_restore_the_listed_sessions_ask_and_new_ones_do_not(mia):
    turn(mia)
    sessions.distrust_restored()
    assert list_sessions(mia.machine, ("main", "2")).ok
    assert NO_RECORD in why_it_asks(turn(mia, session_id="2"))
    assert not why_it_asks(turn(mia, "new", "3"))


def test_the_reason_names_what_was_read_wherever_it_is_shown(mia, agent):
    assert agent.call("gcal.event.list").ok
    asked = agent.send()
    for shown in (
        asked.message,
        mia.browser.read(asked.details["approvalUrl"]),
        mia.browser.read("/activity"),
    ):
        assert "A calendar was read first" in shown
    assert agent.search().ok
    assert "Mail and a calendar were read first" in why_it_asks(agent)


def test_an_untrusted_prompt_is_named_as_that(mia):
    turn(mia, untrusted=True)
    assert "Untrusted text in the agent's prompt was read first" in why_it_asks(turn(mia))


def test_a_change_that_is_repeated_without_a_read_does_not_claim_one(mia):
    (reader := turn(mia)).search()
    assert Answer.of(set_mode(reader.http, "person_asking")).details["reason"] == "write_after_read"
    with later(minutes=16):
        mia.machine.refresh()
        again = Answer.of(set_mode(turn(mia, session_id="2").http, "person_asking"))
    assert again.details["reason"] == "asked_before" and "read" not in again.message
