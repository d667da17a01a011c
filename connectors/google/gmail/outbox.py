"""Sending a mail or saving a draft, and finding one again by its marker."""

from collections.abc import Callable
from datetime import datetime, timedelta

from connectors.google.gmail.store import message_request
from connectors.google.services import api
from connectors.google.session import Resource, Session
from connectors.mail.compose import MARKER_HEADER
from connectors.mail.reading import headers_of

# Our clock and Google's differ, and a request can take a while.
_BEFORE, _AFTER = timedelta(minutes=2), timedelta(minutes=10)
_PAGE, _MAX_PAGES = 25, 20


def _ids(message: Resource) -> Resource:
    return {"messageId": message["id"], "threadId": message.get("threadId", message["id"])}


def deliver(
    session: Session, raw: str, *, thread_id: str | None, draft: bool, claim: Callable[[], None]
) -> Resource:
    message = {"raw": raw} | ({"threadId": thread_id} if thread_id else {})
    if not draft:
        return _ids(session.write(api().messages.send(userId="me", body=message), claim=claim))
    saved = session.write(api().drafts.create(userId="me", body={"message": message}), claim=claim)
    return {"draftId": saved["id"], **_ids(saved["message"])}


def find(session: Session, marker: str, *, around: datetime, draft: bool) -> Resource | None:
    """Gmail replaces our Message-ID, so only the marker header tells. Not found does not prove not sent."""
    window = f"after:{(around - _BEFORE).timestamp():.0f} before:{(around + _AFTER).timestamp():.0f}"
    token = None
    for _ in range(_MAX_PAGES):
        request = api().messages.list(
            userId="me",
            labelIds=["DRAFT" if draft else "SENT"],
            q=window,
            includeSpamTrash=True,
            maxResults=_PAGE,
            pageToken=token,
        )
        page = session.read(request) or {}
        for message in session.read_all(
            [message_request(m["id"], [MARKER_HEADER]) for m in page.get("messages", [])]
        ):
            if message and headers_of(message).get(MARKER_HEADER.lower()) == marker:
                return _ids(message)
        if not (token := page.get("nextPageToken")):
            break
    return None
