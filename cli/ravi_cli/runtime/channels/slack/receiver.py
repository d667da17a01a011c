"""Passes the messages from Slack's socket to the daemon's inbox."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ravi_cli.errors import Json
from ravi_cli.runtime.channels.base import Contact, Inbox, Incoming, NotDelivered
from ravi_cli.runtime.channels.slack import api
from ravi_cli.runtime.channels.slack.events import Message, message_in
from ravi_cli.runtime.channels.slack.people import People
from ravi_cli.runtime.channels.slack.poster import Poster
from ravi_cli.runtime.machine.instances import Instance

log = logging.getLogger(__name__)

LOOKUP_PAUSES = (0.2, 1.0)
LONGEST_PAUSE = 10
# Slack gives up on an event after this many redeliveries.
LAST_RETRY = 3
UNIDENTIFIED = (
    "Slack would not tell me who you are, so I did not read your message. Please send it again later."
)


class Receiver:
    """Handles each conversation's messages in order, in a thread of its own, so that none waits for another."""

    def __init__(
        self, instance: Instance, inbox: Inbox, people: People, poster: Poster, closed: threading.Event
    ) -> None:
        self._instance, self._inbox, self._people, self._poster = instance, inbox, people, poster
        self._closed = closed
        self._waiting: dict[str, deque[Callable[[], None]]] = {}
        self._lock = threading.Lock()
        self.trouble: str | None = None

    def take(self, envelope: Json, acknowledge: Callable[[], None]) -> None:
        """Queue the message in a Socket Mode envelope. An envelope with no message is acknowledged at once."""
        message = None
        with suppress(AttributeError, KeyError, TypeError):  # Not shaped like a message.
            if envelope["type"] == "events_api":
                message = message_in(envelope["payload"], self._instance.config)
        if message is None:
            acknowledge()
            return
        hand_over = partial(
            self._hand_over, message, acknowledge, last_chance=envelope.get("retry_attempt") == LAST_RETRY
        )
        with self._lock:
            if message.conversation not in self._waiting:
                threading.Thread(
                    target=self._drain, args=[message.conversation], name="slack-chat", daemon=True
                ).start()
            self._waiting.setdefault(message.conversation, deque()).append(hand_over)

    def _drain(self, conversation: str) -> None:
        """Handle a conversation's waiting messages until none is left."""
        while True:
            with self._lock:
                if self._closed.is_set() or not self._waiting[conversation]:
                    del self._waiting[conversation]
                    return
                hand_over = self._waiting[conversation].popleft()
            try:
                hand_over()
            except Exception as error:  # It stays unacknowledged, so Slack delivers it again.
                log.warning("%s could not take a message (%s).", self._instance.name, type(error).__name__)

    def _hand_over(self, message: Message, acknowledge: Callable[[], None], *, last_chance: bool) -> None:
        """Look up a message's author, give the message to the inbox, and then acknowledge it.

        If the look-up fails, it is left unacknowledged so that Slack delivers it again. On Slack's last
        attempt the author is told to send it again instead.
        """
        try:
            author = self._author(message.user_id)
        except api.Failure as failure:
            self.trouble = f"Slack did not say who wrote the last message ({failure.code})."
            log.warning("%s: %s", self._instance.name, self.trouble)
            if last_chance:
                acknowledge()
                with suppress(NotDelivered):
                    self._poster.send(message.user_id, "", UNIDENTIFIED)
            return
        self.trouble = None
        if self._closed.is_set():
            return
        if author:
            self._inbox.receive(
                Incoming(message.chat(self._instance.name, author), author, message.text, message.id)
            )
        acknowledge()

    def _author(self, user_id: str) -> Contact | None:
        """Look up a user, retrying briefly after a temporary failure."""
        for pause in LOOKUP_PAUSES:
            try:
                return self._people.find(user_id)
            except api.Failure as failure:
                give_up = not failure.temporary or failure.retry_after > LONGEST_PAUSE
                if give_up or self._closed.wait(failure.retry_after or pause):
                    raise
        return self._people.find(user_id)
