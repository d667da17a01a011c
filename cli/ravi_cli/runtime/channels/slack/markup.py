"""Converts between plain text and Slack's markup, in which every mention and every link is a `<…>`."""

import re

from ravi_cli.runtime.channels.base import split

# Slack itself cuts a longer message, even in the middle of a word or link.
LIMIT = 4000
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_ESCAPES = str.maketrans(_ENTITIES)
# These characters reverse the text after them, which can make one address look like another.
_DIRECTION_OVERRIDES = re.compile("[\u202d\u202e]")
# A URL ends at `|`, which in Slack's markup would start a label that hides the address.
_URL = re.compile(r"(https?://[^\s<>|`\"\x00-\x1f\u200b-\u200f\u202a-\u202e\u2060-\u2069]+)")
_OPENERS = {")": "(", "]": "["}


def _link(found: str) -> str:
    """Wrap a URL in `<…>`, leaving outside it any trailing punctuation of the sentence."""
    url = found
    while url[-1] in ".,;:!?'*" or (
        url[-1] in _OPENERS and url.count(url[-1]) > url.count(_OPENERS[url[-1]])
    ):
        url = url[:-1]
    return f"<{url.translate(_ESCAPES)}>{found[len(url) :]}"


def _size(character: str) -> int:
    """Return how much a character counts towards LIMIT once it is escaped."""
    if character == ":":  # Every link has a colon, so this counts its two brackets.
        return 3
    return 2 if character > "\uffff" else len(_ENTITIES.get(character, character))


def messages(text: str) -> list[str]:
    """Split an answer into Slack messages, escaped so that it can neither ping anyone nor disguise a link.

    The only markup left is links that show their own address.
    """
    return [
        "".join(
            _link(piece) if n % 2 else piece.translate(_ESCAPES) for n, piece in enumerate(_URL.split(part))
        )
        for part in split(_DIRECTION_OVERRIDES.sub("", text), LIMIT, _size)
    ]


def mention_of(user_id: str) -> re.Pattern[str]:
    """Return a pattern that matches a mention of this user, with a comma or colon after it."""
    return re.compile(rf"<@{re.escape(user_id)}(?:\|[^<>]*)?>[,:]? ?")


def _as_plain_text(found: re.Match[str]) -> str:
    """Return one `<…>` of Slack's markup as text: `@name`, `#channel`, or a link's label and address."""
    target, _, label = found[1].partition("|")
    if target.startswith(("@", "#")):
        return target[0] + (label or target[1:])
    if target.startswith("!"):
        return label or f"@{target[1:]}"
    address = re.sub("^(mailto|tel):", "", target)
    if label in (address, re.sub("^https?://", "", address)):
        return label
    return f"{label} ({address})" if label else address


def readable(text: str, bot_user_id: str) -> str:
    """Return a Slack message as plain text, without its mentions of the bot."""
    text = re.sub("<([^<>]+)>", _as_plain_text, mention_of(bot_user_id).sub("", text))
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()
