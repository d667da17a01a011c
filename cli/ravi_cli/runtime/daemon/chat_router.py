"""Keeps each instance connected, and takes what arrives on it to its agent, if the sender is let in."""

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


class _Tally:
    def __init__(self) -> None:
        self._lock, self._minute, self._counts = threading.Lock(), 0, Counter[tuple[str, str]]()

    def count(self, what: str, contact_id: str) -> int:
        """How often in this minute, with this time."""
        with self._lock:
            if (minute := int(time.monotonic() // 60)) != self._minute:
                self._minute, self._counts = minute, Counter()
            self._counts[what, contact_id] += 1
            return self._counts[what, contact_id]


@dataclass
class _Broken:
    trouble: str | None

    def send(self, chat: Chat, text: str) -> None:
        raise NotDelivered(self.trouble)

    def close(self) -> None:
        pass


class ChatRouter:
    def __init__(self, sender: ChatSender, login: Callable[[], Login], submit: Submit) -> None:
        self.sender, self.login, self._submit = sender, login, submit
        self._tally, self._lanes = _Tally(), Lanes(8)
        self._connected: dict[str, instances.Instance] = {}

    def start(self) -> None:
        owed = chats.take_unanswered()
        self.refresh()
        for chat in owed:
            self._say(chat, lambda: _RESTARTED)

    def refresh(self) -> None:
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
                self.sender.channels[name] = broken = _Broken(f"It could not be started: {error}")
                log.error("%s: %s", name, broken.trouble)

    def _disconnect(self, name: str) -> None:
        del self._connected[name]
        self.sender.channels.pop(name).close()

    def close(self) -> None:
        self._lanes.wait_until_empty(5)
        for name in list(self._connected):
            self._disconnect(name)

    def troubles(self) -> dict[str, str | None]:
        return {
            name: channel.trouble
            for name, channel in list(self.sender.channels.items())
            if name != local.NAME
        }

    def _say(self, chat: Chat, text: Callable[[], str]) -> None:
        """In a pool of its own: a service may make a sender wait for minutes."""
        self._lanes.submit(
            chat, lambda: self.sender.send(self.login(), chat, text()), pool="saying", refusable=False
        )

    def receive(self, message: Incoming) -> None:
        if not chats.record_if_new(message):
            return
        message = chats.remember(replace(message, text=message.text.encode(errors="replace").decode()))
        author = message.author
        if (count := self._tally.count("messages", author.id)) == MESSAGES_A_MINUTE + 1:
            log.warning("%s wrote over %d messages in a minute. The rest are dropped.", author.id, count - 1)
        if count > MESSAGES_A_MINUTE or contacts.verdict(author) is False:
            chats.mark_answered(message)
        else:
            self._lanes.submit(
                (message.chat.address, author.id), lambda: self._pass_on(message), refusable=False
            )

    def _pass_on(self, message: Incoming) -> None:
        if turn := self._begin_turn(self.login(), message):
            turn.add_done_callback(lambda _: chats.mark_answered(message))
        else:
            chats.mark_answered(message)

    def _begin_turn(self, login: Login, message: Incoming) -> Future[Result] | None:
        chat, author = message.chat, message.author
        if not (route := next(iter(routes.matching(chat)), None)):
            log.warning("No route leads from %s to an agent. See `ravi routes add --help`.", chat.address)
        elif admission.is_let_in(login, author):
            try:
                return self._submit(login, from_chat(agents.get(route.agent), message))
            except CliError as refusal:
                why = refusal.message
                self._say(chat, lambda: why)
        else:
            if self._tally.count("refusals", author.id) == 1:
                log.info("%s is not let in. `ravi contacts allow %s` would do that.", author.id, author.id)
            # Each offer cancels the one before, so a few quick messages get one.
            if chat.contact and self._tally.count("offers", author.id) == 1:
                self._say(chat, lambda: admission.link_offer(login, message))
        return None


class _Inbox(NamedTuple):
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
