"""Tool settings as the first release stored them, tool by tool, mean the same once stored by family."""

from importlib import import_module
from itertools import product
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection as database

from agents_directory.agents.models import Agent
from connectors.access.layers import Layers
from connectors.models import AgentRules, Connection, Limits
from connectors.tools.gmail_reads import LIST_LABELS
from connectors.tools.registry import TOOLS
from tests.assistants import Assistant
from tests.connectors.later_release import (
    NEW_READ,
    NEW_SEND,
    NEW_WRITING_FAMILY,
    outcome,
)
from tests.factories import AgentRulesFactory, ConnectionFactory, LimitsFactory, insert

ALLOW, ASK, BLOCK = LEVELS = "always_allow", "needs_approval", "blocked"
MAIL_READS = ["gmail.label.list", "gmail.message.list", "gmail.message.read", "gmail.thread.read"]
CALENDAR = ["gcal.event.list", "gcal.freebusy.query"]
SENDS, DRAFTS = ["gmail.message.send", "gmail.message.reply"], ["gmail.draft.create", "gmail.draft.reply"]
# What the first release did for a tool that was not stored.
OWN = dict.fromkeys(MAIL_READS + CALENDAR, ALLOW) | dict.fromkeys(SENDS + DRAFTS, ASK)
SHARED = OWN | dict.fromkeys([*MAIL_READS, "gcal.event.list"], BLOCK)
UNLIMITED = dict.fromkeys(OWN, ALLOW)


def migrate():
    migration = import_module("connectors.migrations.0003_tool_families")
    migration.store_by_family(apps, SimpleNamespace(connection=database))


def old_rows():
    """Every way to store, or not store, the tools of one family."""
    for tools in (MAIL_READS, CALENDAR, SENDS, DRAFTS):
        for settings in product([None, *LEVELS], repeat=len(tools)):
            yield {tool: setting for tool, setting in zip(tools, settings, strict=True) if setting}


def test_every_tool_keeps_its_setting_and_a_new_one_takes_the_strictest(mia, upgrade):
    mia.agent().search()
    agent, cases = Agent.objects.get(), []
    for old, shared in product(old_rows(), [False, True]):
        limits = LimitsFactory.build(ceilings=old)
        account = ConnectionFactory.build(membership=mia.membership, is_shared=shared, tools=old)
        rules = AgentRulesFactory.build(connection=account, agent=agent, tools=old)
        cases.append((old, limits.organization, limits, account, rules))
    for column in list(zip(*cases, strict=True))[1:]:
        insert(column)
    migrate()
    upgrade()
    limits, accounts = Limits.objects.in_bulk(), Connection.objects.in_bulk()
    agent_rules = {rules.connection_id: rules for rules in AgentRules.objects.all()}
    for old, organization, _, account, _ in cases:
        layers = Layers(limits[organization.pk], accounts[account.pk], agent_rules[account.pk])
        before = {
            "organization": UNLIMITED | old,
            "connection": (SHARED if account.is_shared else OWN) | old,
            "agent": UNLIMITED | old,
        }
        for layer, settings in before.items():
            assert {tool: getattr(layers.facts(TOOLS[tool]), layer) for tool in settings} == settings
            for new, family in ((NEW_READ, MAIL_READS), (NEW_SEND, SENDS)):
                strictest = max((settings[tool] for tool in family), key=LEVELS.index)
                assert getattr(layers.facts(new), layer) == strictest


@pytest.mark.parametrize("way_in", ["rest", "mcp"])
def test_old_blocks_hold_a_new_tool_back(mia, upgrade, way_in):
    agent = Assistant(mia).allowed() if way_in == "mcp" else mia.agent()
    read_only = dict.fromkeys(SENDS + DRAFTS, BLOCK)
    Connection.objects.update(tools={"gmail.message.read": BLOCK} | ({} if way_in == "mcp" else read_only))
    AgentRules.objects.update(tools=read_only)
    migrate()
    upgrade()
    assert {outcome(agent, tool) for tool in (NEW_READ, NEW_SEND, NEW_WRITING_FAMILY)} == {"blocked"}
    assert outcome(agent, LIST_LABELS) == "runs"
    assert "Read a message Set apart In effect: Blocked." in mia.browser.read(mia.settings_page)
