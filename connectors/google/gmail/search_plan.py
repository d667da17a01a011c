"""Turns an agent's search into the one sent to Google, adding every label limit so that hidden mail is not listed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo

from connectors import dates
from connectors.errors import MailNotFound
from connectors.google.gmail import query
from connectors.google.gmail.query import NOTHING, Query, Term, all_of, any_of, negate
from connectors.mail.sign_in.vocabulary import PASSWORD_SEARCH_WORDS
from connectors.policy.labels import MARKS, PLACES, Labels, LabelVisibility, is_system

_SYSTEM_TERMS = {
    "INBOX": Term("in", "inbox"),
    "SENT": Term("in", "sent"),
    "DRAFT": Term("in", "drafts"),
    "SPAM": Term("in", "spam"),
    "TRASH": Term("in", "trash"),
    "CATEGORY_PERSONAL": Term("category", "primary"),
    "CATEGORY_SOCIAL": Term("category", "social"),
    "CATEGORY_PROMOTIONS": Term("category", "promotions"),
    "CATEGORY_UPDATES": Term("category", "updates"),
    "CATEGORY_FORUMS": Term("category", "forums"),
}
# Every mailbox has these, so naming one reveals nothing.
_SYSTEM_NAMES = {
    "inbox",
    "sent",
    "draft",
    "drafts",
    "spam",
    "trash",
    "chat",
    "chats",
    "unread",
    "starred",
    "important",
}
# These are states after `in:` and `is:`, but after `label:` could be the name of a person's label.
_STATES = {"anywhere", "archive", "read", "snoozed", "muted", "scheduled"}
_SYSTEM_IDS = {label_id.casefold(): label_id for label_id in (*PLACES, *MARKS)} | {"drafts": "DRAFT"}
_LABEL_OPERATORS = {"label", "l", "in", "is"}
# These match the text of a mail, in which a secret may stand. A plain word has the operator "".
_TEXT_OPERATORS = {"", "subject", "filename", "header"}
PASSWORD_WORDS = any_of(
    Term("", word, quoted=" " in word) for word in map(str.strip, PASSWORD_SEARCH_WORDS.split(","))
)
_DATE_OPERATORS = {"after": "after", "newer": "after", "before": "before", "older": "before"}
_BINS = {"SPAM", "TRASH"}
_SEPARATOR = re.compile(r'[\s"&()/{}|\\-]')


def _search_name(name: str) -> str:
    """Return a label's name as Gmail's search sees it. Search cannot tell apart two labels that share this."""
    return _SEPARATOR.sub("-", name.casefold())


def _by_search_name(labels: Labels) -> dict[str, list[str]]:
    """Group label ids by `_search_name`."""
    found = defaultdict(list)
    for label_id, name in labels.items():
        found[_search_name(name)].append(label_id)
    return found


def system_label(text: str) -> str | None:
    """Return the id of the system label that this text names, such as INBOX, or None."""
    return _SYSTEM_IDS.get(text.strip().casefold())


def find_label(text: str, labels: Labels) -> str:
    """Return the id of the one label that has this id or typed name, or raise `MailNotFound`."""
    wanted = "/".join(part.strip() for part in text.casefold().split("/"))
    if found := (text if text in labels else system_label(text)):
        return found
    exact = [label_id for label_id, name in labels.items() if name.casefold() in {wanted, text.casefold()}]
    similar = exact or _by_search_name(labels).get(_search_name(wanted), [])
    if len(similar) != 1:
        raise MailNotFound(f"There is no label {text!r}.")
    return similar[0]


@dataclass(frozen=True)
class Plan:
    """The arguments of messages.list. `q` is None when nothing can match."""

    q: str | None
    label_ids: tuple[str, ...]
    include_bins: bool


def mentioning_a_password(whole: Plan) -> Plan:
    """Return the same search, narrowed to mail that names a password or a code."""
    return replace(whole, q=whole.q and f"{whole.q} {query.render(PASSWORD_WORDS)}")


def with_epochs(typed: Query, where: tzinfo) -> Query:
    """Replace each date in a search with its timestamp in this time zone.

    Google would take a date as midnight in California.
    """

    def change(term: Term) -> Query:
        if term.operator not in _DATE_OPERATORS or (term.text.isdecimal() and len(term.text) > 8):
            return term
        return Term(
            _DATE_OPERATORS[term.operator], str(int(dates.moment(term.text, where, past=True).timestamp()))
        )

    return query.rewrite(typed, change)


def text_terms(typed: Query) -> list[str]:
    """Return the words and phrases that this search looks for in a mail's text, or excludes."""
    return [term.text for term in query.all_terms(typed) if term.operator in _TEXT_OPERATORS]


def _terms(label_ids: Iterable[str], labels: Labels) -> list[Query]:
    """Return a search term for each of these labels."""
    return [_SYSTEM_TERMS.get(i) or Term("label", labels[i], quoted=True) for i in sorted(label_ids)]


def _without_hidden_labels(typed: Query, visibility: LabelVisibility) -> Query:
    """Rewrite a search as if the hidden labels did not exist.

    A term that names one matches nothing, even on visible mail, and `has:userlabels` and `has:nouserlabels` count
    only visible labels.
    """
    visible = _by_search_name(visibility.visible_labels())

    def change(term: Term) -> Query:
        word = term.text.lower()
        if term.operator == "has" and word in {"userlabels", "nouserlabels"}:
            labelled = any_of(
                _terms((i for i in visibility.visible_labels() if not is_system(i)), visibility.labels)
            )
            return labelled if word == "userlabels" else negate(labelled)
        if term.operator not in _LABEL_OPERATORS or word in _SYSTEM_NAMES:
            return term
        if word in _STATES and term.operator in {"in", "is"}:
            return term
        return any_of(_terms(visible.get(_search_name(term.text), []), visibility.labels))

    return query.rewrite(typed, change)


def plan(
    typed: Query, label_filter: Sequence[str], visibility: LabelVisibility, *, console_address: str
) -> Plan:
    """Combine the agent's query, its label filter and the label rules into one search for Google.

    Chats and the Console's own mail are always excluded.
    """
    label_ids = {find_label(text, visibility.visible_labels()) for text in label_filter}
    include_bins = bool(label_ids & _BINS) or any(
        term.operator in _LABEL_OPERATORS and term.text.lower() in {"spam", "trash", "anywhere"}
        for term in query.wanted_terms(typed)
    )
    # Naming spam or trash in a search brings them in, so a limit names them only when they are in.
    left_out = set() if include_bins else _BINS
    clauses = [_without_hidden_labels(typed, visibility) if visibility.rules else typed]
    for allowed in visibility.required:
        choices = allowed - left_out
        if len(choices) == 1:
            label_ids |= choices
        elif choices.isdisjoint(label_ids):
            clauses.append(any_of(_terms(choices, visibility.labels)))
    if visibility.blocked:
        # Excluding a label that shares its search name with a visible one would lose visible mail.
        shared = {_search_name(name) for i, name in visibility.labels.items() if i not in visibility.blocked}
        blocked = (
            i for i in visibility.blocked - left_out if _search_name(visibility.labels[i]) not in shared
        )
        clauses += map(negate, _terms(blocked, visibility.labels))
    whole = all_of([*clauses, negate(Term("is", "chat")), negate(Term("from", console_address))])
    impossible = whole == NOTHING or not visibility.blocked.isdisjoint(label_ids)
    return Plan(None if impossible else query.render(whole), tuple(sorted(label_ids)), include_bins)
