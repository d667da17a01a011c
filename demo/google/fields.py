"""The `fields` parameter: `id,payload/headers` and `messages(id,labelIds)`."""

import re
from functools import lru_cache
from typing import Any

from demo.google.protocol import ApiError, Json, Reply, json_reply

Mask = dict[str, "Mask"]  # An empty mask keeps everything below it.


def masked_reply(data: Json, fields: str) -> Reply:
    """Reply with only the parts of `data` that the `fields` parameter selects."""
    if not fields:
        return json_reply(data)
    kept = _trim(data, _parse(fields))
    return json_reply(kept) if kept else Reply(204)


@lru_cache(maxsize=128)
def _parse(fields: str) -> Mask:
    tokens = re.findall(r"[,()/]|[^,()/\s]+", fields)[::-1]
    mask: Mask = {}
    try:
        _read_list(tokens, mask)
        if tokens:
            raise ValueError(tokens[-1])
    except (IndexError, ValueError):
        raise ApiError(400, "invalidParameter", f"Invalid field selection {fields}") from None
    return mask


def _read_list(tokens: list[str], mask: Mask) -> None:
    _read_field(tokens, mask)
    while _take(tokens, ","):
        _read_field(tokens, mask)


def _read_field(tokens: list[str], mask: Mask) -> None:
    name = tokens.pop()
    if not re.fullmatch(r"\w+|\*", name):
        raise ValueError(name)
    # `payload,payload/headers` asks for the whole payload, so the narrower part is thrown away.
    below = {} if mask.get(name) == {} else mask.setdefault(name, {})
    if _take(tokens, "/"):
        _read_field(tokens, below)
    elif _take(tokens, "("):
        _read_list(tokens, below)
        if not _take(tokens, ")"):
            raise ValueError(name)
    else:
        below.clear()


def _take(tokens: list[str], token: str) -> bool:
    return tokens[-1:] == [token] and bool(tokens.pop())


def _trim(value: Any, mask: Mask) -> Any:
    if not mask:
        return value
    if isinstance(value, list):
        return [_trim(item, mask) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    for name, item in value.items():
        below = mask.get(name, mask.get("*"))
        if below is not None and (trimmed := _trim(item, below)) != {}:
            kept[name] = trimmed
    return kept
