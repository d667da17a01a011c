"""Finds the Console's own links, so that an agent cannot reset its person's password and approve itself.

A link is found in four ways, because forwarding, wrapping and mail filters each destroy some of them:
by the words around it, its path, the letters of its key, and those letters in base64. Each way has a
quick test that rules out nearly every text before the slow pattern runs.
"""

import base64
import re
import string
from collections.abc import Iterator
from itertools import product

from ahocorasick_rs import BytesAhoCorasick

from connectors.mail.sign_in.cues import Span
from organizations.sign_in.link_marks import AFTER_LINK, BEFORE_LINK, LETTERS

# What wrapping and quoting put between two characters.
_WRAP = r"(?:=?[ \t]*+[\r\n][\s>|]*+|[ >]{1,12}+)?+"
_WRAPPING = (string.whitespace + "\x1c\x1d\x1e\x1f\x85\xa0?>|=").encode("latin-1")


def _wrapped(text: str) -> str:
    """Return a pattern that matches this text even when it was wrapped or quoted at any character."""
    return _WRAP.join(map(re.escape, text.replace(" ", "")))


# Up to a length that any filter's own link fits in, where the closing words are cut off.
_INTRODUCED = re.compile(
    rf"{_wrapped(BEFORE_LINK)}(?:.{{0,4000}}?(?=\s?{_wrapped(AFTER_LINK)})|.{{0,4000}})", re.DOTALL
)
_INTRODUCTION = BEFORE_LINK.replace(" ", "").lower().encode()

# On any host, also percent-encoded or rewritten inside a mail filter's redirect. Other sites use the same
# paths, so the token must begin as ours do: with the id of a user or an invitation, or with a key.
_SLASH = rf"{_WRAP}(?:[/_]|%(?:25)*2f|-2f){_WRAP}"
_UNDERSCORE = rf"{_WRAP}(?:_|[%-]{_WRAP}(?:2{_WRAP}5{_WRAP})*5{_WRAP}f)"
_TOKEN = r"(?-i:[A-Za-z0-9_-])"
_PATHS = {
    "accounts/password/reset/key": f"u{_UNDERSCORE}",
    "accounts/confirm-email": f"(?:[{LETTERS}]{_WRAP}){{6}}",
    "accounts/invitation": _wrapped("inv") + _UNDERSCORE,
}
_ACCOUNT_PATHS = "|".join(
    f"{_SLASH.join(map(_wrapped, path.split('/')))}{_SLASH}(?={start})" for path, start in _PATHS.items()
)
# As far as an invitation's token reaches, on however many lines.
_ACCOUNT_LINK = re.compile(rf"(?:{_ACCOUNT_PATHS})(?:{_TOKEN}{_WRAP}){{0,64}}{_TOKEN}\S*", re.IGNORECASE)
_ACCOUNT_HINT = re.compile(rb"accounts(?:[/_]|%(?:25)*2f|-2f)(?:password|confirm|invitation)")
# Many sites have a /setup/ page, so it counts only before 43 characters with a capital, like our token.
_SETUP_LINK = re.compile(
    rf"(?:/|%(?:25)*2[fF]){_WRAP}({_wrapped('setup')}(?i:{_SLASH})(?=[a-z0-9_\s>|-]{{0,200}}[A-Z])"
    rf"(?![a-z]+ [a-z]+ [a-z]+ )(?:{_TOKEN}{_WRAP}){{42}}{_TOKEN}(?!{_TOKEN}))"
)
_SETUP_HINT = re.compile(rb"setup(?<=[/f]setup)[/_%-]")

# Any 16 letters of a key, whatever signs, digits or escapes have come between them.
_KEY_LETTERS = LETTERS + LETTERS.upper()
_KEY_PIECE = re.compile(rf"[{_KEY_LETTERS}](?:(?:[%=][0-9A-F]{{2}}|[\W\d_])*+[{_KEY_LETTERS}]){{15,}}")
_KEY_LETTERS_AS_K = bytes.maketrans(_KEY_LETTERS.encode(), b"k" * len(_KEY_LETTERS))
_SKIPPED_IN_KEY = bytes(byte for byte in range(256) if not bytes([byte]).isalpha() or byte in b"ACDEF")

_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{24,}")
_DECODED = re.compile(rf"[{LETTERS}]{{16}}|accounts(?:/|%2F)invitation".encode())
# Base64 writes three characters as four, so an encoded link holds one of these, wherever it begins.
_ENCODED_PIECES = BytesAhoCorasick(
    [base64.b64encode(bytes(letters)) for letters in product(LETTERS.encode(), repeat=3)]
    + [base64.b64encode(b"invitation"[start : start + 6]) for start in range(3)]
)


def find_console_links(text: str) -> Iterator[Span]:
    """Yield where the text has the Console's account links. The spans may overlap, and come in no order."""
    raw = text.encode("latin-1", "replace")
    unwrapped = raw.translate(None, _WRAPPING).lower()
    if _INTRODUCTION in unwrapped:
        yield from (found.span() for found in _INTRODUCED.finditer(text))
    if _ACCOUNT_HINT.search(unwrapped):
        yield from (found.span() for found in _ACCOUNT_LINK.finditer(text))
    if _SETUP_HINT.search(unwrapped):
        yield from (found.span(1) for found in _SETUP_LINK.finditer(text))
    if b"k" * 16 in raw.translate(_KEY_LETTERS_AS_K, _SKIPPED_IN_KEY):
        yield from (found.span() for found in _KEY_PIECE.finditer(text) if _is_varied(found[0]))
    searched = 0
    for _, start, _ in _ENCODED_PIECES.find_matches_as_indexes(raw):
        if start >= searched:
            word_start = max(raw.rfind(b" ", searched, start), searched)
            searched = raw.find(b" ", start) % (len(raw) + 1)
            runs = _BASE64.finditer(text, word_start, searched)
            yield from (found.span() for found in runs if _is_encoded_link(found[0]))


def _is_varied(piece: str) -> bool:
    """Return whether a run of key letters has enough different ones to be a key, unlike a row of x's."""
    return len(set(piece.lower()) & set(LETTERS)) > 4


def _is_encoded_link(run: str) -> bool:
    """Return whether a run of base64 decodes to a piece of a Console link, from any starting point."""
    pieces = (run[start:] for start in range(4))
    return any(_DECODED.search(base64.urlsafe_b64decode(piece + "A" * (-len(piece) % 4))) for piece in pieces)
