"""Keeps the chat channels connected, and routes each incoming message to an agent if its sender is let in."""

import importlib
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import NamedTuple

from ravi_cli.errors import CliError
from ravi_cli.runtime.channels import local
from ravi_cli.runtime.channels.base import Chat, Incoming, NotDelivered
from ravi_cli.runtime.daemon import admission
from ravi_cli.runtime.daemon.chat_sender import ChatSender
from ravi_cli.runtime.daemon.lanes import Lanes
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.daemon.turn_request import Result, Submit, from_chat
from ravi_cli.runtime.machine import agents, chats, contacts, instances, routes

log = logging.getLogger(__name__)

MESSAGES_A_MINUTE = 30
_RESTARTED = "I was restarted before I could answer. Please check what was done, and ask again."


class _MinuteCounter:
    """Counts events by kind and contact, and starts from zero each minute."""

    def __init__(self) -> None:
        self._lock, self._minute, self._counts = threading.Lock(), 0, Counter[tuple[str, str]]()

    def count(self, what: str, contact_id: str) -> int:
        """Count one more event, and return how many of this kind the contact has had in this minute."""
        with self._lock:
            if (minute := int(time.monotonic() // 60)) != self._minute:
                self._minute, self._counts = minute, Counter()
            self._counts[what, contact_id] += 1
            return self._counts[what, contact_id]


@dataclass
class _BrokenChannel:
    """Stands in for a channel that could not be started, so that the reason shows in status and on sending."""

    trouble: str | None

    def send(self, chat: Chat, text: str) -> None:
        raise NotDelivered(self.trouble)

    def close(self) -> None:
        pass


class ChatRouter:
    """Connects each instance (an account at a chat service), and turns its messages into turns."""

    def __init__(self, sender: ChatSender, login: Callable[[], Login], submit: Submit) -> None:
        self.sender, self.login, self._submit = sender, login, submit
        self._counter, self._lanes = _MinuteCounter(), Lanes(8)
        self._connected: dict[str, instances.Instance] = {}

    def start(self) -> None:
        """Connect the instances, and tell each chat that an earlier daemon left unanswered to ask again."""
        unanswered = chats.take_unanswered()
        self.refresh()
        for chat in unanswered:
            self._send_later(chat, lambda: _RESTARTED)

    def refresh(self) -> None:
        """Connect, reconnect or disconnect instances to match those that are stored now."""
        wanted = {instance.name: instance for instance in instances.every()}
        for name in [name for name, instance in self._connected.items() if wanted.get(name) != instance]:
            self._disconnect(name)
        for name in wanted.keys() - self._connected.keys():
            instance = self._connected[name] = wanted[name]
            try:
                # Imported here, so that a daemon loads only the libraries of the channels that it has.
                channel = importlib.import_module(f"ravi_cli.runtime.channels.{instance.channel}")
                self.sender.channels[name] = channel.connect(instance, _Inbox(self, name))
            except Exception as error:
                self.sender.channels[name] = broken = _BrokenChannel(f"It could not be started: {error}")
                log.error("%s: %s", name, broken.trouble)

    def _disconnect(self, name: str) -> None:
        del self._connected[name]
        self.sender.channels.pop(name).close()

    def close(self) -> None:
        self._lanes.wait_until_empty(5)
        for name in list(self._connected):
            self._disconnect(name)

    def troubles(self) -> dict[str, str | None]:
        """Return what is wrong with each instance, by name. None means that it works."""
        return {
            name: channel.trouble
            for name, channel in list(self.sender.channels.items())
            if name != local.NAME
        }

    def _send_later(self, chat: Chat, text: Callable[[], str]) -> None:
        """Send a message of the daemon's own in the background, calling `text` there for its words.

        These have a pool of their own, because a service can make a post wait for minutes.
        """
        self._lanes.submit(
            chat, lambda: self.sender.send(self.login(), chat, text()), pool="saying", refusable=False
        )

    def receive(self, message: Incoming) -> None:
        """Accept a message from a channel and queue it for routing. This returns quickly.

        It drops a message that was delivered before, or whose sender is blocked or over the rate limit.
        """
        if not chats.record_if_new(message):
            return
        message = chats.remember(replace(message, text=message.text.encode(errors="replace").decode()))
        author = message.author
        if (count := self._counter.count("messages", author.id)) == MESSAGES_A_MINUTE + 1:
            log.warning("%s wrote over %d messages in a minute. The rest are dropped.", author.id, count - 1)
        if count > MESSAGES_A_MINUTE or contacts.verdict(author) is False:
            chats.mark_answered(message)
        else:
            self._lanes.submit(
                (message.chat.address, author.id), lambda: self._route(message), refusable=False
            )

    def _route(self, message: Incoming) -> None:
        """Start a message's turn, and mark the message answered when the turn ends, or at once if there is none."""
        if turn := self._begin_turn(self.login(), message):
            turn.add_done_callback(lambda _: chats.mark_answered(message))
        else:
            chats.mark_answered(message)

    def _begin_turn(self, login: Login, message: Incoming) -> Future[Result] | None:
        """Queue a turn for a message, or return None if it has no route, is refused or is from a stranger.

        A stranger in a private chat is offered a link to their Ravi account instead.
        """
        chat, author = message.chat, message.author
        if not (route := next(iter(routes.matching(chat)), None)):
            log.warning("No route leads from %s to an agent. See `ravi routes add --help`.", chat.address)
        elif admission.is_let_in(login, author):
            try:
                return self._submit(login, from_chat(agents.get(route.agent), message))
            except CliError as refusal:
                why = refusal.message
                self._send_later(chat, lambda: why)
        else:
            if self._counter.count("refusals", author.id) == 1:
                log.info("%s is not let in. `ravi contacts allow %s` would do that.", author.id, author.id)
            # Each offer cancels the one before it, so make at most one a minute.
            if chat.contact and self._counter.count("offers", author.id) == 1:
                self._send_later(chat, lambda: admission.link_offer(login, message))
        return None


class _Inbox(NamedTuple):
    """The `channels.base.Inbox` that one instance's channel is given."""

    router: ChatRouter
    instance: str

    def receive(self, message: Incoming) -> None:
        self.router.receive(message)

    def undelivered(self, chat: Chat, text: str, reason: NotDelivered) -> None:
        self.router.sender.failed(self.router.login(), chat, text, reason)

    def last_heard(self, chat_id: str) -> float | None:
        return chats.last_heard(f"{self.instance}:dm:{chat_id}")

    def note_invitation(self, chat: Chat, every: float) -> bool:
        return chats.note_invitation(chat.address, every)
