"""A read makes few queries, and nothing that saves one delays a change of permission."""

import re
import threading

import pytest
from django.db.backends.utils import CursorWrapper

from agents_directory.agents.models import Agent
from agents_directory.turns.models import ReadMark, ReadTrace
from connectors.models import AgentRules, Connection, Credential, Limits
from organizations.models import AuditEvent
from ravi_console.core.db import rows_with
from ravi_console.core.threads import side_by_side
from tests.assistants import Assistant
from tests.clock import later
from tests.factories import AgentRulesFactory
from tests.people import ALWAYS


@pytest.fixture
def statements(monkeypatch):
    """Every SQL statement of every thread from now on, as its verb and the model of its first table."""
    seen, execute = [], CursorWrapper.execute

    def noting(cursor, sql, params=None):
        if found := re.search(r'^(SELECT|INSERT|UPDATE|DELETE)(?:.*? (?:FROM|INTO))? "?\w+_(\w+)', sql):
            seen.append(" ".join(found.groups()))
        return execute(cursor, sql, params)

    monkeypatch.setattr(CursorWrapper, "execute", noting)
    return seen


@pytest.fixture
def message(mia):
    return mia.mailbox.add_message(sender="ana@x.example")


GATES = ["SELECT limits", "SELECT connection", "SELECT agentrules"]
WRITTEN = ["INSERT readmark", "INSERT readtrace", "INSERT auditevent"]


@pytest.mark.parametrize("via", ["rest", "upstream"])
def test_a_read_makes_eight_queries(mia, message, statements, via):
    agent = mia.agent(via=via)
    assert agent.read(message).ok
    statements.clear()
    assert agent.read(message).ok
    assert statements == ["SELECT login", "SELECT agent", *GATES, *WRITTEN]


def test_a_read_with_an_mcp_grant_also_reads_the_limits_on_assistants(mia, message, statements):
    assistant = Assistant.unrestricted(mia)
    assert assistant.read(message).ok
    statements.clear()
    assert assistant.read(message).ok
    assert statements == ["SELECT token", "SELECT grant", "SELECT limits", *GATES, *WRITTEN]


def test_the_quick_lookups_give_exactly_what_the_orm_gives(mia, message):
    assert mia.agent().read(message).ok
    mia.set_limits(writing=False)
    AgentRulesFactory(
        connection=Connection.objects.get(), agent=Agent.objects.get(), recipients=["é.example"]
    )

    def fields(row):
        return {name: (type(value), repr(value)) for name, value in vars(row).items() if name != "_state"}

    for model in (Agent, AgentRules, Connection, Credential, Limits):
        expected = model.objects.get()
        [found] = rows_with(model, **{model._meta.pk.column: expected.pk})
        assert fields(found) == fields(expected) and not found._state.adding


def test_the_stored_token_is_read_again_for_a_write_after_a_reconnect_and_after_ten_seconds(
    mia, message, statements
):
    agent = mia.agent()

    def reads_the_token(call):
        statements.clear()
        assert call().ok
        return "SELECT credential" in statements

    def read():
        return agent.read(message)

    mia.set_tools(ALWAYS)
    assert read().ok and not reads_the_token(read)
    assert reads_the_token(mia.agent().send)
    mia.connect(reconnect=mia.connection_id)
    assert reads_the_token(read) and not reads_the_token(read)
    with later(seconds=11):
        assert reads_the_token(read)


@pytest.mark.parametrize(
    "change",
    [
        lambda mia: mia.browser.submit("/pause"),
        lambda mia: mia.set_limits(google=False),
        lambda mia: mia.set_tools({"gmail.message.read": "blocked"}),
        lambda mia: mia.browser.submit(f"/connectors/{mia.connection_id}/disconnect"),
    ],
    ids=["pause", "limits", "tool setting", "disconnect"],
)
def test_a_change_stops_the_very_next_read(mia, agent, message, change):
    assert agent.read(message).ok
    change(mia)
    assert not agent.read(message).ok


def test_limits_that_change_while_an_mcp_client_waits_for_approval_hold(mia):
    assistant = Assistant.unrestricted(mia)
    asked = assistant.send()

    def forbid_and_approve():
        mia.set_limits(writing=False)
        mia.approve(asked)

    meanwhile = threading.Timer(0.3, forbid_and_approve)
    meanwhile.start()
    answer = assistant.wait(asked, seconds=30)
    meanwhile.join()
    assert answer.code == "CONNECTOR_TOOL_BLOCKED" and not mia.mailbox.sent


def test_each_of_many_reads_at_once_is_marked_and_audited_when_its_caller_sees_the_mail(mia, message):
    agents = [mia.agent() for _ in range(8)]

    def read_and_look(agent):
        assert agent.read(message).ok
        mine = {"scope__endswith": agent.context["turnKey"]}
        return ReadMark.objects.filter(**mine).count(), ReadTrace.objects.filter(**mine).count()

    assert side_by_side(read_and_look, agents) == [(1, 1)] * 8
    assert AuditEvent.objects.filter(tool="gmail.message.read").count() == 8
