"""Our own page cursors. Google's page tokens would say how much hidden mail was skipped."""

from typing import Any

from ravi_console.core.crypto import BrokenSeal, b64decode, b64encode, digest, sealer
from ravi_console.core.errors import PayloadInvalid

# Above what a mail cursor holds, so that its length says nothing either.
_PAD_TO = 160


def seal(position: Any, *bound_to: Any) -> str:
    """Encrypt a position as a cursor that works only for the request described by `bound_to`."""
    # The letter keeps a cursor from ever looking like a command-line option.
    return "c" + b64encode(sealer().seal(position, place=digest("cursor", *bound_to), pad_to=_PAD_TO))


def unseal(cursor: str, *bound_to: Any) -> Any:
    """The position in a cursor. Raises if it was made for another request."""
    try:
        return sealer().open(b64decode(cursor.strip()[1:]), place=digest("cursor", *bound_to))
    except (BrokenSeal, ValueError):
        raise PayloadInvalid(
            "pageToken: This cursor does not belong to this request. Repeat the request exactly, with the cursor added."
        ) from None
