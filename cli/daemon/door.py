"""Whether a message from a chat service gets a turn. A stranger gets none, and in private is offered a link."""

import logging
import threading
import time
from collections import Counter
from urllib.parse import urlencode

from cli.channels import local
from cli.channels.base import Chat, Contact, Incoming
from cli.daemon import post, tokens
from cli.daemon.login import Login
from cli.errors import CliError
from cli.machine import chats, contacts

log = logging.getLogger(__name__)

MESSAGES_A_MINUTE = 30
_OFFER = (
    "I don't know you yet. If you have a Ravi account here, link this chat to it within 10 minutes, "
    "then write again. Do not pass this on: {}"
)
_CANNOT_OFFER = "I don't know you, and can't see your address or number. Ask whoever runs me to let you in."
_CANNOT_CHECK = "I can't check who you are right now. Please try again later."


class Door:
    def __init__(self, outgoing: post.Post) -> None:
        self._post, self._lock = outgoing, threading.Lock()
        self._minute, self._counts = 0, Counter[tuple[str, str]]()

    def count(self, what: str, contact_id: str) -> int:
        """How often in this minute, with this time."""
        with self._lock:
            if (minute := int(time.monotonic() // 60)) != self._minute:
                self._minute, self._counts = minute, Counter()
            self._counts[what, contact_id] += 1
            return self._counts[what, contact_id]

    def admits(self, login: Login, message: Incoming) -> bool:
        author, verdict = message.author, contacts.verdict(message.author)
        if verdict is False:
            return False
        if _is_member(login, message.chat, author) or verdict:
            return True
        # Each offer cancels the one before, so a few quick messages get one.
        if self.count("offers", author.id) == 1:
            log.info("%s is not let in. `ravi contacts allow %s` would do that.", author.id, author.id)
            if message.chat.contact:
                self._post.send(login, message.chat, _offer(login, message))
        return False


def _is_member(login: Login, chat: Chat, person: Contact) -> bool:
    """Asked each time, so that unlinking, or removing a member, holds from their next message."""
    try:
        link = login.call("GET", f"/api/cli/link?{urlencode({'contactId': person.id})}", timeout=5)["binding"]
    except CliError as error:
        # Their turn then has no token, or the Console decides for itself what it may do.
        return error.retryable and bool(contacts.linked_user(login.key, person.id))
    if contacts.note_link(login.key, person.id, link and link["consoleUserId"]):
        post.drop_held(login, chat.with_only(person))
    return bool(link)


def is_still_let_in(login: Login, contact_id: str) -> bool:
    if not ((chat := chats.private_with(contact_id)) and chat.contact):
        return False
    verdict = contacts.verdict(chat.contact)
    return verdict is not False and bool(
        verdict or chat.channel == local.NAME or _is_member(login, chat, chat.contact)
    )


def _offer(login: Login, message: Incoming) -> str:
    email = "" if message.author.email.endswith(".invalid") else message.author.email
    if not (email or message.author.phone):
        return _CANNOT_OFFER  # Nothing would stop a stranger from passing the link to a member.
    known = tokens.described(message.author, message.chat)
    asked = {
        "contactId": known["id"],
        "platformIdentities": known["identities"],
        "requester": {"displayName": known["name"]},
        "expectedEmail": known["email"],
        "expectedPhone": known["phone"],
    }
    try:
        return _OFFER.format(login.call("POST", "/api/cli/link/requests", asked)["approveUrl"])
    except (CliError, KeyError):
        return _CANNOT_CHECK
