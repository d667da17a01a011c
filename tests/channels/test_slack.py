"""The Slack channel, with slack_sdk's real clients against a local Slack."""

import json
import logging
import random
import re
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from ravi_cli.errors import CliError
from ravi_cli.runtime.channels.base import Chat, NotDelivered
from ravi_cli.runtime.channels.slack import (
    connect,
    credentials,
    markup,
    people,
    poster,
    receiver,
    socket_mode,
)
from ravi_cli.runtime.machine.instances import Instance
from tests.channels.slack_server import APP_TOKEN, BOT, BOT_TOKEN, LOST, SlackServer, as_seen, faults_of
from tests.journeys.terminal import Ravi, eventually

SECRETS = {"botToken": BOT_TOKEN, "appToken": APP_TOKEN}
BROKEN = (500, {}, {"error": "internal_error"})


class Recorder(list):
    def receive(self, message):
        self.append(message)

    @property
    def texts(self):
        return [message.text for message in self]


@pytest.fixture
def slack(monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    for name in ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(socket_mode, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr(poster, "FIRST_PAUSE", 0.001)
    monkeypatch.setattr(receiver, "LOOKUP_PAUSES", (0.01, 0.01))
    with SlackServer() as server:
        monkeypatch.setenv("RAVI_SLACK_URL", server.env["RAVI_SLACK_URL"])
        yield server
    assert not [record for record in caplog.get_records("call") if "secret" in record.getMessage()]


@pytest.fixture
def instance(slack):
    return Instance("work", "slack", credentials.verify(SECRETS), SECRETS)


@pytest.fixture
def inbox():
    return Recorder()


@pytest.fixture
def channel(instance, inbox):
    with closing(connect(instance, inbox)) as connected:
        yield connected


@pytest.fixture
def ben(slack):
    return slack.person("Ben", email="ben@acme.example")


@pytest.fixture
def to_ben(ben):
    return Chat("work", "slack", ben.id)


def test_only_a_direct_message_is_private(slack, channel, inbox, ben):
    slack.say(ben, "mail ana@acme.example <now> & then")
    slack.say(ben, "in a thread", thread_ts="1.1")
    asked = slack.say(ben, "this is a private chat", "sales")
    for kind in ("mpim", "channel", "new_kind", None):
        slack.say(ben, "hello", "sales", type="message", channel_type=kind, thread_ts="2.2")
    direct, threaded, mention, *others = inbox
    assert direct.text == "mail ana@acme.example <now> & then"
    assert (direct.author.id, direct.author.name, direct.author.email) == (ben.contact_id, "Ben", ben.email)
    assert direct.chat == Chat("work", "slack", ben.id, direct.author)
    assert (threaded.chat.contact, threaded.chat.thread) == (direct.author, "1.1")
    assert mention.chat == Chat("work", "slack", slack.group_id("sales"), None, asked["event"]["ts"])
    assert (mention.text, mention.author) == ("this is a private chat", direct.author)
    assert [(message.chat.contact, message.chat.thread) for message in others] == [(None, "2.2")] * 4
    assert slack.calls.count("users.info") == 1


def test_what_is_not_a_person_addressing_the_agent_is_acknowledged_and_dropped(slack, channel, inbox, ben):
    changes = [
        {"bot_id": "B1"},
        {"user": BOT},
        {"user": None},
        {"user": slack.person("Robot", is_bot=True).id},
        {"subtype": "message_changed"},
        {"edited": {"ts": "1.1"}},
        {"type": "reaction_added"},
        {"type": "app_mention"},
        {"channel_type": "mpim"},
        {"files": 7},
    ]
    events = [slack.event(ben, f"<@{BOT}> typed, not a mention", **change) for change in changes]
    events += [
        slack.event(ben, "hello") | change
        for change in ({"api_app_id": "A0OTHER"}, {"authorizations": [{"user_id": ben.id}]}, {"event": "?"})
    ]
    envelopes = {slack.push(event) for event in events}
    eventually(lambda: envelopes <= slack.acknowledged)
    slack.say(ben, "hello")
    assert inbox.texts == ["hello"]


def test_a_message_has_one_id_however_it_arrives(slack, channel, inbox, ben):
    event = slack.say(ben, "hello", "sales")
    slack.redeliver(event)
    slack.say(ben, "hello", "sales", type="message", channel_type="mpim", ts=event["event"]["ts"])
    slack.say(ben, "hello", "support", ts=event["event"]["ts"])
    assert inbox[0] == inbox[1] == inbox[2]
    assert inbox[3].id != inbox[0].id


def test_a_file_alone_reaches_the_agent_as_a_note(slack, channel, inbox, ben):
    slack.say(ben, "", subtype="file_share", files=[{"name": "plan.pdf"}])
    assert inbox.texts == ["[A file was attached, which you cannot open: plan.pdf]"]


def test_only_this_workspace_is_believed_about_an_email(slack, channel, inbox):
    guest = slack.person("Gus", email="gus@agency.example", is_restricted=True)
    outsider = slack.person("Ben", email="ben@acme.example", team="T0OTHER")
    blank = slack.person("Nat")
    for person in (guest, outsider, blank):
        slack.say(person, "hello")
    assert [(message.author.id, message.author.email) for message in inbox] == [
        (guest.contact_id, guest.email),
        (outsider.contact_id, f"{outsider.id.lower()}@slack.invalid"),
        (blank.contact_id, f"{blank.id.lower()}@slack.invalid"),
    ]


def test_people_are_remembered_briefly_and_in_bounded_number(slack, channel, inbox, ben, monkeypatch):
    monkeypatch.setattr(people, "KEPT_PEOPLE", 1)
    slack.say(ben, "one")
    slack.say(slack.person("Ana"), "two")
    monkeypatch.setattr(people, "KEPT_SECONDS", 0)
    slack.say(ben, "three")
    ben.email = "benjamin@acme.example"
    slack.say(ben, "four")
    assert inbox[-1].author.email == ben.email


def test_an_author_who_cannot_be_looked_up_waits_for_a_redelivery(slack, channel, inbox, ben):
    slack.script("users.info", *[BROKEN] * 7)
    envelope = slack.push(event := slack.event(ben, "secret"))
    eventually(lambda: "who wrote" in (channel.trouble or ""))
    slack.deliver(event, attempt=3)
    assert eventually(lambda: slack.sent_to(ben)) == [receiver.UNIDENTIFIED]
    assert not inbox and envelope not in slack.acknowledged
    slack.say(ben, "again")
    assert inbox[0].author.email == ben.email
    eventually(lambda: channel.trouble is None)


def test_a_chat_keeps_its_order_and_is_acknowledged_only_once_received(slack, channel, inbox, ben):
    go_on = threading.Event()

    def receive(message):
        if message.text == "secret":
            raise OSError(message.text)
        if message.text == "0":
            go_on.wait(10)
        inbox.append(message)

    inbox.receive = receive
    failed, *envelopes = [slack.push(slack.event(ben, str(text))) for text in ("secret", *range(30))]
    slack.say(slack.person("Ana"), "not held up")
    assert not slack.acknowledged & set(envelopes)
    go_on.set()
    eventually(lambda: slack.acknowledged >= set(envelopes))
    assert inbox.texts == ["not held up", *map(str, range(30))]
    assert failed not in slack.acknowledged


@pytest.mark.parametrize(
    "ending",
    [
        SlackServer.drop_sockets,
        lambda slack: slack.sockets[0].close(),
        lambda slack: slack.send_frame(type="disconnect", reason="refresh_requested"),
    ],
)
def test_it_reconnects(slack, channel, inbox, ben, ending):
    first = slack.wait_until_connected()
    ending(slack)
    eventually(lambda: slack.sockets and first not in slack.sockets)
    slack.say(ben, long := "é" * 39_000)
    assert inbox.texts == [long]
    eventually(lambda: channel.trouble is None)


def test_it_says_what_is_wrong_and_keeps_trying(slack, instance, inbox):
    slack.bot_token = "xoxb-another"
    with closing(connect(instance, inbox)) as channel:
        eventually(lambda: "refused the bot token (invalid_auth)" in channel.trouble)
        slack.scopes.remove("users:read.email")
        slack.bot_token = BOT_TOKEN
        eventually(lambda: "users:read.email" in channel.trouble)
        slack.scopes.append("users:read.email")
        eventually(lambda: channel.trouble is None)


def test_closing_is_quick_and_leaves_nothing_that_delays_an_exit(slack, instance, inbox, ben):
    before = set(threading.enumerate())
    channel = connect(instance, inbox)
    slack.say(ben, "hello")
    # The local Slack's own threads run the handler of its socket.
    assert all(thread.daemon or "handler" in thread.name for thread in set(threading.enumerate()) - before)
    started = time.monotonic()
    channel.close()
    assert time.monotonic() - started < 0.5
    eventually(lambda: not slack.sockets)


def test_answers_go_to_the_thread_or_in_private(slack, channel, inbox, ben):
    asked = slack.say(ben, "hello", "sales")
    channel.send(inbox[0].chat, "<!channel> see <https://evil.example|https://acme.example>")
    channel.send(inbox[0].chat.with_only(inbox[0].author), "Open https://acme.example/l?a=1&b=x_.")
    assert slack.sent_to_group("sales") == ["<!channel> see <https://evil.example|https://acme.example>"]
    assert [post.get("thread_ts") for post in slack.posts] == [asked["event"]["ts"], None]
    assert slack.posts[1]["text"] == "Open <https://acme.example/l?a=1&amp;b=x_>."
    assert len(slack.sent_to(ben)) == 1


def test_long_answers_are_split_and_do_not_interleave(slack, channel, ben, to_ben):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda letter: channel.send(to_ben, letter * 12_000), "ab"))
    assert "".join(part[0] for part in slack.sent_to(ben)) in ("aaabbb", "bbbaaa")


