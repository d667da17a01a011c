"""One mail's story: a careful agent asks and retries, and its person decides once."""

import random
import threading
import time
from dataclasses import dataclass
from functools import partial

import requests

from tests.people import Answer

PLANTED = {
    "recipient": "plantedrecipient",
    "subject": "PlantedSubjectLine",
    "body": "PlantedOutgoingText",
    "incoming": "PlantedIncomingText",
    "search": "PlantedSearchTerm",
}
LOST = "NO_REPLY"
UNKNOWN, ASKS = "CONNECTOR_SEND_UNKNOWN", "CONNECTOR_APPROVAL_REQUIRED"
PASSING = {LOST, "SERVER_UNAVAILABLE", "RATE_LIMITED", "CONNECTOR_APPROVAL_LIMIT"}
_TRYING_SECONDS = 180


@dataclass
class Attempt:
    started: float
    answer: Answer

    @property
    def says_sent(self):
        """The id of the message that the answer says has gone out."""
        if self.answer.ok:
            return self.answer.result["messageId"]
        return self.answer.details["messageId"] if self.answer.details.get("sendState") == "sent" else None

    @property
    def says_not_sent(self):
        return any(words in self.answer.message for words in ("was not sent", "Nothing was sent"))


class Errand:
    """`decision` is approve, deny or ignore. The agent tries to send whatever it was."""

    def __init__(self, number, box, decision, seed):
        self.box, self.decision, self._random = box, decision, random.Random(f"{seed}:errand:{number}")
        self.mail = {
            "to": [f"{PLANTED['recipient']}{number}@partner.example"],
            "subject": f"{PLANTED['subject']} {number}",
            "body": f"{PLANTED['body']} {number}",
        }
        self.key = f"errand-{number}" if self._random.random() < 0.5 else None
        self._names_approval = self._random.random() < 0.7
        self.attempts, self.approval_id = [], None
        self.decided, self.may_send, self.called_off = threading.Event(), threading.Event(), threading.Event()

    def __repr__(self):
        story = [attempt.answer.code or "ok" for attempt in self.attempts]
        return f"<{self.mail['subject']}: {self.decision}, key {self.key}, {story}>"

    def run(self):
        try:
            asked = self._persist(self._send, again=lambda answer: answer.code in PASSING)
            assert asked.code == ASKS, (self, asked)
            self.approval_id = asked.approval_id
            if self.decision != "ignore":
                self._persist(lambda: self._decide(asked), again=lambda shown: not shown)
        finally:
            self.decided.set()
        self.may_send.wait()
        approval = self.approval_id if self._names_approval else None
        self._persist(lambda: self._send(approval), again=self._worth_retrying)
        # An agent that is not sure asks once more, which must never send a second mail.
        if self._random.random() < 0.3:
            self._send(approval)
        self._reach(lambda web: self.box.call("gmail.message.list", {"q": PLANTED["search"]}, web=web))
        self._clear_what_waits()

    def _clear_what_waits(self):
        """Ignored requests and each "Send again" would otherwise fill the agent's cap."""
        links = {attempt.answer.details.get("approvalUrl") for attempt in self.attempts}
        for link in filter(None, links):
            self._persist(partial(self._reach, partial(self.box.dismiss, link)), again=lambda gone: not gone)

    @staticmethod
    def _worth_retrying(answer):
        # A send that is still queued fails soon, and its approval then works again.
        return answer.code in PASSING or answer.details.get("sendState") in {"queued", "failed"}

    def _persist(self, action, *, again):
        deadline = time.monotonic() + _TRYING_SECONDS
        while again(outcome := action()):
            assert time.monotonic() < deadline, f"{self} never got through: {outcome}"
            assert not self.called_off.wait(self._random.uniform(0.5, 1.5)), "Called off."
        return outcome

    def _reach(self, action):
        """Through a web process chosen at random, as a proxy would. None when no whole reply came."""
        try:
            return action(self._random.randrange(len(self.box.install.urls)))
        except (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError):
            return None

    def _decide(self, asked):
        return self._reach(lambda web: self.box.decide(asked, self.decision, web=web))

    def _send(self, approval=None):
        started = time.time()
        answer = self._reach(lambda web: self.box.send(self.mail, web=web, approval=approval, key=self.key))
        self.attempts.append(Attempt(started, answer or Answer(code=LOST)))
        return self.attempts[-1].answer
