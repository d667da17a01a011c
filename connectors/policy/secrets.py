"""What an agent is given of sign-in codes and links. `connectors.mail.sign_in` recognizes them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from connectors.mail import sign_in

WITHHELD = (
    "Mail with sign-in codes, sign-in links or password resets is withheld unless its holder allows it."
)

# How much of a text is taken as the context of its title. It may say what a number in the title is for.
OPENING_CHARS = 1000

# Words as a search sees them. In Chinese and Japanese, which have no spaces, each character is one.
_WORD = re.compile(r"[^\W_\u3040-\u9fff]+|[\u3040-\u9fff]")


def _words(text: str) -> str:
    """With a space at each end, so that `in` matches only whole words and phrases."""
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def _has_a_word(code: str) -> bool:
    """Whether a search for an ordinary word could match a part of this code, as "otter" in "otter-4417"."""
    return any(not sign_in.looks_like_secret(word) for word in _words(code).split())


@dataclass(frozen=True)
class SecretFilter:
    # The holder lets this agent have other services' secrets. The Console's own links are masked even so.
    allowed: bool

    def hides(self, subject: str, snippet: str) -> bool:
        """Whether this whole mail is withheld. A search row has no more than this, and must agree with a read."""
        return not self.allowed and sign_in.is_sign_in_mail(subject, snippet)

    def mask(self, text: str, context: str = "") -> str:
        """`context` is other text of the same mail or event, which may say what a number or link is for."""
        return sign_in.mask(text, context=context, only_console=self.allowed)

    def is_guess(self, terms: Iterable[str]) -> bool:
        """Whether a search for these terms may be a guess at a secret, so that each match must be checked."""
        return not self.allowed and any(map(sign_in.looks_like_secret, terms))

    def must_check_body(self, terms: Sequence[str], subject: str, snippet: str) -> bool:
        """Whether a search's match could be due to a secret in the body, which `would_confirm` then decides.

        Some codes are made of words, so ordinary words count too if the mail seems to be about signing in.
        """
        if self.allowed or not terms:
            return False
        if not (self.is_guess(terms) or sign_in.mentions_signing_in(f"{subject}\n{snippet}")):
            return False
        return bool(self._unseen(terms, self.mask(subject, snippet), self.mask(snippet, subject)))

    def would_confirm(self, terms: Sequence[str], title: str, text: str, *more: str) -> bool:
        """Whether listing this mail or event for a search could tell anything about a secret masked in it.

        Google matches the unmasked text, so a right guess would list it, and a right guess after a minus sign
        would not. An item with a secret is therefore left out for right and wrong guesses alike, unless all
        the terms stand in the text that the agent can read anyway.
        """
        if self.allowed or not terms:
            return False
        parts = [(title, text[:OPENING_CHARS]), *((part, title) for part in (text, *more))]
        secrets = [
            (one.kind, part[one.start : one.end])
            for part, context in parts
            for one in sign_in.find(part, context=context)
        ]
        if not secrets:
            return False
        unseen = self._unseen(terms, *(self.mask(part, context) for part, context in parts))
        has_word_code = any(kind is sign_in.Kind.CODE and _has_a_word(value) for kind, value in secrets)
        return self.is_guess(unseen) or (bool(unseen) and has_word_code)

    @staticmethod
    def _unseen(terms: Iterable[str], *readable: str) -> list[str]:
        words = "".join(map(_words, readable))
        return [term for term in terms if _words(term) not in words]