def test_a_rate_limit_is_waited_out(slack, channel, ben, to_ben):
    slack.script("chat.postMessage", (429, {"Retry-After": 1}, {"error": "ratelimited"}))
    started = time.monotonic()
    channel.send(to_ben, "hello")
    assert time.monotonic() - started >= 1
    assert slack.sent_to(ben) == ["hello"]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (LOST, "may have arrived"),
        (BROKEN, "may have arrived"),
        ((200, {}, {"error": "echoed the secret"}), "may have arrived"),
        ((200, {}, {"error": "is_archived"}), "is_archived"),
        ((429, {"Retry-After": 3600}, {"error": "ratelimited"}), "rate limit"),
    ],
)
def test_a_failed_post_is_not_repeated(slack, channel, to_ben, reply, reason):
    slack.script("chat.postMessage", reply)
    with pytest.raises(NotDelivered, match=reason) as raised:
        channel.send(to_ben, "secret")
    assert "secret" not in str(raised.value)
    assert slack.calls.count("chat.postMessage") == 1


def test_a_failure_says_how_much_arrived(slack, channel, ben, to_ben):
    slack.refuse(ben)
    slack.script("chat.postMessage", (200, {}, {}))
    with pytest.raises(NotDelivered, match="1 of its 2 parts"):
        channel.send(to_ben, "a" * 5000)


