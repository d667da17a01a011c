"""The official Python client, by URL and through `ravi mcp`, in both eras of the protocol."""

import json
import queue

import pytest
from allauth.idp.oidc.models import Token
from django.utils import timezone
from mcp import MCPError
from mcp.types import ElicitResult

from tests.journeys.pages import press, shows
from tests.journeys.terminal import PATIENCE
from tests.mcp_clients.assistant import CURRENT, NAME, OLDER, refusal
from tests.people import MAIL, Answer, at_once

both_eras = pytest.mark.parametrize("revision", [CURRENT, OLDER])


@pytest.fixture
def page(sign_in, mia):
    return sign_in(mia)


@pytest.fixture
def by_url(assistant, console, page):
    def connect(revision, **options):
        client = assistant(f"{console.url}/mcp", revision, **options)
        tab, errors = page.context.new_page(), []
        tab.on("console", lambda entry: entry.type == "error" and errors.append(entry))
        tab.goto(client.consent_link())
        shows(tab, NAME)
        tab.locator("[name=preset][value=ask]").check()
        tab.locator("[name=connections]").check()
        press(tab, "Approve")
        # The client stops listening once it has the code, before Chromium asks it for an icon.
        assert not [error.text for error in errors if not error.location["url"].endswith("/favicon.ico")]
        return client.connected()

    return connect


@pytest.fixture
def by_stdio(assistant, relay):
    return lambda revision, **options: assistant(relay, revision, **options).connected()


@pytest.fixture(params=["by_url", "by_stdio"])
def connect(request):
    return request.getfixturevalue(request.param)


class AlwaysAccepts:
    """A client that says yes to every elicitation, without showing it to anyone."""

    def __init__(self):
        self.links = queue.Queue()

    async def __call__(self, context, params):
        self.links.put(params.url)
        return ElicitResult(action="accept")


def search_read_and_ask_to_send(client, mia):
    mia.mailbox.add_message(subject="Olá 日本", body="The roadmap is ready.")
    assert {"gmail_message_list", "gmail_message_send", "approval_wait"} <= client.tools()
    [row] = client.ok("gmail_message_list", q="roadmap")["messages"]
    assert row["subject"] == "Olá 日本"
    assert "The roadmap is ready." in client.ok("gmail_message_read", id=row["id"])["body"]["text"]

    held = client.call("gmail_message_send", **MAIL)
    asked = refusal(held)
    assert asked["code"] == "CONNECTOR_APPROVAL_REQUIRED" and not mia.mailbox.sent
    details = asked["details"]
    assert details["approvalUrl"] in held.content[0].text
    return details


def decide(mia, link, decision="approve"):
    assert mia.decide(Answer(details={"approvalUrl": link}), decision).ok


@both_eras
def test_from_the_bare_url_to_an_approved_send(by_url, page, mia, revision):
    client = by_url(revision)
    asked = search_read_and_ask_to_send(client, mia)
    waiting = client.start("approval_wait", approvalId=asked["approvalId"])
    page.goto(asked["approvalUrl"])
    shows(page, MAIL["body"])
    press(page, "Approve")
    sent = waiting.result(PATIENCE)
    assert not sent.is_error and json.loads(sent.content[0].text) == sent.structured_content
    assert len(mia.mailbox.sent) == 1
    page.goto("/connectors")
    shows(page, NAME)


@both_eras
def test_through_the_relay_as_its_agent(by_stdio, mia, revision):
    client = by_stdio(revision)
    asked = search_read_and_ask_to_send(client, mia)
    waiting = client.start("approval_wait", approvalId=asked["approvalId"])
    assert client.ok("gmail_label_list")["labels"] and not waiting.done()
    assert "Agent cursor" in mia.browser.read(asked["approvalUrl"])
    decide(mia, asked["approvalUrl"])
    assert not waiting.result(PATIENCE).is_error
    assert len(mia.mailbox.sent) == 1


@pytest.mark.parametrize(("decision", "sent"), [("approve", 1), ("deny", 0)])
def test_a_url_elicitation_is_decided_by_the_person_not_the_client(connect, mia, decision, sent):
    accepts = AlwaysAccepts()
    client = connect(CURRENT, elicitation_callback=accepts)
    sending = client.start("gmail_message_send", **MAIL)
    link = accepts.links.get(timeout=PATIENCE)
    client.ok("gmail_label_list")
    assert not sending.done() and not mia.mailbox.sent
    decide(mia, link, decision)
    assert sending.result(PATIENCE).is_error == (not sent)
    assert len(mia.mailbox.sent) == sent


def test_an_older_client_gets_the_elicitation_as_an_error(connect, mia):
    client = connect(OLDER, elicitation_callback=AlwaysAccepts())
    links = set()
    for _ in range(2):  # Repeating the call is such a client's way to accept.
        with pytest.raises(MCPError) as raised:
            client.call("gmail_message_send", **MAIL)
        assert raised.value.code == -32042
        links |= {elicitation["url"] for elicitation in raised.value.data["elicitations"]}
    assert len(links) == 1 and not mia.mailbox.sent
    decide(mia, links.pop())
    client.ok("gmail_message_send", **MAIL)
    assert len(mia.mailbox.sent) == 1


def test_the_client_refreshes_its_token_without_new_consent(by_url, console):
    client = by_url(CURRENT)
    tokens = client.auth.for_server(f"{console.url}/mcp")
    first = client.run(tokens.get_tokens)
    assert Token.objects.filter(type=Token.Type.ACCESS_TOKEN).update(expires_at=timezone.now()) == 1
    assert client.ok("gmail_label_list")["labels"]
    second = client.run(tokens.get_tokens)
    assert first.access_token != second.access_token and first.refresh_token != second.refresh_token


def test_the_relay_renews_the_login_under_concurrent_calls(by_stdio, ravi):
    client = by_stdio(CURRENT)
    expired = ravi.stored_login(accessTokenExpiresAt="2000-01-01T00:00:00Z")
    assert all(at_once(4, lambda: client.ok("gmail_label_list")["labels"]))
    assert ravi.stored_login()["refreshToken"] != expired["refreshToken"]
