"""The message that a reply answers. This lookup is the one thing Google sees of a reply not yet approved."""

from connectors.errors import MailNotFound, ReplyRefused
from connectors.google.gmail import search
from connectors.google.gmail.mailbox import Mailbox
from connectors.google.gmail.query import Term, all_of
from connectors.google.services import api
from connectors.google.session import Resource
from connectors.mail.addresses import header_addresses
from connectors.mail.reading import headers_of, reply_references, reply_targets
from ravi_console.core.errors import PayloadInvalid

_HEADERS = ("From", "Reply-To", "Subject", "Message-ID", "References", "In-Reply-To")


def _is_own(message: Resource, own_addresses: set[str]) -> bool:
    if {"SENT", "DRAFT"} & set(message.get("labelIds", ())):
        return True
    try:
        senders = header_addresses(headers_of(message).get("from", ""))
    except ValueError:
        return False
    # name+anything@ is the same mailbox as name@.
    untagged = {f"{sender.key.split('@')[0].split('+')[0]}@{sender.domain}" for sender in senders}
    return not own_addresses.isdisjoint(untagged | {sender.key for sender in senders})


def by_id(mailbox: Mailbox, message_id: str, account_email: str) -> Resource:
    aliases_request = api().send_as.list(userId="me", fields="sendAs/sendAsEmail")
    message, aliases = mailbox.fetch([search.metadata(message_id, _HEADERS), aliases_request])
    if not message or not mailbox.shows(message):
        raise MailNotFound
    own = {account_email, *(alias["sendAsEmail"] for alias in (aliases or {}).get("sendAs", []))}
    if _is_own(message, {address.lower() for address in own}):
        raise ReplyRefused("Agents cannot reply to drafts or to the account's own mail.")
    try:
        targets = reply_targets(message)
    except ValueError:
        # The cause would quote the sender's text to an agent that has not been recorded as reading it.
        raise PayloadInvalid(
            "This message cannot be answered: its Reply-To or From is not a usable address."
        ) from None
    in_reply_to, references = reply_references(message)
    return {
        "id": message["id"],
        "threadId": message["threadId"],
        "subject": headers_of(message).get("subject", ""),
        "targets": [str(target) for target in targets],
        "inReplyTo": in_reply_to,
        "references": list(references),
    }


def by_header(mailbox: Mailbox, header: str, account_email: str) -> Resource | None:
    """None if the account has no such message. Under label rules it might be hidden, so that is refused."""
    wanted = all_of([Term("rfc822msgid", header.strip("<>")), Term("in", "anywhere")])
    rows, _ = search.search(mailbox, wanted, (), start=search.Position(), size=1, headers=["From"])
    if rows:
        return by_id(mailbox, rows[0]["id"], account_email)
    if mailbox.is_restricted:
        raise MailNotFound
    return None
