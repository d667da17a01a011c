"""Agents never move by themselves to an account with wider rules, and are told which account answered."""

import re
from dataclasses import dataclass

import pytest

from connectors.models import Connection
from tests.assistants import Assistant
from tests.chats import ChatTurn, consent, link, set_mode
from tests.people import ALWAYS, text_of
from tests.tabs import Tab

HOME, CLUB = "mia@home.example", "mia@club.example"
RECONNECT = "CONNECTOR_REAUTH_REQUIRED"


@dataclass
class Account:
    id: str
    mailbox: object
    # The page that followed Google's.
    said: str

    @property
    def page(self):
        return f"/connectors/{self.id}"


def add_account(person, address=HOME, **options):
    mailbox = person.console.google.add_account(address)
    said = text_of(person.connect(address, **options))
    [found] = [one["id"] for one in person.connections() if one["externalAccountLogin"] == address]
    return Account(found, mailbox, said)


def make_default(person, page):
    assert "is now your default" in person.browser.submit(f"{page}/default").text


def expire(person, mailbox):
    mailbox.revoke_grant()
    assert person.agent().call("gmail.label.list", connector=mailbox.email).code == RECONNECT


def revoke(person, connection_id):
    return person.machine.post(f"/cli/connect/revoke/{connection_id}").json()


def given(person, *connection_ids):
    return Assistant(person, "chat").allowed(connections=connection_ids)


@pytest.fixture
def home(mia):
    """Mia's second account. Her first stays the default."""
    account = add_account(mia)
    make_default(mia, mia.settings_page)
    return account


def test_an_expired_default_gives_way_only_to_an_account_that_is_no_wider(mia, home, google):
    agents = [mia.agent(), ChatTurn(mia, "operator", "none"), given(mia, mia.connection_id, home.id)]
    mia.set_recipients("acme.example")
    assert [agent.search().account for agent in agents] == [mia.email] * 3
    expire(mia, mia.mailbox)

    google.requests.clear()
    for agent in agents:
        for refused in (agent.search(), agent.send()):
            assert (refused.code, refused.details["reason"]) == (RECONNECT, "fallback_is_wider")
            assert mia.email in refused.message and mia.connection_id in refused.details["reconnectLink"]
    assert not google.requests
    assert f"Agents will not move to {HOME}" in mia.browser.read("/connectors")
    assert [agent.call("gmail.label.list", connector=HOME).account for agent in agents] == [HOME] * 3

    mia.set_recipients("kai@acme.example", page=home.page)
    assert [agent.search().account for agent in agents] == [HOME] * 3
    assert f"{mia.email} needs reconnecting, so agents use {HOME}" in mia.browser.read("/connectors")
    mia.connect(reconnect=mia.connection_id)
    assert [agent.search().account for agent in agents] == [mia.email] * 3


NARROWER = {
    "a blocked tool": lambda mia, home: mia.set_tools({"gcal.event.list": "blocked"}),
    "a tool that asks": lambda mia, home: mia.set_tools(ALWAYS, page=home.page),
    "read only": lambda mia, home: mia.connect(reconnect=mia.connection_id, access_mode="read_only"),
    "labels": lambda mia, home: mia.set_labels(only=["INBOX"]),
    "sign-in mail": lambda mia, home: Connection.objects.filter(pk=home.id).update(allows_sign_in_mail=True),
}


@pytest.mark.parametrize("difference", NARROWER)
def test_every_kind_of_rule_holds_agents_back(mia, home, difference):
    NARROWER[difference](mia, home)
    expire(mia, mia.mailbox)
    assert mia.agent().search().code == RECONNECT


def test_wider_is_judged_for_each_agent_after_the_organizations_limits(mia, home):
    limited, free = mia.agent("limited"), mia.agent("free")
    mia.set_recipients("acme.example", page=limited.settings_page)
    expire(mia, mia.mailbox)
    assert (limited.search().code, free.search().account) == (RECONNECT, HOME)
    assert re.search(
        f"Agent limited .* will ask you to reconnect {mia.email}", mia.browser.read("/connectors")
    )
    mia.set_limits(writing=False)
    assert limited.search().account == HOME


def test_without_a_default_the_newest_is_held_to_the_same(mia):
    home = add_account(mia)
    assert f"Agents use {HOME}, your newest account" in home.said and "Make default" in home.said
    mia.set_recipients("acme.example", page=home.page)
    expire(mia, home.mailbox)
    assert mia.agent().search().details["account"] == HOME


@pytest.mark.parametrize("whose_rule", ["the account's", "one agent's"])
def test_a_new_account_with_wider_rules_does_not_take_over(mia, whose_rule):
    agent = mia.agent()
    assert agent.search().account is None
    mia.set_recipients("acme.example", page=agent.settings_page if whose_rule == "one agent's" else None)
    home = add_account(mia)
    assert f"Agents use {mia.email}, your default account" in home.said
    assert agent.search().account == mia.email
    assert [one["id"] for one in mia.connections() if one["isDefault"]] == [mia.connection_id]
    make_default(mia, home.page)
    assert agent.search().account == HOME


def test_a_token_that_disconnects_the_default_moves_no_agent_to_wider_rules(mia, home):
    agents = [mia.agent(), given(mia, mia.connection_id, home.id)]
    mia.set_recipients("acme.example")
    in_use = revoke(mia, mia.connection_id)["inUse"]
    assert in_use["account"] is None and f"Agents will not move to {HOME}" in in_use["message"]
    assert [one["id"] for one in mia.connections()] == [home.id]
    for agent in agents:
        refused = agent.search()
        assert refused.code == RECONNECT and f"{mia.email} was disconnected" in refused.message
    assert f'action="{home.page}/default"' in mia.browser.get(refused.details["reconnectLink"]).text

    mia.connect()
    assert [agent.search().account for agent in agents] == [mia.email] * 2
    revoke(mia, mia.connection_id)
    make_default(mia, home.page)
    assert all(agent.search().ok for agent in agents)


