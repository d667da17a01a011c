"""Decides who may start a turn from a chat, and what a stranger is told instead.

Someone is let in if the operator allowed them or their chat is linked to a member, unless the operator
blocked them.
"""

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
    """Ask the Console which user a contact's chat is linked to, and return the id, or "" for nobody.

    It asks every time, so that unlinking a chat or removing a member takes effect at once. The answer is also
    stored, for when the Console cannot be reached.
    """
    link = login.call("GET", f"/api/cli/link?{urlencode({'contactId': contact_id})}", timeout=5)["binding"]
    contacts.note_link(login.key, contact_id, user_id := link["consoleUserId"] if link else "")
    return str(user_id)


def is_let_in(login: Login, person: Contact) -> bool:
    """Return whether this person may talk to the machine's agents. In `ravi chat`, anyone not blocked may."""
    if (verdict := contacts.verdict(person)) is False or person.channel == local.NAME:
        return verdict is not False
    try:
        return bool(linked_user(login, person.id) or verdict)
    except CliError as error:
        # While the Console is unreachable, the stored link counts. That is safe: the turn either gets no token,
        # or the Console checks the link itself when it gives one.
        return bool(verdict or (error.retryable and contacts.linked_user(login.key, person.id)))


def require_owner(login: Login, contact_id: str, user_id: str | None) -> None:
    """Raise PERMISSION_DENIED unless the contact who owns a job is still let in.

    If the job is a member's (`user_id`), the chat must also still be linked to that member, even in `ravi
    chat`.
    """
    chat = chats.private_with(contact_id)
    let_in = chat and chat.contact and is_let_in(login, chat.contact)
    if not let_in or (user_id and linked_user(login, contact_id) != user_id):
        raise CliError("PERMISSION_DENIED", "Its owner is blocked, or no longer let in.")


def link_offer(login: Login, message: Incoming) -> str:
    """Return the reply to a stranger's private message: a URL that links their chat, or why there is none."""
    email = "" if message.author.email.endswith(".invalid") else message.author.email
    if not (email or message.author.phone):
        # The link would be tied to no address or number, so a stranger could trick any member into approving
        # it.
        return _CANNOT_OFFER
    known = turn_tokens.describe_contact(message.author, message.chat)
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
