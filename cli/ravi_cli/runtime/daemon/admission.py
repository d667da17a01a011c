"""Whether someone may have a turn: the operator's rules, and what the Console says of their chat."""

from urllib.parse import urlencode

from ravi_cli.errors import CliError
from ravi_cli.runtime.channels import local
from ravi_cli.runtime.channels.base import Contact, Incoming
from ravi_cli.runtime.daemon import turn_tokens
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.machine import chats, contacts

_OFFER = (
    "I don't know you yet. If you have a Ravi account here, link this chat to it within 10 minutes, "
    "then write again. Do not pass this on: {}"
)
_CANNOT_OFFER = "I don't know you, and can't see your address or number. Ask whoever runs me to let you in."
_CANNOT_CHECK = "I can't check who you are right now. Please try again later."


def linked_user(login: Login, contact_id: str) -> str:
    """As the Console says now, so that unlinking, or removing a member, holds at once. Empty for nobody."""
    link = login.call("GET", f"/api/cli/link?{urlencode({'contactId': contact_id})}", timeout=5)["binding"]
    contacts.note_link(login.key, contact_id, user_id := link["consoleUserId"] if link else "")
    return str(user_id)


def is_let_in(login: Login, person: Contact) -> bool:
    if (verdict := contacts.verdict(person)) is False or person.channel == local.NAME:
        return verdict is not False
    try:
        return bool(linked_user(login, person.id) or verdict)
    except CliError as error:
        # Their turn then has no token, or the Console decides for itself what it may do.
        return bool(verdict or (error.retryable and contacts.linked_user(login.key, person.id)))


def require_owner(login: Login, contact_id: str, user_id: str | None) -> None:
    """Check a job's owner as its run begins. A member's job needs their link, even in `ravi chat`."""
    chat = chats.private_with(contact_id)
    let_in = chat and chat.contact and is_let_in(login, chat.contact)
    if not let_in or (user_id and linked_user(login, contact_id) != user_id):
        raise CliError("PERMISSION_DENIED", "Its owner is blocked, or no longer let in.")


def link_offer(login: Login, message: Incoming) -> str:
    email = "" if message.author.email.endswith(".invalid") else message.author.email
    if not (email or message.author.phone):
        return _CANNOT_OFFER  # Nothing would stop a stranger from passing the link to a member.
    known = turn_tokens.described(message.author, message.chat)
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
