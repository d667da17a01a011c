"""Linking a chat to a member: the machine asks, and the chat's author approves in a browser.

Whoever approves lets that chat use their accounts. So where the chat service gives the author's address or number,
the approver must match it, and an approval URL that was passed on to someone else does not work.
"""

import hmac
from datetime import timedelta

from django.db.models import F, QuerySet
from django.urls import reverse
from django.utils import timezone

from agents_directory.chats import links
from agents_directory.chats.contacts import Contact, email_hash, phone_hash
from agents_directory.chats.models import ChatLink, LinkRequest
from agents_directory.machines.models import Machine
from organizations import audit
from organizations.members import has_verified_address
from organizations.models import Event, Membership, User
from ravi_console.core import rates
from ravi_console.core.crypto import digest
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import AccessDenied, Conflict, NotFound
from ravi_console.core.pages import absolute

LIFETIME = timedelta(minutes=10)
MAX_TRIES = 3
State = LinkRequest.State


class ApproveUrlInvalid(NotFound):
    message = "This link has been used or replaced, or has expired. It lasts 10 minutes."
    hint = "Ask the agent for a new one, in your private chat with it."


class NotYourChat(AccessDenied):
    message = "This link was made for someone else's chat, so it cannot be linked to your account."


def _pending() -> QuerySet[LinkRequest]:
    return LinkRequest.objects.filter(state=State.PENDING, expires_at__gt=timezone.now())


def _secret(request: LinkRequest) -> str:
    """Return the secret part of the request's approval URL. It is derived, so it need not be stored."""
    return digest("chat link", request.pk)[:40]


def approve_url(request: LinkRequest) -> str:
    """Return the URL at which the chat's author approves the request."""
    return absolute(reverse("link_chat", args=[f"{request.pk}-{_secret(request)}"]))


def create(machine: Machine, contact: Contact, *, turn_id: str = "") -> LinkRequest:
    """Create a request to link this contact's chat, and cancel any earlier one that is still pending."""
    rates.limit(f"link:{machine.pk}:{digest('contact', contact.id)}", 10, what="links for one chat")
    with one_at_a_time(f"links:{machine.pk}"):
        _pending().filter(machine=machine, contact_id=contact.id).update(state=State.CANCELLED)
        return LinkRequest.objects.create(
            machine=machine,
            contact_id=contact.id,
            contact_name=contact.name,
            identities=contact.identities.model_dump(exclude_none=True),
            email_hash=email_hash(contact.email),
            phone_hash=phone_hash(contact.number),
            turn_id=turn_id,
            expires_at=timezone.now() + LIFETIME,
        )


def to_deliver(machine: Machine, turn_id: str) -> list[dict[str, str]]:
    """Return the messages with the approval URLs that this turn asked for, which the daemon posts itself.

    The agent never sees a URL, so it cannot be talked into giving it to someone else.
    """
    text = "To link this chat to your Ravi account, open this within 10 minutes. Do not pass it on: {}"
    return [
        {"id": request.pk, "contactId": request.contact_id, "text": text.format(approve_url(request))}
        for request in _pending().filter(machine=machine, turn_id=turn_id)
    ]


def end(request: LinkRequest, state: State) -> None:
    """Deny or cancel the request if it is still pending, and reload it."""
    _pending().filter(pk=request.pk).update(state=state)
    request.refresh_from_db()


def find_by_token(token: str) -> LinkRequest:
    """Return the pending request that the token in an approval URL stands for, or raise ApproveUrlInvalid."""
    request_id, _, secret = token.partition("-")
    waiting = _pending().filter(pk=request_id, machine__membership__ended_at=None)
    request = waiting.select_related("machine__membership__user").first()
    if not request or not hmac.compare_digest(secret, _secret(request)):
        raise ApproveUrlInvalid
    return request


def needs_phone_number(request: LinkRequest, user: User) -> bool:
    """Return whether the user must type their phone number to show that the chat is theirs.

    Raise NotYourChat if the chat is known only by an address, and that is not the user's verified address.
    """
    matches = request.email_hash == email_hash(user.email)
    if matches and has_verified_address(user):
        return False
    if request.email_hash and not request.phone_hash:
        raise (
            NotYourChat("Verify your address under Security, then open this link again.")
            if matches
            else NotYourChat
        )
    return bool(request.phone_hash)


def approve(request: LinkRequest, member: Membership, *, number: str) -> bool:
    """Link the chat to the member and return True, or return False if the phone number is wrong.

    The last allowed wrong try denies the request, and raises NotYourChat.
    """
    if needs_phone_number(request, member.user):
        # Counted before it is compared, so that guesses made at once are counted too.
        if not _pending().filter(pk=request.pk, tries__lt=MAX_TRIES).update(tries=F("tries") + 1):
            raise ApproveUrlInvalid
        if not hmac.compare_digest(phone_hash(number), request.phone_hash):
            if _pending().filter(pk=request.pk, tries__gte=MAX_TRIES).update(state=State.DENIED):
                raise NotYourChat
            return False
    with one_at_a_time(f"links:{request.machine_id}"):
        if links.live_link(request.machine, request.contact_id):
            raise Conflict("This chat is linked to an account already. Unlink it first.")
        if not _pending().filter(pk=request.pk).update(state=State.APPROVED, approved_at=timezone.now()):
            raise ApproveUrlInvalid
        chat = {"machine": request.machine, "contact_id": request.contact_id}
        ChatLink.objects.filter(**chat).delete()
        link = ChatLink.objects.create(
            **chat, membership=member, contact_name=request.contact_name, identities=request.identities
        )
        audit.record(Event.CHAT_LINKED, member, subject=links.in_words(link), target_id=link.pk)
    return True


def forget_expired() -> None:
    LinkRequest.objects.filter(expires_at__lt=timezone.now() - timedelta(days=1)).delete()
