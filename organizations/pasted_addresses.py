"""Finds the email addresses in text that was pasted from a mail program, a spreadsheet or a chat."""

import re

from organizations.members import clean_email
from ravi_console.core.errors import PayloadInvalid
from ravi_console.core.text import label

MAX_ADDRESSES, MAX_CHARS = 500, 200_000
_WORD = re.compile(r"""[^\s,;:|<>()\[\]"“”\ufeff\u200b，；、]+""")
_QUOTED_NAME = re.compile(r'"[^"\n]*"\s*(?=<)')


def parse(text: str) -> tuple[list[str], list[str]]:
    """Return the addresses in the text, and the lines that held none.

    Names are skipped; a malformed address is an error.
    """
    if len(text) > MAX_CHARS:
        raise PayloadInvalid(f"Paste at most {MAX_CHARS:,} characters at a time.")
    addresses: dict[str, None] = {}
    without_any = []
    for line in filter(_WORD.search, text.splitlines()):
        words = [word.strip("'‘’*•`").strip(".") for word in _WORD.findall(_QUOTED_NAME.sub("", line))]
        found = [clean_email(word) for word in words if "@" in word]
        addresses |= dict.fromkeys(found)
        if not found:
            without_any.append(label(line, 60))
    if not addresses:
        raise PayloadInvalid("There is no email address in that.")
    if len(addresses) > MAX_ADDRESSES:
        raise PayloadInvalid(f"Invite at most {MAX_ADDRESSES} people at a time.")
    return list(addresses), without_any
