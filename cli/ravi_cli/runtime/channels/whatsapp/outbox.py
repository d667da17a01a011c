"""Posting answers, and following them until WhatsApp can no longer bounce them."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakValueDictionary

from ravi_cli.runtime.channels.base import Chat, Inbox, NotDelivered, WindowClosed, split, utf16_units
from ravi_cli.runtime.channels.whatsapp.events import Bounce, private_chat
from ravi_cli.runtime.channels.whatsapp.graph import Failure, Graph
from ravi_cli.runtime.machine.instances import Instance

log = logging.getLogger(__name__)

DAY = 24 * 60 * 60
MAX_LENGTH = 4096
PAUSES: tuple[float, ...] = (1, 2, 4, 8, 16, 32)
_REMEMBERED = 1000
_TRACKER_PREFIX = "ravi"


@dataclass
class _Answer:
    chat: Chat
    text: str = field(repr=False)
    began: float = field(default_factory=time.time)
    # Taken by whoever reports its failure, so that an answer of many parts is reported once.
    failed: threading.Lock = field(default_factory=threading.Lock)


def _in_background(work: Callable[[], None]) -> None:
    threading.Thread(target=work, name="whatsapp-outbox", daemon=True).start()


class Outbox:
    def __init__(self, instance: Instance, graph: Graph, inbox: Inbox, closing: threading.Event) -> None:
        self._name, self._template = instance.name, instance.config.get("template")
        self._graph, self._inbox, self._closing = graph, inbox, closing
        self._lock = threading.Lock()
        self._answers: dict[str, _Answer] = {}
        self._chat_locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def send(self, chat: Chat, text: str) -> None:
        if chat.contact is None:
            raise NotDelivered("WhatsApp groups are not supported.")
        # With no record of the chat, WhatsApp is the judge.
        if (heard := self._inbox.last_heard(chat.id)) is not None and time.time() - heard >= DAY:
            self._invite(chat)
            raise WindowClosed("They have not written for 24 hours.")
        with self._lock:
            chat_lock = self._chat_locks.setdefault(chat.id, threading.Lock())
        with chat_lock:  # The parts of two answers must not mingle.
            self._post(_Answer(chat, text))

    def _post(self, answer: _Answer) -> None:
        # Known before the post, unlike a message id: a bounce can overtake the post's own reply.
        tracker = f"{_TRACKER_PREFIX}:{secrets.token_hex(8)}:{answer.chat.id}"
        self._remember(tracker, answer)
        parts = list(split(answer.text.encode(errors="replace").decode(), MAX_LENGTH, utf16_units))
        for done, part in enumerate(parts):
            if answer.failed.locked():
                return
            try:
                self._patiently(partial(self._graph.post_text, answer.chat.id, part, tracker))
            except Failure as failure:
                if not answer.failed.acquire(blocking=False):
                    return
                if failure.window_closed:
                    self._invite(answer.chat)
                    raise WindowClosed(str(failure)) from None
                progress = f" {done} of {len(parts)} parts had been sent." if done else ""
                raise NotDelivered(f"{failure}{progress}") from None

    def _remember(self, tracker: str, answer: _Answer) -> _Answer:
        with self._lock:
            answer = self._answers.setdefault(tracker, answer)
            if len(self._answers) > _REMEMBERED:
                del self._answers[next(iter(self._answers))]
        return answer

    def _patiently(self, post: Callable[[], None]) -> None:
        pauses = iter(PAUSES)
        while not self._closing.is_set():
            try:
                return post()
            except Failure as failure:
                if not failure.passing or (pause := next(pauses, None)) is None:
                    raise
            self._closing.wait(pause)
        raise Failure("The instance was stopped.")

    def _invite(self, chat: Chat) -> None:
        """An attempt counts even if it fails, since Meta charges for templates and a lost reply may hide one."""
        if not (self._template and self._inbox.note_invitation(chat, DAY)):
            return
        try:
            self._patiently(partial(self._graph.post_template, chat.id, self._template))
        except Failure as failure:
            log.warning("%s could not send its template. %s", self._name, failure)

    def bounced(self, bounce: Bounce) -> None:
        """Never waits for WhatsApp, which is itself waiting for the webhook's reply."""
        prefix, _, rest = bounce.tracker.partition(":")
        if prefix != _TRACKER_PREFIX or not (chat_id := rest.partition(":")[2]):
            log.warning(
                "A template or another program's message from %s failed. %s", self._name, bounce.failure
            )
            return
        answer = self._remember(bounce.tracker, _Answer(private_chat(self._name, chat_id), ""))
        if not answer.failed.acquire(blocking=False):
            return
        try:
            self._report(answer, bounce.failure)
        except Exception:
            answer.failed.release()  # Meta will repeat the webhook.
            raise

    def _report(self, answer: _Answer, failure: Failure) -> None:
        if not answer.text:
            self._inbox.undelivered(answer.chat, "", NotDelivered(f"{failure} Its text is no longer known."))
        elif not failure.window_closed:
            self._inbox.undelivered(answer.chat, answer.text, NotDelivered(str(failure)))
        elif (self._inbox.last_heard(answer.chat.id) or 0) > answer.began:
            # They wrote while the bounce was on its way, so there is no next message to wait for.
            _in_background(partial(self._send_again, answer))
        else:
            self._inbox.undelivered(answer.chat, answer.text, WindowClosed(str(failure)))
            _in_background(partial(self._invite, answer.chat))

    def _send_again(self, answer: _Answer) -> None:
        try:
            self.send(answer.chat, answer.text)
        except NotDelivered as reason:
            self._inbox.undelivered(answer.chat, answer.text, reason)
