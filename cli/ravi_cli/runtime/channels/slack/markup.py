"""Between plain text and Slack's markup, in which every ping and every link is a `<…>`."""

import re

from ravi_cli.runtime.channels.base import split

# Slack cuts a longer message up by itself, wherever the limit falls.
LIMIT = 4000
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_ESCAPES = str.maketrans(_ENTITIES)
# They can make an address read as another.
_DIRECTION_OVERRIDES = re.compile("[\u202d\u202e]")
# Without `|`, which would start a label.
_URL = re.compile(r"(https?://[^\s<>|`\"\x00-\x1f\u200b-\u200f\u202a-\u202e\u2060-\u2069]+)")
_OPENERS = {")": "(", "]": "["}


def _link(found: str) -> str:
    url = found
    while url[-1] in ".,;:!?'*" or (
        url[-1] in _OPENERS and url.count(url[-1]) > url.count(_OPENERS[url[-1]])
    ):
        url = url[:-1]
    return f"<{url.translate(_ESCAPES)}>{found[len(url) :]}"


def _size(character: str) -> int:
    if character == ":":  # Each link has one, which pays for its brackets.
        return 3
    return 2 if character > "\uffff" else len(_ENTITIES.get(character, character))


def messages(text: str) -> list[str]:
    """The only markup in them is links that show their own address."""
    return [
        "".join(
            _link(piece) if n % 2 else piece.translate(_ESCAPES) for n, piece in enumerate(_URL.split(part))
        )
        for part in split(_DIRECTION_OVERRIDES.sub("", text), LIMIT, _size)
    ]


def mention_of(user_id: str) -> re.Pattern[str]:
    return re.compile(rf"<@{re.escape(user_id)}(?:\|[^<>]*)?>[,:]? ?")


def _spelled_out(found: re.Match[str]) -> str:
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
    text = re.sub("<([^<>]+)>", _spelled_out, mention_of(bot_user_id).sub("", text))
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()
