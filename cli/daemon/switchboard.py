"""Keeps each instance connected, and takes what arrives on it through the door to its agent."""

import importlib
import logging
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from cli.channels import local
from cli.channels.base import Chat, Incoming, NotDelivered
from cli.daemon.door import MESSAGES_A_MINUTE, Door
from cli.daemon.lanes import Lanes
from cli.daemon.login import Login
from cli.daemon.post import Post
from cli.daemon.request import Request, Result, from_chat
from cli.errors import CliError
from cli.machine import agents, chats, contacts, instances, received, routes

log = logging.getLogger(__name__)

_RESTARTED = "I was restarted before I could answer. Please check what was done, and ask again."


class Switchboard:
    def __init__(
        self,
        post: Post,
        login: Callable[[], Login],
        submit: Callable[[Login, Request], Future[Result]],
    ) -> None:
        self.post, self.login, self._submit = post, login, submit
        # Lanes of its own, so that a stranger is answered while every turn is busy, and holds none up.
        self._door, self._lanes = Door(post), Lanes(8)
        self._connected: dict[str, instances.Instance] = {}

    def start(self) -> None:
        owed = received.take_unanswered()
        self.refresh()
        for chat in owed:
            self._say(self.login(), chat, _RESTARTED)

    def refresh(self) -> None:
        wanted = {instance.name: instance for instance in instances.every()}
        for name in [name for name, instance in self._connected.items() if wanted.get(name) != instance]:
            self._disconnect(name)
        for name in wanted.keys() - self._connected.keys():
            instance = self._connected[name] = wanted[name]
            # Imported here, so that a daemon loads only the libraries of the channels that it has.
            channel = importlib.import_module(f"cli.channels.{instance.channel}")
            self.post.channels[name] = channel.connect(instance, _Inbox(self, name))

    def _disconnect(self, name: str) -> None:
        del self._connected[name]
        self.post.channels.pop(name).close()

    def close(self) -> None:
        self._lanes.wait_until_empty(5)
        for name in list(self._connected):
            self._disconnect(name)

    def troubles(self) -> dict[str, str | None]:
        return {
            name: channel.trouble for name, channel in list(self.post.channels.items()) if name != local.NAME
        }

    def _say(self, login: Login, chat: Chat, text: str) -> None:
        self._lanes.submit(("saying", chat), lambda: self.post.send(login, chat, text))

    def receive(self, message: Incoming) -> None:
        author = message.author
        if not received.is_new(message):
            return
        chats.remember(message)
        if (count := self._door.count("messages", author.id)) > MESSAGES_A_MINUTE:
            if count == MESSAGES_A_MINUTE + 1:
                log.warning(
                    "%s wrote over %d messages in a minute. The rest are dropped.", author.id, count - 1
                )
            return
        if contacts.verdict(author) is not False:
            try:
                self._lanes.submit((message.chat.address, author.id), lambda: self._let_in(message))
            except CliError as error:
                log.warning("A message from %s was dropped. %s", author.id, error.message)

    def _let_in(self, message: Incoming) -> None:
        login, chat = self.login(), message.chat
        route = next(iter(routes.matching(chat)), None)
        if not route:
            log.warning("No route leads from %s to an agent. See `ravi routes add --help`.", chat.address)
        elif self._door.admits(login, message):
            self.post.send_held(login, chat)
            try:
                turn = self._submit(login, from_chat(agents.get(route.agent), message))
            except CliError as refusal:
                self.post.send(login, chat, refusal.message)
                return
            received.set_unanswered(message, True)
            turn.add_done_callback(lambda _: received.set_unanswered(message, False))


class _Inbox(NamedTuple):
    switchboard: Switchboard
    instance: str

    def receive(self, message: Incoming) -> None:
        self.switchboard.receive(message)

    def undelivered(self, chat: Chat, text: str, reason: NotDelivered) -> None:
        self.switchboard.post.failed(self.switchboard.login(), chat, text, reason)

    def last_heard(self, chat_id: str) -> float | None:
        return chats.last_heard(f"{self.instance}:dm:{chat_id}")
