"""One account's labels, messages and threads, and the history of their changes."""

import bisect
import email
import email.policy
import itertools
import re
import secrets
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.message import EmailMessage
from email.utils import format_datetime, parsedate_to_datetime
from functools import cached_property
from operator import attrgetter

from demo.google.compose import Attachment, compose
from demo.google.mime import Content
from demo.google.protocol import Position, Reply

SYSTEM_LABELS = (
    *("CHAT", "SENT", "INBOX", "IMPORTANT", "TRASH", "DRAFT", "SPAM", "STARRED", "UNREAD"),
    *(f"CATEGORY_{name}" for name in ("PERSONAL", "SOCIAL", "PROMOTIONS", "UPDATES", "FORUMS")),
)
REPLY_PREFIX = re.compile(r"^(?:\s*(?:re|fwd?):)+", re.I)
BY_POSITION = attrgetter("position")

Addresses = str | Sequence[str] | None


@dataclass(eq=False)
class Message:
    id: str
    thread_id: str
    label_ids: list[str]
    raw: bytes = field(repr=False)
    content: Content = field(repr=False)
    internal_date: int  # Epoch milliseconds.
    serial: int
    history_id: int = 0  # Of its latest change.
    draft_id: str | None = None
    replies: dict[Hashable, Reply] = field(default_factory=dict, repr=False)

    @property
    def position(self) -> Position:
        return self.internal_date, self.serial

    @property
    def date(self) -> datetime:
        return datetime.fromtimestamp(self.internal_date / 1000, UTC)

    @cached_property
    def parsed(self) -> EmailMessage:
        return email.message_from_bytes(self.raw, policy=email.policy.default)


@dataclass(frozen=True)
class Change:
    """One record of Gmail's history."""

    id: int
    kind: str  # The record's key: messagesAdded, messagesDeleted, labelsAdded or labelsRemoved.
    message: Message
    labels_after: tuple[str, ...]
    labels_changed: tuple[str, ...] = ()


def same_subject(first: Content, second: Content) -> bool:
    one, other = (REPLY_PREFIX.sub("", each.header("subject")).split() for each in (first, second))
    return one == other


