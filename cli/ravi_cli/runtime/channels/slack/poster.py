"""Posts answers to Slack, never twice."""

import threading
from weakref import WeakValueDictionary

from slack_sdk import WebClient

from ravi_cli.runtime.channels.base import NotDelivered
from ravi_cli.runtime.channels.slack import api, markup

ATTEMPTS = 6
FIRST_PAUSE = 0.5
LONGEST_PAUSE = 120


def _reason(failure: api.Failure) -> str:
    """Return the sentence that tells the operator why a post failed."""
    if failure.uncertain:
        return "Slack did not confirm the message. It may have arrived, so it was not posted again."
    if failure.code == api.UNREACHABLE:
        return "Slack could not be reached."
    if failure.code == api.RATE_LIMITED:
        return "Slack's rate limit did not lift in time."
    return f"Slack refused the message ({failure.code})."


class Poster:
    """Posts messages, and keeps the parts of two answers in one thread from mixing."""

    def __init__(self, web: WebClient, closed: threading.Event) -> None:
        self._web, self._closed = web, closed
        self._chat_locks: WeakValueDictionary[tuple[str, str], threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def send(self, to: str, thread: str, text: str) -> None:
        """Post a message in as many parts as it needs, or raise NotDelivered.

        `to` is a conversation's id or a user's. For a user, Slack opens their chat with the app if need be.
        """
        with self._lock:
            one_answer_at_a_time = self._chat_locks.setdefault((to, thread), threading.Lock())
        parts = markup.messages(text)
        with one_answer_at_a_time:
            for done, part in enumerate(parts):
                try:
                    self._post(to, thread, part)
                except api.Failure as failure:
                    progress = f" {done} of its {len(parts)} parts had arrived." if done else ""
                    raise NotDelivered(_reason(failure) + progress) from None

    def _post(self, to: str, thread: str, part: str) -> None:
        """Post one part. It is retried only after a failure in which Slack surely did not post it."""
        for attempt in range(ATTEMPTS):
            try:
                with api.calling():
                    self._web.chat_postMessage(
                        channel=to,
                        thread_ts=thread or None,
                        text=part,
                        parse="none",
                        link_names=False,
                        unfurl_links=False,
                        unfurl_media=False,
                    )
                return
            except api.Failure as failure:
                pause = failure.retry_after or FIRST_PAUSE * 2**attempt
                give_up = not failure.safe_to_repeat or attempt == ATTEMPTS - 1 or pause > LONGEST_PAUSE
                if give_up or self._closed.wait(pause):
                    raise
