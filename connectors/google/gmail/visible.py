"""A mailbox as one agent may see it. This is all that a tool holds, so no tool has to remember a check.

Every method fetches from the store, drops hidden mail in `_visible`, and masks what is left before it returns.
A hidden message, conversation or label answers exactly as a missing one does.
"""

from collections.abc import Callable, Sequence
from functools import partial

from connectors.errors import GoogleRejectedInput, MailNotFound
from connectors.google.calendar import VisibleCalendar
from connectors.google.gmail import memory, messages, own_mail, paging, parents, search_plan
from connectors.google.gmail.label_filter import LabelFilter
from connectors.google.gmail.query import Query, Term, all_of
from connectors.google.gmail.search_plan import Plan
from connectors.google.gmail.store import GmailStore
from connectors.google.session import Resource
from connectors.mail.reading import headers_of, snippet_of
from connectors.policy.labels import Labels, Sight
from connectors.policy.secrets import SecretFilter

# How many ids of sign-in mail are remembered for each mailbox, so that searches need not fetch it again.
_REMEMBERED_SIGN_IN_IDS = 5000
# How much of a body a search checks for secrets.
_CHECKED_CHARS = 200_000


class _LabelsChanged(Exception):
    """The search was planned with label names that are out of date."""


class VisibleMailbox:
    def __init__(
        self, store: GmailStore, labels: LabelFilter, secrets: SecretFilter, calendar: VisibleCalendar
    ) -> None:
        self._store, self._labels, self._secrets = store, labels, secrets
        self.connection_id, self.calendar = store.connection_id, calendar
        self._sign_in_key = ("sign-in mail", self.connection_id)

    @property
    def withholds_sign_in_mail(self) -> bool:
        return not self._secrets.allowed

    def _visible(self, found: Sequence[Resource], *, whole_thread: bool = False) -> list[Resource]:
        """The one place that decides which fetched messages exist for the agent."""
        by_labels = self._labels.visible_in_thread if whole_thread else self._labels.visible
        shown, sign_in_ids = [], []
        for message in by_labels(found):
            headers = headers_of(message)
            if self._secrets.hides(headers.get("subject", ""), snippet_of(message)):
                sign_in_ids.append(message["id"])
            elif not own_mail.is_from_console(headers.get("from", "")):
                shown.append(message)
        if sign_in_ids:
            known = dict.fromkeys((*(memory.recall(self._sign_in_key) or ()), *sign_in_ids))
            memory.remember(self._sign_in_key, dict.fromkeys(list(known)[-_REMEMBERED_SIGN_IN_IDS:]))
        return shown

    def _fetch(self, ids: Sequence[str], headers: Sequence[str] | None) -> list[Resource]:
        self._labels.prepare()
        return self._visible(self._store.messages(ids, headers))

    @staticmethod
    def _only(found: list[Resource]) -> Resource:
        if not found:
            raise MailNotFound
        return found[0]

    # Reading

    def labels(self) -> Labels:
        return self._labels.sight.visible_labels()

    def rows(self, ids: Sequence[str]) -> list[Resource]:
        """A search row for each of these messages that exists."""
        return [messages.row(one, self._secrets.mask) for one in self._fetch(ids, messages.ROW_HEADERS)]

    def summary(self, message_id: str) -> Resource:
        """A message without its body."""
        message = self._only(self._fetch([message_id], messages.READ_HEADERS))
        return messages.summary(message, self._secrets.mask)

    def message(self, message_id: str, *, offset: int, max_chars: int) -> Resource:
        message = self._only(self._fetch([message_id], None))
        return messages.whole(self._store, message, self._secrets.mask, offset=offset, limit=max_chars)

    def thread(
        self, thread_id: str, *, skip: int, max_messages: int, max_chars: int, max_chars_each: int
    ) -> tuple[list[Resource], bool]:
        """As many of a conversation's messages as fit the limits, oldest first, and whether more follow."""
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
        """What a reply to this message needs to know."""
        self._labels.prepare()
        found, aliases = self._store.message_and_aliases(message_id, parents.HEADERS)
        return parents.describe(
            self._only(self._visible(found)), [account_email, *aliases], self._secrets.mask
        )

    def parent_by_header(self, header: str, account_email: str) -> Resource | None:
        """None if there is no message with this Message-ID. Under label rules, that is refused instead."""
        wanted = all_of([Term("rfc822msgid", header.strip("<>")), Term("in", "anywhere")])
        rows, _ = self.search(wanted, (), start=paging.Position(), size=1)
        if rows:
            return self.parent_by_id(rows[0]["id"], account_email)
        if self._labels.has_rules:
            raise MailNotFound
        return None

    # Searching

    def search(
        self, typed: Query, label_filter: Sequence[str], *, start: paging.Position, size: int
    ) -> tuple[list[Resource], paging.Position | None]:
        """One page of rows. `label_filter` has the names or ids of labels that each message must have."""
        plan_for = partial(search_plan.plan, typed, label_filter, console_address=own_mail.console_address())
        page_for = partial(self._page, terms=search_plan.text_terms(typed), start=start, size=size)
        if not self._labels.has_rules and all(map(search_plan.system_label, label_filter)):
            return page_for(plan_for(Sight([], {})))
        # Planning with the labels as last seen saves a round trip. The present ones come with the first list.
        guess = self._labels.guess_sight()
        try:
            plan = plan_for(guess)
            return page_for(plan, is_current=lambda: plan == plan_for(self._labels.sight))
        except (_LabelsChanged, MailNotFound, GoogleRejectedInput):
            # A label may be newer than the guess, renamed or gone.
            if guess.labels == self._labels.sight.labels:
                raise
        return page_for(plan_for(self._labels.sight))

    def _page(
        self,
        plan: Plan,
        *,
        is_current: Callable[[], bool] = lambda: True,
        terms: Sequence[str],
        start: paging.Position,
        size: int,
    ) -> tuple[list[Resource], paging.Position | None]:
        sign_in_ids = (self.withholds_sign_in_mail and memory.recall(self._sign_in_key)) or ()
        is_guess, has_fetched = self._secrets.is_guess(terms), False

        def list_page(token: str, count: int) -> tuple[list[Resource], str | None]:
            listed = self._store.list_messages(plan, token, count)
            if not is_current():
                raise _LabelsChanged
            return listed

        def is_known_hidden(listed: Resource) -> bool:
            return listed["id"] in sign_in_ids or listed["threadId"] in self._labels.known_blocked_threads()

        def fetch_visible(ids: Sequence[str]) -> list[Resource]:
            nonlocal has_fetched
            has_fetched = True
            return self._matches(ids, terms, is_guess=is_guess)

        found, rest = paging.page(
            list_page, is_known_hidden=is_known_hidden, fetch_visible=fetch_visible, start=start, size=size
        )
        if is_guess and not has_fetched:
            # A right guess takes a second round trip, so a wrong one must not be answered sooner.
            self._store.ping()
        return [messages.row(message, self._secrets.mask) for message in found], rest

    def _matches(self, ids: Sequence[str], terms: Sequence[str], *, is_guess: bool) -> list[Resource]:
        """The visible ones of these search matches, without those that would confirm a masked secret."""
        # A guess usually needs the bodies, so they are fetched at once. Other searches seldom do.
        found = self._fetch(ids, None if is_guess else messages.ROW_HEADERS)
        if not terms:
            return found
        to_check = [
            one for one in found if self._secrets.must_check_body(terms, *messages.subject_and_snippet(one))
        ]
        if not is_guess:
            to_check = self._store.messages([message["id"] for message in to_check], None)
        confirming = {message["id"] for message in to_check if self._would_confirm(message, terms)}
        return [message for message in found if message["id"] not in confirming]

    def _would_confirm(self, message: Resource, terms: Sequence[str]) -> bool:
        subject, snippet = messages.subject_and_snippet(message)
        body = messages.body_of(self._store, message, _CHECKED_CHARS)
        # Gmail also searches the names of attachments, and the hidden preview text that a snippet may hold.
        names = (one.name for one in body.attachments)
        return self._secrets.would_confirm(terms, subject, body.text[:_CHECKED_CHARS], snippet, *names)
