"""Search: a full page of visible mail, and a cursor only when there is more of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from googleapiclient.http import HttpRequest

from connectors.errors import GoogleRejectedInput, GoogleUnavailable, MailNotFound, SearchTooWide
from connectors.google.gmail import own_mail, search_plan
from connectors.google.gmail.mailbox import Mailbox
from connectors.google.gmail.query import Query
from connectors.google.gmail.search_plan import Plan
from connectors.google.services import api
from connectors.google.session import Resource

# Google's search leaves hidden mail out, so these are reached only where it cannot express a rule.
MAX_DISCARDED = 200
MAX_LISTS = 50
# The least to list at a time when filling a page, and so the most ids that a cursor carries.
_REFILL = 5


@dataclass(frozen=True)
class Position:
    # Google's token for what follows: "" at the start, None when nothing does.
    token: str | None = ""
    # Visible messages already listed, for which the last page had no room.
    carried: Sequence[str] = ()


class _LabelsChanged(Exception):
    """The plan was made from label names that are out of date."""


def metadata(message_id: str, headers: Sequence[str]) -> HttpRequest:
    fields = "id,threadId,labelIds,snippet,internalDate,payload/headers"
    return api().messages.get(
        userId="me", id=message_id, format="metadata", metadataHeaders=list(headers), fields=fields
    )


def _list(mailbox: Mailbox, plan: Plan, token: str, count: int) -> tuple[list[str], str | None]:
    if plan.q is None:
        return [], None
    page = mailbox.session.read(
        api().messages.list(
            userId="me",
            q=plan.q,
            labelIds=list(plan.label_ids) or None,
            includeSpamTrash=plan.include_bins or None,
            maxResults=count,
            pageToken=token or None,
            fields="messages/id,nextPageToken",
        )
    )
    if page is None:
        raise GoogleUnavailable
    return [message["id"] for message in page.get("messages", [])], page.get("nextPageToken")


def _scan(
    mailbox: Mailbox,
    make_plan: Callable[[], Plan],
    start: Position,
    size: int,
    headers: Sequence[str],
    labelled: bool,
) -> tuple[list[Resource], Position | None]:
    plan, token, ids = make_plan(), start.token, list(start.carried)
    rows: list[Resource] = []
    discarded = 0
    for number in range(MAX_LISTS):
        # One row past the page shows whether there is more.
        short = size + 1 - len(rows) - len(ids)
        if short > 0 and token is not None:
            listed, token = _list(mailbox, plan, token, max(short, _REFILL) if number else short)
            ids += listed
        answers = mailbox.fetch([metadata(message_id, headers) for message_id in ids], with_labels=labelled)
        if labelled and make_plan() != plan:
            raise _LabelsChanged
        shown = [message for message in answers if message and mailbox.shows(message)]
        rows += shown
        discarded += len(ids) - len(shown)
        if len(rows) > size:
            return rows[:size], Position(token, [message["id"] for message in rows[size:]])
        if token is None:
            return rows, None
        if discarded > MAX_DISCARDED:
            break
        ids = []
    raise SearchTooWide


def search(
    mailbox: Mailbox,
    typed: Query,
    label_filter: Sequence[str],
    *,
    start: Position,
    size: int,
    headers: Sequence[str],
) -> tuple[list[Resource], Position | None]:
    def make_plan() -> Plan:
        return search_plan.plan(
            typed, label_filter, mailbox.sight, console_address=own_mail.console_address()
        )

    labelled = mailbox.is_restricted or not all(map(search_plan.system_label, label_filter))
    if labelled:
        mailbox.recall_labels()
    for _ in range(3):
        guessed = labelled and not mailbox.has_fresh_labels
        try:
            return _scan(mailbox, make_plan, start, size, headers, labelled)
        except _LabelsChanged:
            continue
        except (MailNotFound, GoogleRejectedInput):
            # A label may be newer than our memory of the names, or gone since.
            if not guessed:
                raise
            mailbox.fresh_labels()
    raise GoogleUnavailable("The account's labels kept changing during the search.")
