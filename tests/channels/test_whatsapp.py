"""The WhatsApp channel, with pywa's real client against a local Graph API."""

import logging
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, suppress

import pytest

from ravi_cli.runtime.channels.base import Chat, NotDelivered, WindowClosed
from ravi_cli.runtime.channels.whatsapp import channel, connect, outbox, webhook
from ravi_cli.runtime.channels.whatsapp.events import private_chat
from ravi_cli.runtime.machine.instances import Instance
from tests.channels.whatsapp_server import LOSE_REPLY, RE_ENGAGEMENT, UNDELIVERABLE, WhatsAppServer
from tests.daemon.machines import Box
from tests.journeys.terminal import eventually

SECRET = "Aubergine merger"
VERIFY_TOKEN = "planted-verify-token"


class Recorder:
    def __init__(self):
        self.received, self.failed, self.heard, self.invited = [], [], {}, []

    def receive(self, message):
        self.received.append(message)
        self.heard[message.chat.id] = time.time()

    def undelivered(self, chat, text, reason):
        self.failed.append((chat.id, text, type(reason)))

    def last_heard(self, chat_id):
        return self.heard.get(chat_id)

    def note_invitation(self, chat, every):
        self.invited.append(chat.id)
        return self.invited.count(chat.id) == 1

    @property
    def texts(self):
        return [message.text for message in self.received]


def chat_of(person):
    return private_chat("phone", person.user_id)


