"""Whether someone may have a turn: the operator's rules, and what the Console says of their chat."""

from urllib.parse import urlencode

from ravi_cli.errors import CliError
from ravi_cli.runtime.channels import local
from ravi_cli.runtime.channels.base import Contact
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.machine import chats, contacts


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
