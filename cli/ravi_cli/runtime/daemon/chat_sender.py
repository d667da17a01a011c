"""Sends messages to chats on any channel, and deals with those that do not arrive.

A message is *held* when the service takes nothing until the person writes again, as WhatsApp does after 24
hours. Every failure is logged and reported to the operator.
"""

import logging
import time
from contextlib import suppress
from operator import itemgetter

from ravi_cli import times
from ravi_cli.errors import CliError, Json
from ravi_cli.runtime.channels import local
from ravi_cli.runtime.channels.base import Channel, Chat, NotDelivered, WindowClosed
from ravi_cli.runtime.daemon import admission
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.machine import chats, contacts, db

log = logging.getLogger(__name__)

_KEEP_SECONDS, _MAX_HELD, _REPORT_EVERY_SECONDS = 7 * 86_400, 10, 600


def recent_failures() -> list[Json]:
    """Return the last five delivery failures of the past week, for `ravi daemon status`."""
    rows = db.run(
        "SELECT * FROM undelivered WHERE at > ? ORDER BY at DESC LIMIT 5", time.time() - _KEEP_SECONDS
    )
    return [
        {"chat": row["address"], "reason": row["reason"], "at": times.from_epoch(row["at"])} for row in rows
    ]


def _hold(login: Login, chat: Chat, text: str) -> None:
    """Keep a message until its private chat next writes. Only the newest ten are kept for each chat.

    The user that the chat is linked to is stored with it, so that `send_held` gives it to nobody else.
    """
    assert chat.contact
    user_id = admission.linked_user(login, chat.contact.id) if login.key else ""
    db.run(
        "INSERT INTO held VALUES (NULL, ?, ?, ?, ?, ?)", login.key, chat.address, user_id, text, time.time()
    )
    newest = "SELECT id FROM held WHERE address = ?1 ORDER BY id DESC LIMIT ?2"
    db.run(f"DELETE FROM held WHERE address = ?1 AND id NOT IN ({newest})", chat.address, _MAX_HELD)


def forget_expired() -> None:
    """Delete held messages and records of failures that are over a week old."""
    for table in ("held", "undelivered"):
        db.run(f"DELETE FROM {table} WHERE at < ?", time.time() - _KEEP_SECONDS)


class ChatSender:
    """Sends through the connected channels. `ChatRouter` keeps `channels` current, by instance name."""

    def __init__(self) -> None:
        self.channels: dict[str, Channel] = {local.NAME: local.Local()}

    def _send(self, chat: Chat, text: str) -> None:
        """Send a message, or raise NotDelivered. A blocked contact is sent nothing."""
        if not (channel := self.channels.get(chat.instance)):
            raise NotDelivered(f"There is no instance {chat.instance}.")
        if chat.contact and contacts.verdict(chat.contact) is False:
            raise NotDelivered("That contact is blocked.")
        channel.send(chat, text)

    def send(self, login: Login, chat: Chat, text: str) -> CliError | None:
        """Send a message to a chat. Return None if it arrived, and otherwise the error, already recorded."""
        try:
            self._send(chat, text)
        except NotDelivered as reason:
            return self.failed(login, chat, text, reason)
        return None

    def send_privately(self, login: Login, contact_id: str, text: str, *, near: Chat | None) -> bool:
        """Send a message to a contact's private chat, and return whether it arrived.

        `near` is used if it is that person's private chat, and otherwise their most recent one.
        """
        is_theirs = near and near.contact and near.contact.id == contact_id
        if chat := near if is_theirs else chats.private_with(contact_id):
            return self.send(login, chat, text) is None
        log.error("A private message to %s was not delivered: they have not written here.", contact_id)
        return False

    def send_held(self, login: Login, chat: Chat) -> None:
        """Send the messages that were held for a private chat, now that it has written.

        One that was held for a member is dropped if the chat is no longer linked to that member.
        """
        forget_expired()
        held, keys = "FROM held WHERE login = ? AND address = ?", (login.key, chat.address)
        if not (chat.contact and db.value(f"SELECT 1 {held}", *keys)):
            return
        with suppress(CliError):  # If the Console cannot say who is linked, they stay held.
            user_id = admission.linked_user(login, chat.contact.id) if login.key else ""
            for row in sorted(db.run(f"DELETE {held} RETURNING id, user, text", *keys), key=itemgetter("id")):
                if row["user"] in ("", user_id):
                    self.send(login, chat, row["text"])

    def failed(self, login: Login, chat: Chat, text: str, reason: NotDelivered) -> CliError:
        """Record that a message did not arrive, hold it if it can be sent later, and return the error.

        The operator is told of the same failure at most once in ten minutes.
        """
        why = str(reason)
        if isinstance(reason, WindowClosed):
            with suppress(CliError):
                _hold(login, chat, text)
                why += " It is kept until they next write."
        failure = CliError("NOT_DELIVERED", f"A message to {chat.address} was not delivered. {why}")
        log.error("%s", failure.message)
        now, same = time.time(), "SELECT 1 FROM undelivered WHERE address = ? AND reason = ? AND at > ?"
        if not db.value(same, chat.address, why, now - _REPORT_EVERY_SECONDS):
            db.run("INSERT INTO undelivered VALUES (?, ?, ?)", chat.address, why, now)
            self._tell_operator(login, failure.message, other_than=chat)
        return failure

    def _tell_operator(self, login: Login, text: str, *, other_than: Chat) -> None:
        """Send `text` to the first of the operator's linked chats that takes it, skipping the one that failed."""
        try:
            contact_ids = login.call("GET", "/api/operator/chats", timeout=5)["contactIds"]
        except CliError:
            return
        for chat in map(chats.private_with, contact_ids):
            if chat and chat.address != other_than.address:
                with suppress(NotDelivered):
                    self._send(chat, text)
                    return