def test_a_disconnected_account_holds_nobody_back_without_cause(mia, home):
    assert revoke(mia, mia.connection_id)["inUse"]["account"] == HOME
    mia.set_tools(ALWAYS, page=home.page)
    assert mia.agent().send().ok

    mia.set_recipients("acme.example", page=home.page)
    club = add_account(mia, CLUB)
    revoke(mia, home.id)
    assert revoke(mia, club.id) == {"revoked": True}
    assert mia.agent().search().code == "CONNECTOR_CONNECTION_REQUIRED"
    mia.connect()
    assert mia.agent().search().ok


def test_disconnecting_the_default_in_the_console_offers_the_choice(mia, home):
    club = add_account(mia, CLUB)
    mia.set_recipients("acme.example")
    mia.set_recipients("acme.example", page=home.page)
    assert 'name="default"' not in mia.browser.get(f"{home.page}/disconnect").text
    page = mia.browser.get(f"{mia.settings_page}/disconnect")
    assert f'value="{home.id}" checked' in page.text
    assert f"{CLUB} Its rules are wider" in text_of(page) and f"{HOME} Its rules" not in text_of(page)
    assert f"Agents use {HOME}" in text_of(mia.browser.submit(page.url, {"default": home.id}))
    assert mia.agent().search().account == HOME
    assert mia.browser.submit(page.url, {"default": club.id}).status_code == 404


def test_the_disconnect_page_does_not_choose_wider_rules_for_the_person(mia, home):
    mia.set_recipients("acme.example")
    Tab(mia.browser, f"{mia.settings_page}/disconnect", having="default").save()
    assert mia.agent().search().code == RECONNECT
    make_default(mia, home.page)
    assert mia.agent().search().ok


def test_an_account_disconnected_in_the_console_comes_back_withholding_sign_in_mail(mia):
    mia.mailbox.add_message(subject="Your verification code", body="Your sign-in code is 482913.")
    Connection.objects.update(allows_sign_in_mail=True)
    assert mia.agent().subjects() == ["Your verification code"]
    mia.browser.submit(f"{mia.settings_page}/disconnect")
    mia.connect()
    assert mia.agent().subjects() == []


def test_an_old_disconnect_page_that_offered_no_choice_widens_nothing(mia, home):
    mia.set_recipients("acme.example")
    assert "you have not chosen" in mia.browser.submit(f"{mia.settings_page}/disconnect").text
    assert mia.agent().search().code == RECONNECT


def test_an_assistant_chooses_among_its_own_accounts_and_hears_of_no_other(mia, home):
    club = add_account(mia, CLUB)
    one, two = Assistant(mia, "one").allowed(connections=[home.id]), given(mia, home.id, club.id)
    assert one.search().account == HOME and CLUB not in one.text and mia.email not in one.text
    assert two.search().account == CLUB
    mia.set_recipients("acme.example", page=club.page)
    revoke(mia, club.id)
    assert mia.agent().search().account == mia.email
    assert two.search().code == RECONNECT
    told = two.text + two.rpc("server/discover").text + two.rpc("tools/list").text
    assert f"The default account, {CLUB}, has to be reconnected" in told and mia.email not in told
    assert f'"enum":["{HOME}"]' in told

    mia.connect(CLUB)
    revoke(mia, home.id)
    mia.connect(HOME)
    assert two.search().account == CLUB
    expire(mia, home.mailbox)
    assert one.search().code == RECONNECT and CLUB not in one.text and mia.email not in one.text


def test_the_tool_list_and_explain_follow_the_same_choice(mia, home):
    def explained():
        return mia.machine.get("/api/explain", params={"tool": "gmail.message.list"}).json()

    assistant = given(mia, mia.connection_id, home.id)
    expire(mia, mia.mailbox)
    assert f"Accounts: {HOME}, {mia.email}." in assistant.rpc("server/discover").text
    assert (explained()["outcome"], explained()["notes"]) == ("allowed", [f"The account is {HOME}."])
    mia.set_recipients("acme.example")
    assert f"The default account, {mia.email}, has to be" in assistant.rpc("server/discover").text
    assert (explained()["outcome"], explained()["decidedBy"]) == ("refused", "Your default account")


def test_the_upstream_client_is_held_back_too(mia, home):
    """It picks the newest active account on its machine, and calls that one by its id."""
    agent = mia.agent(via="upstream")
    expire(mia, mia.mailbox)
    assert agent.call("gmail.label.list", connector=home.id).account == HOME
    mia.set_recipients("acme.example")
    assert agent.call("gmail.label.list", connector=home.id).code == RECONNECT
    at_terminal = mia.machine.post(f"/cli/exec/{home.id}", json={"capability": "gmail.label.list"})
    assert at_terminal.json()["account"] == HOME


def test_a_consent_stays_with_its_account(console, mia):
    bo = console.member("bo@acme.example").connected()
    link(mia, "ct_bo", bo)
    set_mode(mia.machine, "person-asking")
    turn = ChatTurn(mia, contact="ct_bo")
    consent(bo, turn.search())
    add_account(bo, "bo@home.example")
    assert turn.search().account == bo.email
    expire(bo, bo.mailbox)
    assert turn.search().code == RECONNECT
    revoke(bo, bo.connection_id)
    assert turn.search().code == "CONNECTOR_CONSENT_REQUIRED"
