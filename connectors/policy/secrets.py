"""`SecretFilter`: decides what an agent is given of sign-in codes and links.

`connectors.mail.sign_in` recognizes them.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

from connectors.mail import sign_in

WITHHELD = (
    "Mail with sign-in codes, sign-in links or password resets is withheld unless its holder allows it."
)

# How much of a text is taken as the context of its title. It may say what a number in the title is for.
OPENING_CHARS = 1000

# A text, and other text of the same mail or event that may say what a number or link in it is for.
Text = tuple[str, str]

# Words as a search sees them. In Chinese and Japanese, which have no spaces, each character is one.
_WORD = re.compile(r"[^\W_\u3040-\u9fff]+|[\u3040-\u9fff]")


def _words(text: str) -> str:
    """Return a text's case-folded words with a space at each end, so that `in` matches only whole words."""
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def _has_a_word(code: str) -> bool:
    """Return whether a search for an ordinary word could match a part of this code, as "otter" in "otter-4417"."""
    return any(not sign_in.looks_like_secret(word) for word in _words(code).split())


@dataclass(frozen=True)
class SecretFilter:
    """Hides and masks sign-in secrets for one tool call."""

    # The holder lets this agent have other services' secrets. The Console's own links are masked even so.
    allowed: bool
    _scanner: sign_in.Scanner = field(default_factory=sign_in.Scanner, init=False, repr=False, compare=False)

    def hides(self, subject: str, snippet: str) -> bool:
        """Return whether this whole mail is withheld.

        Only the subject and snippet count, because a search row has no more and must agree with a read.
        """
        return not self.allowed and sign_in.is_sign_in_mail(subject, snippet, self._scanner)

    def mask(self, text: str, context: str = "") -> str:
        """Replace the secrets in a text with markers. `context` is other text of the same mail or event."""
        return self._scanner.mask(text, context=context, only_console=self.allowed)

    def checks_every_match(self, terms: Iterable[str]) -> bool:
        """Return whether every match of this search must have its body checked for secrets.

        That is so when a term could be a guess at any secret, as a number could.
        """
        return not self.allowed and any(map(sign_in.looks_like_secret, terms))

    def would_confirm(
        self, terms: Sequence[str], *, shown: Sequence[Text], not_shown: Iterable[Text] = ()
    ) -> bool:
        """Return whether listing this mail or event for a search could tell the agent anything about a secret in it.

        Google matches the unmasked text, so a right guess would list it, and a right guess after a minus sign
        would not. An item with a secret is therefore left out for right and wrong guesses alike, unless all the
        terms stand in the text that the agent can read anyway. `not_shown` is what only Google searches.
        """
        if self.allowed or not (terms := self.unreadable(terms, shown)):
            return False
        secrets = (
            (one.kind, text[one.start : one.end])
            for text, context in chain(shown, not_shown)
            for one in self._scanner.find(text, context=context)
        )
        if self.checks_every_match(terms):
            return any(secrets)
        return any(kind is sign_in.Kind.CODE and _has_a_word(value) for kind, value in secrets)

    def unreadable(self, terms: Iterable[str], shown: Iterable[Text]) -> list[str]:
        """Return the search terms that the agent cannot find in these texts once they are masked."""
        readable = "".join(_words(self.mask(text, context)) for text, context in shown)
        return [term for term in terms if _words(term) not in readable]
