"""The links in a mail, also those that a mail program would make out of plain text."""

import html
import re
from urllib.parse import unquote

from connectors.mail.compose import Outgoing

_IN_TEXT = re.compile(
    r"""(?:https?://|\bwww\.)[^\s<>"]+|(?<![\w@./-])(?:[\w-]{1,63}\.){1,8}[a-z]{2,24}[/?][^\s<>"]+""", re.I
)
_HREF = re.compile(r'href="(https?:[^"]*)"', re.I)
_AUTHORITY = re.compile(r"(?:https?:[/\\]*)?([^/\\?#]*)", re.I)


def targets(mail: Outgoing, html_text: str) -> list[str]:
    formatted = [html.unescape(target) for target in _HREF.findall(mail.html or "")]
    written = _IN_TEXT.findall(f"{mail.subject}\n{mail.body}\n{html_text}")
    return list(dict.fromkeys([*formatted, *(target.rstrip(".,;:!?)]'") for target in written)]))


def host_of(target: str) -> str:
    """Where a browser would go: in `https://bank.com@evil.example`, that is evil.example."""
    authority = _AUTHORITY.match(target)
    assert authority, "every part of it is optional"
    return re.sub(r":\d*$", "", unquote(authority[1].rpartition("@")[2])).lower().rstrip(".")
