"""`VisibleMailbox`: a Gmail mailbox as one agent may see it.

A tool holds nothing else, so no tool has to remember a check. Every method fetches from the store, drops hidden
mail in `_visible`, and masks what is left before it returns. A hidden message, conversation or label answers
exactly as a missing one does.
"""

import re
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache, partial

from django.conf import settings

from connectors.errors import GoogleRejectedInput, MailNotFound
from connectors.google.calendar import VisibleCalendar
from connectors.google.gmail import messages, paging, parents, query, search_plan
from connectors.google.gmail.label_filter import LabelFilter
from connectors.google.gmail.messages import Message
from connectors.google.gmail.query import Query, Term, all_of
from connectors.google.gmail.search_plan import Plan
from connectors.google.gmail.store import GmailStore
from connectors.google.gmail.writer import GmailWriter
from connectors.google.requester import Resource
from connectors.mail.addresses import parse_address
from connectors.policy.labels import Labels, LabelVisibility
from connectors.policy.secrets import SecretFilter

_EXAMPLE_ROWS = 25
# In a busy mailbox the newest mail may have no sign-in mail in it, so mail with such a subject is searched too.
_LIKELY_SIGN_IN = query.rewrite(search_plan.PASSWORD_WORDS, lambda term: replace(term, operator="subject"))


class _LabelsChanged(Exception):
    """The search was planned with label names that are out of date."""


