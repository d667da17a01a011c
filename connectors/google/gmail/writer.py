"""The requests that change a Gmail mailbox, and the search that finds a new mail again after a lost reply."""

from datetime import datetime, timedelta

from googleapiclient.http import HttpRequest

from connectors.google.changes import Changes
from connectors.google.gmail.store import message_request
from connectors.google.requester import Requester, Resource
from connectors.google.services import api
from connectors.mail.compose import MARKER_HEADER
from connectors.mail.incoming import headers_of

# Our clock and Google's differ, and a request can take a while.
_BEFORE, _AFTER = timedelta(minutes=2), timedelta(minutes=10)
_PAGE, _MAX_PAGES = 25, 20


def _ids(message: Resource) -> Resource:
    return {"messageId": message["id"], "threadId": message.get("threadId", message["id"])}


class GmailWriter:
    """Changes a mailbox, and returns only ids. Like `GmailStore` it hides nothing, so tools cannot reach it."""

    def __init__(self, requester: Requester, changes: Changes | None) -> None:
        self._requester, self._changes = requester, changes

    def _change(self, request: HttpRequest, *, returns_id: bool = True) -> Resource:
        if not self._changes:
            raise RuntimeError("Only a write tool's perform and undo may change a mailbox.")
        return self._changes.make(request, returns_id=returns_id)

    def send(self, message: Resource) -> Resource:
        """Send a Gmail message resource: `raw`, and `threadId` if it continues a conversation."""
        return _ids(self._change(api().messages.send(userId="me", body=message)))

    def save_draft(self, message: Resource) -> Resource:
        """Save a Gmail message resource as a draft, and return the ids of the draft, its message and its thread."""
        saved = self._change(api().drafts.create(userId="me", body={"message": message}))
        return {"draftId": saved["id"], **_ids(saved["message"])}

    def find_marked(self, marker: str, *, label: str, around: datetime) -> Resource | None:
        """Return the ids of the mail under this label that has our marker header, or None if none was found.

        Gmail replaces the Message-ID that we give a mail, so only the marker identifies it. None does not prove
        that there is no such mail.
        """
        window = f"after:{(around - _BEFORE).timestamp():.0f} before:{(around + _AFTER).timestamp():.0f}"
        token = None
        for _ in range(_MAX_PAGES):
            request = api().messages.list(
                userId="me",
                labelIds=[label],
                q=window,
                includeSpamTrash=True,
                maxResults=_PAGE,
                pageToken=token,
            )
            page = self._requester.read(request) or {}
            requests = [message_request(listed["id"], [MARKER_HEADER]) for listed in page.get("messages", [])]
            for message in self._requester.read_all(requests):
                if message and headers_of(message).get(MARKER_HEADER.lower()) == marker:
                    return _ids(message)
            if not (token := page.get("nextPageToken")):
                break
        return None
