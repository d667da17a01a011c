"""Finds examples of sign-in mail, to show its holder what is withheld."""

from dataclasses import replace

from connectors.google.gmail import paging, query
from connectors.google.gmail.search_plan import PASSWORD_WORDS
from connectors.google.gmail.visible import VisibleMailbox
from connectors.google.session import Resource
from connectors.policy.secrets import SecretFilter

_ROWS = 25
# In a busy mailbox the newest mail may have no example, so mail with such a subject is looked at too.
_LIKELY = query.rewrite(PASSWORD_WORDS, lambda term: replace(term, operator="subject"))
_WITHHOLDING = SecretFilter(allowed=False)


def recent(mailbox: VisibleMailbox) -> list[Resource]:
    """Rows with their secrets masked, newest first. `mailbox` must be one that allows sign-in mail."""
    found = {}
    for wanted in (query.EVERYTHING, _LIKELY):
        for row in mailbox.search(wanted, (), start=paging.Position(), size=_ROWS)[0]:
            subject, snippet = row["subject"], row["snippet"]
            masked = _WITHHOLDING.mask(subject, snippet), _WITHHOLDING.mask(snippet, subject)
            hidden = _WITHHOLDING.hides(subject, snippet)
            if hidden or masked != (subject, snippet):
                found[row["id"]] = {
                    "from": row["from"],
                    "subject": masked[0],
                    "date": row["date"],
                    "hidden": hidden,
                }
    return sorted(found.values(), key=lambda row: row["date"], reverse=True)