class VisibleMailbox:
    """One tool call's access to a mailbox, with the label rules applied and sign-in secrets withheld."""

    def __init__(
        self,
        store: GmailStore,
        labels: LabelFilter,
        secrets: SecretFilter,
        calendar: VisibleCalendar,
        writer: GmailWriter,
    ) -> None:
        self._store, self._labels, self._secrets = store, labels, secrets
        self.connection_id, self.calendar, self._writer = store.connection_id, calendar, writer

    @property
    def withholds_sign_in_mail(self) -> bool:
        return not self._secrets.allowed

    def _visible(self, found: Sequence[Resource], *, whole_thread: bool = False) -> list[Message]:
        """Return the fetched messages that exist for the agent. This is the only place that decides it.

        It drops what the label rules hide, sign-in mail, and the Console's own mail.
        """
        by_labels = self._labels.visible_in_thread if whole_thread else self._labels.visible
        shown, sign_in_ids = [], []
        for message in map(Message, by_labels(found)):
            if self._secrets.hides(message.subject, message.snippet):
                sign_in_ids.append(message.id)
            elif not _is_from_console(message.sender):
                shown.append(message)
        if sign_in_ids:
            self._store.remember_sign_in_ids(sign_in_ids)
        return shown

    def _fetch(
        self, ids: Sequence[str], headers: Sequence[str], *, whole: Container[str] = ()
    ) -> list[Message]:
        """Fetch messages and return the visible ones. Those in `whole` have bodies, and the rest only `headers`."""
        self._labels.prepare()
        return self._visible(self._store.messages(ids, headers, whole=whole))

    @staticmethod
    def _one_or_not_found(found: list[Message]) -> Message:
        if not found:
            raise MailNotFound
        return found[0]

    # Reading

    def labels(self) -> Labels:
        """Return the name of each label that the agent may see, by its id."""
        return self._labels.visibility.visible_labels()

    def rows(self, ids: Sequence[str]) -> list[Resource]:
        """Return a search row for each of these messages that exists and is visible."""
        return [messages.row(one, self._secrets.mask) for one in self._fetch(ids, messages.ROW_HEADERS)]

    def summary(self, message_id: str) -> Resource:
        """Return a message's headers and snippet, without its body."""
        message = self._one_or_not_found(self._fetch([message_id], messages.READ_HEADERS))
        return messages.summary(message, self._secrets.mask)

    def message(self, message_id: str, *, offset: int, max_chars: int) -> Resource:
        """Return a message with up to `max_chars` of its text, starting at `offset`."""
        message = self._one_or_not_found(self._fetch([message_id], (), whole=[message_id]))
        return messages.whole(self._store, message, self._secrets.mask, offset=offset, limit=max_chars)

    def thread(
        self, thread_id: str, *, skip: int, max_messages: int, max_chars: int, max_chars_each: int
    ) -> tuple[list[Resource], bool]:
        """Return as many of a conversation's messages as fit the limits, oldest first, and whether more follow."""
        self._labels.prepare(whole_thread=True)
        if not (visible := self._visible(self._store.thread(thread_id), whole_thread=True)):
            raise MailNotFound
        page: list[Resource] = []
        room, limit = max_chars, min(max_chars_each, max_chars)
        for message in visible[skip : skip + max_messages]:
            read = messages.whole(self._store, message, self._secrets.mask, offset=0, limit=limit)
            room -= len(read["body"]["text"])
            if room < 0:
                break
            page.append(read)
        return page, skip + len(page) < len(visible)

    # Replying

    def parent_by_id(self, message_id: str, account_email: str) -> Resource:
        """Return the recipients, subject and threading headers for a reply to this message."""
        self._labels.prepare()
        found, aliases = self._store.message_and_aliases(message_id, parents.HEADERS)
        return parents.describe(
            self._one_or_not_found(self._visible(found)), [account_email, *aliases], self._secrets.mask
        )

    def parent_by_header(self, header: str, account_email: str) -> Resource | None:
        """Return what `parent_by_id` does for the message that has this Message-ID header.

        If there is none, it returns None. Under label rules it raises `MailNotFound` instead, because the message
        may be a hidden one.
        """
        wanted = all_of([Term("rfc822msgid", header.strip("<>")), Term("in", "anywhere")])
        rows, _ = self.search(wanted, (), start=paging.Position(), size=1)
        if rows:
            return self.parent_by_id(rows[0]["id"], account_email)
        if self._labels.has_rules:
            raise MailNotFound
        return None

    # Changing. A method that changes existing mail must first drop the ids of hidden mail, as `rows` does.

    def send(self, message: Resource) -> Resource:
        """Send a new mail, given as a Gmail message resource, and return its ids."""
        return self._writer.send(message)

    def save_draft(self, message: Resource) -> Resource:
        return self._writer.save_draft(message)

    def find_marked(self, marker: str, *, is_draft: bool, around: datetime) -> Resource | None:
        """The ids of the mail or draft that the write with this marker created, if it can be found."""
        return self._writer.find_marked(marker, label="DRAFT" if is_draft else "SENT", around=around)

    # Searching

    def search(
        self, typed: Query, label_filter: Sequence[str], *, start: paging.Position, size: int
    ) -> tuple[list[Resource], paging.Position | None]:
        """Return one page of rows for the agent's query, and the position of the next page if there is one.

        `label_filter` has the names or ids of labels that each message must have.
        """
        plan_for = partial(search_plan.plan, typed, label_filter, console_address=_console_address())
        page_for = partial(self._page, terms=search_plan.text_terms(typed), start=start, size=size)
        if not self._labels.has_rules and all(map(search_plan.system_label, label_filter)):
            return page_for(plan_for(LabelVisibility([], {})))
        # Planning with the labels as last seen saves a round trip. The present ones come with the first list.
        last_seen = self._labels.last_seen_visibility()
        try:
            plan = plan_for(last_seen)
            return page_for(plan, is_current=lambda: plan == plan_for(self._labels.visibility))
        except (_LabelsChanged, MailNotFound, GoogleRejectedInput):
            # A label may have been made, renamed or deleted since.
            if last_seen.labels == self._labels.visibility.labels:
                raise
        return page_for(plan_for(self._labels.visibility))

    def _page(
        self,
        plan: Plan,
        *,
        is_current: Callable[[], bool] = lambda: True,
        terms: Sequence[str],
        start: paging.Position,
        size: int,
    ) -> tuple[list[Resource], paging.Position | None]:
        """Run a planned search, and return one page of visible rows and the position of the next.

        `terms` are the words searched for. It raises `_LabelsChanged` if `is_current` finds the plan out of date.
        """
        sign_in_ids = self._store.known_sign_in_ids() if self.withholds_sign_in_mail else ()
        checks_all = self._secrets.checks_every_match(terms)
        # The matches whose bodies must be checked for a secret that the search could confirm.
        to_check: set[str] = set()
        has_fetched = False

        def list_page(token: str, count: int) -> tuple[list[Resource], str | None]:
            page, to_check_here = self._list(plan, token, count, terms)
            if not is_current():
                raise _LabelsChanged
            to_check.update(message["id"] for message in to_check_here)
            return page.get("messages", []), page.get("nextPageToken")

        def is_known_hidden(listed: Resource) -> bool:
            return listed["id"] in sign_in_ids or listed["threadId"] in self._labels.known_blocked_threads()

        def fetch_visible(ids: Sequence[str]) -> list[Message]:
            nonlocal has_fetched
            has_fetched = True
            found = self._fetch(ids, messages.ROW_HEADERS, whole=to_check)
            return [one for one in found if not (one.id in to_check and self._would_confirm(one, terms))]

        found, rest = paging.page(
            list_page, is_known_hidden=is_known_hidden, fetch_visible=fetch_visible, start=start, size=size
        )
        if checks_all and not has_fetched:
            # A right guess at a code takes a second round trip, so a wrong one must not be answered sooner.
            self._store.ping()
        return [messages.row(message, self._secrets.mask) for message in found], rest

    def _list(
        self, plan: Plan, token: str, count: int, terms: Sequence[str]
    ) -> tuple[Resource, list[Resource]]:
        """List one page of matches, and return it with those that may have matched on a secret in the body.

        Fetching a body to check it costs three times the quota. Ordinary words can only match a secret that is
        made of words, so for them Google is asked, in the same batch, which matches name a password or a code at
        all.
        """
        if plan.q is None:
            return {}, []
        is_checked = bool(terms) and self.withholds_sign_in_mail
        # A page token belongs to one search, so the second search can only go with the first page.
        if is_checked and not token and not self._secrets.checks_every_match(terms):
            page, with_label = self._store.list_messages(
                [plan, search_plan.mentioning_a_password(plan)], "", count
            )
            # If Google cut the second list short, any of the first list's matches could be missing from it.
            if not with_label.get("nextPageToken") or len(with_label.get("messages", [])) >= count:
                return page, with_label.get("messages", [])
        else:
            [page] = self._store.list_messages([plan], token, count)
        return page, page.get("messages", []) if is_checked else []

    def _would_confirm(self, message: Message, terms: Sequence[str]) -> bool:
        """Return whether listing this message would tell the agent that its search terms match a secret in it."""
        # Reading the body takes time, and is needless if the row itself shows why the message matched.
        not_in_row = self._secrets.unreadable(terms, messages.row_texts(message))
        if not not_in_row:
            return False
        shown, not_shown = messages.searched_texts(self._store, message)
        return self._secrets.would_confirm(not_in_row, shown=shown, not_shown=not_shown)