class Mailbox:
    def __init__(self, address: str) -> None:
        self.email = address
        self.labels = {name: name for name in SYSTEM_LABELS}  # Id to name.
        self.messages: dict[str, Message] = {}
        self.threads: dict[str, list[Message]] = {}
        self.sent: list[Message] = []
        self.drafts: list[Message] = []
        self.history: list[Change] = []
        self.history_id = 1
        # An older history id is answered with 404.
        self.oldest_history_id = 1
        # Google promises only a message's id and threadId in a record, though it often adds the labels.
        self.history_has_labels = True
        self._oldest_first: list[Message] = []
        self._by_message_id: dict[str, Message] = {}
        self._serials = itertools.count(1)
        self._label_numbers = itertools.count(1)
        self._lock = threading.Lock()  # Tests add mail while the server's thread lists it.

    def add_label(self, name: str) -> str:
        """Add a label unless it exists, and return its id."""
        for label_id, existing in self.labels.copy().items():
            if existing.casefold() == name.casefold():
                return label_id
        label_id = f"Label_{next(self._label_numbers)}"
        self.labels[label_id] = name
        return label_id

    def rename_label(self, label_id: str, name: str) -> None:
        self._check_user_label(label_id)
        self.labels[label_id] = name

    def delete_label(self, label_id: str) -> None:
        self._check_user_label(label_id)
        for message in list(self._oldest_first):
            self.relabel(message, remove=[label_id])
        del self.labels[label_id]

    def relabel(self, message: Message, *, add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
        """Changes one message's labels, given by id or name. Its later replies do not inherit them."""
        with self._lock:
            if added := [each for each in self.label_ids(add) if each not in message.label_ids]:
                message.label_ids = [*message.label_ids, *added]
                self._record("labelsAdded", message, added)
            if removed := [each for each in self.label_ids(remove) if each in message.label_ids]:
                message.label_ids = [each for each in message.label_ids if each not in removed]
                self._record("labelsRemoved", message, removed)

    def delete_message(self, message: Message) -> None:
        """Deletes it for good, as emptying the trash does."""
        with self._lock:
            del self.messages[message.id]
            self._oldest_first.remove(message)
            self.threads[message.thread_id].remove(message)
            self._record("messagesDeleted", message)

    def expire_history(self) -> None:
        """Makes every history id so far too old, as Gmail does after about a week."""
        with self._lock:
            self.oldest_history_id = self.history_id = self.history_id + 1

    def _record(self, kind: str, message: Message, labels_changed: Iterable[str] = ()) -> None:
        # Gmail's history ids have gaps.
        change = Change(self.history_id + 2, kind, message, tuple(message.label_ids), tuple(labels_changed))
        self.history.append(change)
        self.history_id = message.history_id = change.id

    def label_ids(self, labels: Iterable[str]) -> list[str]:
        """Return the ids of labels given by id or by name, adding those that do not exist."""
        return list(dict.fromkeys(each if each in self.labels else self.add_label(each) for each in labels))

    def add_message(
        self,
        *,
        sender: str = "Ana <ana@x.example>",
        to: Addresses = None,
        cc: Addresses = None,
        bcc: Addresses = None,
        subject: str = "",
        body: str = "",
        html: str | None = None,
        headers: Mapping[str, str] | None = None,
        attachments: Sequence[Attachment] = (),
        labels: Iterable[str] = ("INBOX",),
        thread_id: str | None = None,
        date: datetime | None = None,
        id: str | None = None,
        raw: bytes | None = None,
    ) -> Message:
        """Puts mail in the mailbox. `raw` is stored as it is, dated by its Date header."""
        id = id or secrets.token_hex(8)
        if raw is None:
            date = date or datetime.now(UTC)
            usual: dict[str, Addresses] = {
                "From": sender,
                "To": self.email if to is None else to,
                "Cc": cc,
                "Bcc": bcc,
                "Subject": subject,
                "Date": format_datetime(date),
                "Message-ID": f"<{id}@mail.practice.example>",
            }
            given = {name.lower() for name in headers or ()}
            lines = {
                name: value if isinstance(value, str) else ", ".join(value)
                for name, value in usual.items()
                if value and name.lower() not in given
            }
            raw = compose({**lines, **(headers or {})}, body, html, attachments)
        content = Content(raw)
        milliseconds = round((date or _date_of(content)).timestamp() * 1000)
        thread_id = thread_id or self._thread_by_headers(content) or id
        with self._lock:
            if id in self.messages:
                raise ValueError(f"There is already a message with the id {id}.")
            label_ids = self.label_ids(labels)
            message = Message(id, thread_id, label_ids, raw, content, milliseconds, next(self._serials))
            self.messages[id] = self._by_message_id[content.header("message-id")] = message
            bisect.insort(self._oldest_first, message, key=BY_POSITION)
            bisect.insort(self.threads.setdefault(thread_id, []), message, key=BY_POSITION)
            self._record("messagesAdded", message)
        return message

    def newest(
        self, matches: Callable[[Message], bool], limit: int, before: Position | None = None
    ) -> list[Message]:
        """Return the newest matching messages.

        It stops at `limit`, so a first page costs the same in any mailbox.
        """
        with self._lock:
            messages = self._oldest_first
            skip = len(messages) - bisect.bisect_left(messages, before, key=BY_POSITION) if before else 0
            older = itertools.islice(reversed(messages), skip, None)
            return list(itertools.islice(filter(matches, older), limit))

    def _thread_by_headers(self, content: Content) -> str | None:
        for reference in f"{content.header('in-reply-to')} {content.header('references')}".split():
            parent = self._by_message_id.get(reference)
            if parent and same_subject(parent.content, content):
                return parent.thread_id
        return None

    def _check_user_label(self, label_id: str) -> None:
        if label_id in SYSTEM_LABELS or label_id not in self.labels:
            raise ValueError(f"{label_id} is not the id of a label that a person made.")


def _date_of(content: Content) -> datetime:
    try:
        date = parsedate_to_datetime(content.header("date"))
    except (ValueError, OverflowError):
        return datetime.now(UTC)
    return date if date.tzinfo else date.replace(tzinfo=UTC)