@pytest.fixture
def meta(monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setattr(outbox, "PAUSES", (0.01, 0.01))
    monkeypatch.setattr(channel, "FIRST_RETRY", 0.01)
    monkeypatch.setattr(webhook, "POLL_SECONDS", 0.01)
    with WhatsAppServer() as server:
        monkeypatch.setenv("RAVI_WHATSAPP_URL", server.env["RAVI_WHATSAPP_URL"])
        yield server
    logged = " ".join(record.getMessage() for record in caplog.get_records("call"))
    assert not [word for word in (SECRET, VERIFY_TOKEN, server.token, server.app_secret) if word in logged]


@pytest.fixture
def inbox():
    return Recorder()


@pytest.fixture
def ben(meta):
    return meta.person("Ben")


@pytest.fixture
def start(meta, inbox):
    def started(template="answer_waiting:en_US"):
        config = {
            "account": meta.phone_id,
            "port": meta.port,
            "verifyToken": VERIFY_TOKEN,
            "template": template,
        }
        instance = Instance("phone", "whatsapp", config, {"token": meta.token, "app_secret": meta.app_secret})
        return stack.enter_context(closing(connect(instance, inbox)))

    with ExitStack() as stack:
        yield started


def ready(number):
    eventually(lambda: number.trouble is None)
    return number


@pytest.fixture
def number(start):
    return ready(start())


def test_only_the_verify_token_passes_the_challenge(meta, number):
    ask = "/hook?hub.mode=subscribe&hub.challenge=42&hub.verify_token="
    assert meta.request("GET", ask + VERIFY_TOKEN) == (200, "42")
    assert meta.request("GET", ask + "%C3%A9") == meta.request("GET", "/") == (403, "")


def test_only_a_signed_webhook_is_taken(meta, number, inbox, ben):
    assert meta.say_unsigned(ben, SECRET) == 403
    for headers in ({}, {"X-Hub-Signature-256": "sha256=é"}):
        assert meta.request("POST", "/", b"{}", headers)[0] == 403
    assert meta.request("POST", "/", None, {"Content-Length": str(webhook.MAX_BODY + 1)})[0] == 413
    assert meta.request("POST", "/", None, {"Content-Length": "-1"})[0] == 411
    meta.redeliver(meta.say(ben, SECRET))
    first, again = inbox.received
    assert first == again and first.id.startswith("wamid.")
    assert (first.author.id, first.author.phone, first.author.name) == (ben.contact_id, ben.phone, "Ben")
    assert first.chat == Chat("phone", "whatsapp", first.author.user_id, first.author)


def test_a_client_that_drips_is_dropped(meta, number, monkeypatch):
    monkeypatch.setattr(webhook, "REQUEST_SECONDS", 0.1)
    with socket.create_connection(("127.0.0.1", meta.port)) as slow, pytest.raises(ConnectionError):
        for _ in range(500):
            slow.sendall(b"P")
            time.sleep(0.01)


def test_each_message_of_a_batch_keeps_its_own_author(meta, number, inbox, ben):
    ana, zoe = meta.person("Ana", hides_number=True), meta.person("Zoe")
    by_number = meta.message(zoe, "3")
    del by_number["from_user_id"]
    nameless = {"id": "wamid.x", "type": "text", "text": {"body": "whose?"}}
    event = meta.event(
        meta.change([ben, ana, zoe], [meta.message(ana, "1"), nameless, meta.message(ben, "2"), by_number]),
        meta.change([ben], [meta.message(ben, "another number's")], phone_id="7"),
    )
    event["entry"] += meta.event(meta.change([ben], [meta.message(ben, "4")]))["entry"]
    meta.redeliver(event)
    expected = [(text, p.contact_id, p.phone) for text, p in zip("1234", (ana, ben, zoe, ben), strict=True)]
    assert [(m.text, m.author.id, m.author.phone) for m in inbox.received] == expected


def test_groups_reactions_and_nonsense_are_ignored(meta, number, inbox, ben):
    for body in (
        b"",
        b"\xff",
        b"[" * 100_000,
        b"[1]",
        b'{"entry": [{"changes": [{"field": "messages"}, 3]}]}',
    ):
        assert meta.post(body) == 200
    odd = [
        meta.message(ben, "in a group", group_id="Y2FwaV9ncm91cA"),
        meta.message(ben, type="reaction", reaction={"emoji": "👍"}),
        meta.message(ben, type="system", system={"body": "Ben changed their number"}),
        meta.message(ben, type="text", text={"body": 7}),
        meta.message(ben, type=[]),
        meta.message(ben, "odd id", from_user_id="a:b"),
        None,
    ]
    statuses = [{"status": "failed", "errors": [{"code": "x"}]}, {"status": "read"}]
    meta.redeliver(
        meta.event(meta.change([ben], [*odd, meta.message(ben, "half \ud83d")], statuses=statuses))
    )
    assert (inbox.texts, inbox.failed) == (["half ?"], [])


def test_the_agent_hears_of_what_it_cannot_open(meta, number, inbox, ben):
    messages = [
        meta.message(ben, type="audio", audio={"id": "1"}),
        meta.message(ben, type="image", image={"id": "2", "caption": "Look"}),
        meta.message(ben, type="button", button={"text": "Show me", "payload": "x"}),
    ]
    meta.redeliver(meta.event(meta.change([ben], messages)))
    voice, picture, button = inbox.texts
    assert "voice note" in voice and picture.startswith("Look\n\n[Sent a picture") and button == "Show me"


def test_a_message_that_was_not_stored_is_not_acknowledged(meta, number, inbox, ben):
    def fail(message):
        raise OSError(message.text)

    inbox.receive = fail
    assert meta.post(meta.event(meta.change([ben], [meta.message(ben, SECRET)]))) == 500


def test_long_answers_are_split_and_do_not_mingle(meta, number, ben):
    senders = [threading.Thread(target=number.send, args=[chat_of(ben), c * 5000]) for c in "😀🙂"]
    for sender in senders:
        sender.start()
    for sender in senders:
        sender.join()
    assert "".join(meta.sent_to(ben)) in ("😀" * 5000 + "🙂" * 5000, "🙂" * 5000 + "😀" * 5000)


def test_rate_limits_are_waited_out_but_not_for_ever(meta, number, ben):
    meta.failures = [130429, 131056]
    number.send(chat_of(ben), SECRET)
    meta.failures = [131056] * 3
    with pytest.raises(NotDelivered, match="131056"):
        number.send(chat_of(ben), "never")
    assert meta.sent_to(ben) == [SECRET]


def test_a_post_whose_reply_was_lost_is_not_repeated(meta, number, ben):
    meta.failures = [None, LOSE_REPLY]
    with pytest.raises(NotDelivered, match=r"may or may not.*1 of 3 parts"):
        number.send(chat_of(ben), "x" * 9000)
    assert len(meta.posts) == 2


def test_a_refusal_does_not_quote_the_text(meta, number, ben):
    meta.refuse(ben)
    with pytest.raises(NotDelivered) as refusal:
        number.send(chat_of(ben), SECRET)
    assert str(refusal.value) == "WhatsApp cannot reach this person (error 131026)."
    assert len(meta.posts) == 1


@pytest.mark.parametrize("template", ["answer_waiting:pt_BR", None])
def test_after_a_day_of_silence_only_one_template_goes_out(meta, start, inbox, ben, template):
    number = start(template)
    inbox.heard[ben.user_id] = time.time() - outbox.DAY
    for _ in range(2):
        with pytest.raises(WindowClosed):
            number.send(chat_of(ben), SECRET)
    expected = [{"name": "answer_waiting", "language": {"code": "pt_BR"}}] if template else []
    assert [post["template"] for post in meta.posts] == expected


def test_whatsapp_may_refuse_at_once_for_the_window(meta, number, ben):
    meta.failures = [RE_ENGAGEMENT]
    with pytest.raises(WindowClosed):
        number.send(chat_of(ben), SECRET)
    assert len(meta.templates_to(ben)) == 1


@pytest.mark.parametrize("late", [False, True])
def test_a_bounced_answer_is_handed_back_whole_and_once(meta, number, inbox, ben, late):
    meta.late_bounces = [] if late else None
    meta.close_window(ben)
    number.send(chat_of(ben), text := SECRET * 600)
    for bounce in (meta.late_bounces or [])[::-1] * 2:
        meta.redeliver(bounce)
    assert inbox.failed == [(ben.user_id, text, WindowClosed)]
    eventually(lambda: meta.templates_to(ben))


def test_a_bounce_that_comes_after_they_wrote_is_sent_again(meta, number, inbox, ben):
    meta.late_bounces = []
    meta.close_window(ben)
    number.send(chat_of(ben), SECRET)
    meta.say(ben, "Hello?")
    meta.redeliver(meta.late_bounces[0])
    assert eventually(lambda: meta.sent_to(ben)) == [SECRET]
    assert not inbox.failed


def test_other_bounces_are_reported_even_after_a_restart(meta, start, number, inbox, ben):
    for text in (SECRET, "forgotten"):
        number.send(chat_of(ben), text)
    meta.redeliver(meta.bounce_of(ben, meta.posts[0], UNDELIVERABLE))
    number.close()
    ready(start())
    meta.redeliver(meta.bounce_of(ben, meta.posts[1], RE_ENGAGEMENT))
    assert inbox.failed == [(ben.user_id, SECRET, NotDelivered), (ben.user_id, "", NotDelivered)]


def test_trouble_is_named_and_passes(meta, start, ben):
    with socket.create_server(("127.0.0.1", meta.port)):
        number = start()
        eventually(lambda: f"port {meta.port}" in number.trouble)
    ready(number)
    token, meta.token = meta.token, "another"
    with pytest.raises(NotDelivered, match="access token"):
        number.send(chat_of(ben), SECRET)
    assert eventually(lambda: number.trouble) == "The access token is wrong or has expired (error 190)."
    meta.token = token
    ready(number)


def test_closing_ends_a_wait_and_frees_the_port(meta, number, ben, monkeypatch):
    def send():
        with suppress(NotDelivered):
            number.send(chat_of(ben), SECRET)

    monkeypatch.setattr(outbox, "PAUSES", (600,))
    meta.failures = [130429]
    (sender := threading.Thread(target=send, daemon=True)).start()
    eventually(lambda: meta.posts)
    number.close()
    sender.join(10)
    assert not sender.is_alive() and len(meta.posts) == 1
    socket.create_server(("127.0.0.1", meta.port)).close()


def test_adding_a_number(meta, tmp_path):
    with Box(tmp_path / "home") as box:
        box.agent()

        def add(*arguments, **env):
            return box("instances", "add", *arguments, "--agent", "desk", "--json", **meta.env | env)

        wrong = add(*meta.add_arguments, RAVI_WHATSAPP_APP_SECRET="wrong")
        assert wrong.code == 1 and "app secret is not" in wrong.json["error"]["message"]
        first = add(*meta.add_arguments, "--template", "answer_waiting")
        shown = first.json["instance"]
        assert (shown["title"], shown["template"]) == ("Acme (+1 555-078-3881)", "answer_waiting:en_US")
        assert f"http://127.0.0.1:{meta.port}/" in first.err and shown["verifyToken"] in first.err
        assert meta.token not in str(first) and meta.app_secret not in str(first)
        meta.token = "EAAnew"
        again = add("whatsapp", "phone", "--phone-id", meta.phone_id, RAVI_WHATSAPP_TOKEN=meta.token)
        assert again.json["instance"] == shown
        assert add("whatsapp", "second", "--phone-id", "7", "--port", str(meta.port)).refusal == (
            1,
            "CONFLICT",
        )


def test_help_does_not_import_pywa():
    check = "import sys, ravi_cli.commands.instances.whatsapp; sys.exit('pywa' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