def _console_address() -> str:
    """Return the address from which the Console sends its own mail, in lower case."""
    return _bare_address(settings.DEFAULT_FROM_EMAIL)


@lru_cache(maxsize=1)  # Validating an address is slow, and this one is needed for every message.
def _bare_address(sender: str) -> str:
    return parse_address(sender).key if "<" in sender else sender.lower()


def _is_from_console(from_header: str) -> bool:
    """Return whether a From header has the Console's address.

    Such mail is always hidden: an agent that could reset its person's password could approve itself.
    """
    address, header = _console_address(), from_header.lower()
    return address in header and address in re.split(r'[\s<>",;()]+', header)


def sign_in_examples(mailbox: VisibleMailbox) -> list[Resource]:
    """Return recent mail that has sign-in secrets, newest first, to show its holder what is withheld.

    `mailbox` must be one that allows sign-in mail. The secrets in the result are masked.
    """
    withholding = SecretFilter(allowed=False)
    found = {}
    for wanted in (query.EVERYTHING, _LIKELY_SIGN_IN):
        for row in mailbox.search(wanted, (), start=paging.Position(), size=_EXAMPLE_ROWS)[0]:
            subject, snippet = row["subject"], row["snippet"]
            masked = withholding.mask(subject, snippet), withholding.mask(snippet, subject)
            hidden = withholding.hides(subject, snippet)
            if hidden or masked != (subject, snippet):
                found[row["id"]] = {
                    "from": row["from"],
                    "subject": masked[0],
                    "date": row["date"],
                    "hidden": hidden,
                }
    return sorted(found.values(), key=lambda row: row["date"], reverse=True)
