"""Sends answers to WhatsApp, and handles those that bounce later.

WhatsApp takes free text only within 24 hours of the person's last message. After that the daemon holds the
answer, and the instance's template, if it has one, invites the person to write again.
"""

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
_MAX_REMEMBERED = 1000
_TRACKER_PREFIX = "ravi"


@dataclass
class _Answer:
    """An answer that was sent, remembered in case it bounces."""

    chat: Chat
    text: str = field(repr=False)
    began: float = field(default_factory=time.time)
    # A flag, set by acquiring it. Whoever sets it reports the failure, so an answer in many parts is reported
    # once.
    failed: threading.Lock = field(default_factory=threading.Lock)


def _in_background(function: Callable[[], None]) -> None:
    threading.Thread(target=function, name="whatsapp-outbox", daemon=True).start()


class Outbox:
    """Sends one number's answers, and remembers the last thousand so that a bounce can be matched to its text."""

    def __init__(self, instance: Instance, graph: Graph, inbox: Inbox, closing: threading.Event) -> None:
        self._name, self._template = instance.name, instance.config.get("template")
        self._graph, self._inbox, self._closing = graph, inbox, closing
        self._lock = threading.Lock()
        self._answers: dict[str, _Answer] = {}
        self._chat_locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def send(self, chat: Chat, text: str) -> None:
        """Send an answer to a private chat. Raises WindowClosed after 24 hours of silence, or NotDelivered."""
        if chat.contact is None:
            raise NotDelivered("WhatsApp groups are not supported.")
        # If there is no record of when they last wrote, try it and let WhatsApp decide.
        if (heard := self._inbox.last_heard(chat.id)) is not None and time.time() - heard >= DAY:
            self._invite(chat)
            raise WindowClosed("They have not written for 24 hours.")
        with self._lock:
            chat_lock = self._chat_locks.setdefault(chat.id, threading.Lock())
        with chat_lock:  # The parts of two answers must not mingle.
            self._post(_Answer(chat, text))

    def _post(self, answer: _Answer) -> None:
        """Send an answer's parts in order, and stop at the first that fails or bounces."""
        # Bounces are matched by our own tracker, because one can arrive before the reply that holds the
        # message's id.
        tracker = f"{_TRACKER_PREFIX}:{secrets.token_hex(8)}:{answer.chat.id}"
        self._remember(tracker, answer)
        parts = list(split(answer.text.encode(errors="replace").decode(), MAX_LENGTH, utf16_units))
        for done, part in enumerate(parts):
            if answer.failed.locked():
                return
            try:
                self._with_retries(partial(self._graph.post_text, answer.chat.id, part, tracker))
            except Failure as failure:
                if not answer.failed.acquire(blocking=False):
                    return
                if failure.window_closed:
                    self._invite(answer.chat)
                    raise WindowClosed(str(failure)) from None
                progress = f" {done} of {len(parts)} parts had been sent." if done else ""
                raise NotDelivered(f"{failure}{progress}") from None

    def _remember(self, tracker: str, answer: _Answer) -> _Answer:
        """Store an answer under its tracker unless one is there already, and return the stored one."""
        with self._lock:
            answer = self._answers.setdefault(tracker, answer)
            if len(self._answers) > _MAX_REMEMBERED:
                del self._answers[next(iter(self._answers))]
        return answer

    def _with_retries(self, post: Callable[[], None]) -> None:
        """Call `post`, and try again after each temporary failure until the pauses run out."""
        pauses = iter(PAUSES)
        while not self._closing.is_set():
            try:
                return post()
            except Failure as failure:
                if not failure.temporary or (pause := next(pauses, None)) is None:
                    raise
            self._closing.wait(pause)
        raise Failure("The instance was stopped.")

    def _invite(self, chat: Chat) -> None:
        """Send the template that invites a person to write again, at most once a day.

        A failed attempt counts too, because Meta charges for templates and one whose reply was lost may have
        been sent.
        """
        if not (self._template and self._inbox.note_invitation(chat, DAY)):
            return
        try:
            self._with_retries(partial(self._graph.post_template, chat.id, self._template))
        except Failure as failure:
            log.warning("%s could not send its template. %s", self._name, failure)

    def bounced(self, bounce: Bounce) -> None:
        """Handle a bounce, once for each answer.

        This never waits for a call to WhatsApp, which is itself waiting for the webhook's reply.
        """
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
            self._report_bounce(answer, bounce.failure)
        except Exception:
            answer.failed.release()  # Meta will repeat the webhook.
            raise

    def _report_bounce(self, answer: _Answer, failure: Failure) -> None:
        """Tell the daemon that an answer bounced, or send it again if its 24-hour window has reopened."""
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
