"""Page tokens. One marks a position, so it stays valid when the page size or the list changes."""

import hashlib
import struct

from demo.google.wire import from_base64url, invalid, to_base64url

Position = tuple[int, int]  # A time, and a serial number that breaks ties.
LAYOUT = struct.Struct(">qI")


def page_token(position: Position) -> str:
    packed = LAYOUT.pack(*position)
    return to_base64url(hashlib.sha256(packed).digest()[:3] + packed)


def position_of(token: str) -> Position:
    try:
        position: Position = LAYOUT.unpack(from_base64url(token)[3:])
    except (ValueError, struct.error):
        raise invalid("Invalid pageToken") from None
    if page_token(position) != token:
        raise invalid("Invalid pageToken")
    return position
