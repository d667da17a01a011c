"""The message that a reply answers. This lookup is the one thing Google sees of a reply not yet approved."""

from collections.abc import Iterable

from connectors.errors import ReplyRefused
from connectors.google.gmail.messages import Mask, Message, row
from connectors.google.requester import Resource
from connectors.mail.addresses import header_addresses
from connectors.mail.incoming import headers_of, reply_references, reply_targets
from ravi_console.core.errors import PayloadInvalid

HEADERS = ("From", "Reply-To", "Subject", "Message-ID", "References", "In-Reply-To")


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


def describe(parent: Message, own_addresses: Iterable[str], mask: Mask) -> Resource:
    """What a reply to this message needs to know."""
    message = parent.resource
    if _is_own(message, {address.lower() for address in own_addresses}):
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
        # The agent can read its own reply or draft, and with it this subject.
        "subject": row(parent, mask)["subject"],
        "targets": [str(target) for target in targets],
        "inReplyTo": in_reply_to,
        "references": list(references),
    }
