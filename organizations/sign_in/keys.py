"""The keys in emailed links, spelled so that any piece of one can be found in a mail and hidden from agents."""

import hmac
import time

from organizations.sign_in.link_marks import LETTERS
from ravi_console.core.crypto import digest

LIFETIME_SECONDS = 3600

_SPELL, _READ = str.maketrans("01234567", LETTERS), str.maketrans(LETTERS, "01234567")
_TIME_LETTERS = 12


def _key(purpose: str, state: tuple[str, ...], at: int) -> str:
    proof = int(digest(purpose, at, *state)[:48], 16)
    return f"{at:0{_TIME_LETTERS}o}{proof:064o}".translate(_SPELL)


def make(purpose: str, *state: str) -> str:
    """It stops working when any of `state` changes."""
    return _key(purpose, state, int(time.time()))


def is_valid(key: str, purpose: str, *state: str) -> bool:
    if not key or not set(key) <= set(LETTERS):
        return False
    at = int(key[:_TIME_LETTERS].translate(_READ), 8)
    return hmac.compare_digest(key, _key(purpose, state, at)) and time.time() - at < LIFETIME_SECONDS