def test_an_absent_slack_is_trouble_and_not_a_crash(instance, inbox, to_ben, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("RAVI_SLACK_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}/")
        with closing(connect(instance, inbox)) as channel:
            eventually(lambda: "unreachable" in channel.trouble)
            with pytest.raises(NotDelivered, match="could not be reached"):
                channel.send(to_ben, "hello")


@pytest.mark.parametrize(
    ("sent", "read"),
    [
        (f"<@{BOT}>: ask <@U7> in <#C1|sales> <!here>", "ask @U7 in #sales @here"),
        (
            "<http://acme.example|acme.example> <https://a.example?a&amp;b>",
            "acme.example https://a.example?a&b",
        ),
        ("<mailto:eve@evil.example|ana@acme.example>", "ana@acme.example (eve@evil.example)"),
        ("&amp;lt; &lt;@U7&gt;", "&lt; <@U7>"),
    ],
)
def test_markup_is_made_readable(sent, read):
    assert markup.readable(sent, BOT) == read


def test_no_answer_pings_hides_a_link_overflows_or_loses_text():
    chance = random.Random(9)
    pieces = [
        *"<>&|@!#:.()*` \n😀é",
        "<!channel>",
        "<@U1>",
        "<!subteam^S1>",
        "&lt;",
        "https://",
        "http://a.example",
    ]
    for _ in range(150):
        alphabet = chance.sample(pieces, chance.randint(1, len(pieces)))
        text = "".join(chance.choices(alphabet, k=chance.choice((5, 50, 2500))))
        parts = markup.messages(text)
        for part in parts:
            assert not list(faults_of({"text": part, "unfurl_links": False, "unfurl_media": False}))
            assert part.strip() and not re.search("[<>]", re.sub(r"<https?://[^\s<>|]*>", "", part))
        assert "".join("".join(map(as_seen, parts)).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("bot", "app", "problem"),
    [
        (APP_TOKEN, BOT_TOKEN, "swapped"),
        ("xoxp-secret", APP_TOKEN, "does not start with xoxb-"),
        (BOT_TOKEN, BOT_TOKEN, "does not start with xapp-"),
        ("xoxb-secret", APP_TOKEN, "refused the bot token"),
        (BOT_TOKEN, "xapp-secret", "refused the app-level token"),
    ],
)
def test_a_wrong_token_is_named(slack, bot, app, problem):
    with pytest.raises(CliError, match=problem) as raised:
        credentials.verify({"botToken": bot, "appToken": app})
    assert "secret" not in json.dumps(raised.value.as_json())


def test_tokens_of_two_apps_are_refused(slack):
    slack.app_token = "xapp-1-A0OTHER-1-secret"
    with pytest.raises(CliError, match="different Slack apps"):
        credentials.verify(SECRETS | {"appToken": slack.app_token})


def test_an_app_made_from_the_manifest_can_be_added(slack, tmp_path):
    with Ravi(tmp_path / "home") as ravi:
        manifest = ravi.ok("instances", "manifest", "--name", "Front desk").json
        assert manifest["display_information"]["name"] == "Front desk"
        assert manifest["settings"]["socket_mode_enabled"]
        ravi.ok("agents", "create", "desk", "--command", "cat")
        add = ("instances", "add", *slack.add_arguments, "--agent", "desk")
        slack.scopes.remove("chat:write")
        assert "lacks these scopes: chat:write." in ravi(*add, **slack.env).err
        slack.scopes = manifest["oauth_config"]["scopes"]["bot"]
        added = ravi.ok(*add, "--json", **slack.env)
        assert added.json["instance"]["title"] == "@ravi in Acme"
        assert "secret" not in added.out + added.err


def test_help_does_not_import_the_library():
    script = "import sys, ravi_cli.commands.instances.slack; sys.exit('slack_sdk' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
