"""From an envelope to the daemon's inbox: each conversation in order, and none waiting for another."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ravi_cli.errors import Json
from ravi_cli.runtime.channels.base import Contact, Inbox, Incoming, NotDelivered
from ravi_cli.runtime.channels.slack import api
from ravi_cli.runtime.channels.slack.events import Said, said_in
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
    def __init__(
        self, instance: Instance, inbox: Inbox, people: People, poster: Poster, closed: threading.Event
    ) -> None:
        self._instance, self._inbox, self._people, self._poster = instance, inbox, people, poster
        self._closed = closed
        self._waiting: dict[str, deque[Callable[[], None]]] = {}
        self._lock = threading.Lock()
        self.trouble: str | None = None

    def take(self, envelope: Json, acknowledge: Callable[[], None]) -> None:
        said = None
        with suppress(AttributeError, KeyError, TypeError):  # Not shaped like a message.
            if envelope["type"] == "events_api":
                said = said_in(envelope["payload"], self._instance.config)
        if said is None:
            acknowledge()
            return
        job = partial(
            self._hand_over, said, acknowledge, last_chance=envelope.get("retry_attempt") == LAST_RETRY
        )
        with self._lock:
            if said.conversation not in self._waiting:
                threading.Thread(
                    target=self._work, args=[said.conversation], name="slack-chat", daemon=True
                ).start()
            self._waiting.setdefault(said.conversation, deque()).append(job)

    def _work(self, conversation: str) -> None:
        while True:
            with self._lock:
                if self._closed.is_set() or not self._waiting[conversation]:
                    del self._waiting[conversation]
                    return
                job = self._waiting[conversation].popleft()
            try:
                job()
            except Exception as error:  # It stays unacknowledged, so Slack delivers it again.
                log.warning("%s could not take a message (%s).", self._instance.name, type(error).__name__)

    def _hand_over(self, said: Said, acknowledge: Callable[[], None], *, last_chance: bool) -> None:
        try:
            author = self._author(said.user_id)
        except api.Failure as failure:
            self.trouble = f"Slack did not say who wrote the last message ({failure.code})."
            log.warning("%s: %s", self._instance.name, self.trouble)
            if last_chance:
                acknowledge()
                with suppress(NotDelivered):
                    self._poster.send(said.user_id, "", UNIDENTIFIED)
            return
        self.trouble = None
        if self._closed.is_set():
            return
        if author:
            self._inbox.receive(Incoming(said.chat(self._instance.name, author), author, said.text, said.id))
        acknowledge()

    def _author(self, user_id: str) -> Contact | None:
        for pause in LOOKUP_PAUSES:
            try:
                return self._people.find(user_id)
            except api.Failure as failure:
                hopeless = not failure.passing or failure.retry_after > LONGEST_PAUSE
                if hopeless or self._closed.wait(failure.retry_after or pause):
                    raise
        return self._people.find(user_id)
