"""An agent must not be able to reset its person's Console password, and then approve itself.

The Console's own mail is hidden. In any other text a link is found in four ways, because forwarding,
wrapping and mail filters each destroy some of them: by the words around it, its path, the letters of
its key, and those letters in base64.
"""

import base64
import re

from django.conf import settings

from connectors.mail.addresses import parse_address
from organizations.sign_in import keys

MASK = "[Console account link hidden]"
# What wrapping and quoting put between two characters.
_WRAP = r"(?:=?[ \t]*+[\r\n][\s>|]*+|[ >]{1,12}+)?+"


def _wrapped(text: str) -> str:
    return _WRAP.join(map(re.escape, text.replace(" ", "")))


# Up to a length that any filter's own link fits in, where the closing words are cut off.
_INTRODUCED = re.compile(
    rf"{_wrapped(keys.BEFORE_LINK)}(?:.{{0,4000}}?(?={_wrapped(keys.AFTER_LINK)})|.{{0,4000}})", re.DOTALL
)

# On any host, also percent-encoded or rewritten inside a mail filter's redirect.
_SLASH = rf"{_WRAP}(?:[/_]|%(?:25)*2f|-2f){_WRAP}"
_TOKEN = r"(?-i:[A-Za-z0-9_-])"
_PATHS = ("accounts/password/reset/key", "accounts/confirm-email", "accounts/invitation")
_ACCOUNT_PATHS = "|".join(_SLASH.join(map(_wrapped, path.split("/"))) for path in _PATHS)
# As far as an invitation's token reaches, on however many lines.
_ACCOUNT_LINK = re.compile(
    rf"(?:{_ACCOUNT_PATHS}){_SLASH}(?:{_TOKEN}{_WRAP}){{0,64}}{_TOKEN}\S*", re.IGNORECASE
)
# Many sites have a /setup/ page, so it counts only before 43 characters with a capital, like our token.
_SETUP_LINK = re.compile(
    rf"(?:/|%(?:25)*2[fF]){_WRAP}{_wrapped('setup')}(?i:{_SLASH})(?=[a-z0-9_\s>-]{{0,200}}[A-Z])"
    rf"(?![a-z]+ [a-z]+ [a-z]+ )(?:{_TOKEN}{_WRAP}){{42}}{_TOKEN}(?!{_TOKEN})"
)

# Any 16 letters of a key, whatever signs, digits or escapes have come between them.
_LETTER = f"[{keys.LETTERS}{keys.LETTERS.upper()}]"
_KEY_PIECE = re.compile(rf"{_LETTER}(?:(?:[%=][0-9A-F]{{2}}|[\W\d_])*+{_LETTER}){{15,}}")
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{24,}")
_DECODED = re.compile(rf"[{keys.LETTERS}]{{16}}|accounts(?:/|%2F)invitation".encode())


def console_address() -> str:
    sender: str = settings.DEFAULT_FROM_EMAIL
    return parse_address(sender).key if "<" in sender else sender.lower()


def is_from_console(from_header: str) -> bool:
    return console_address() in re.split(r'[\s<>",;()]+', from_header.lower())


def _mask_if_varied(found: re.Match[str]) -> str:
    """A row of x's is not a key."""
    return MASK if len(set(found[0].lower()) & set(keys.LETTERS)) > 4 else found[0]


def _mask_if_encoded_link(found: re.Match[str]) -> str:
    for start in range(4):
        piece = found[0][start:]
        if _DECODED.search(base64.urlsafe_b64decode(piece + "A" * (-len(piece) % 4))):
            return MASK
    return found[0]


def mask_account_links(text: str) -> str:
    text = _INTRODUCED.sub(f"{MASK} ", text)
    text = _SETUP_LINK.sub(f"/{MASK}", _ACCOUNT_LINK.sub(MASK, text))
    return _BASE64.sub(_mask_if_encoded_link, _KEY_PIECE.sub(_mask_if_varied, text))
