"""Names and times as text."""

from datetime import UTC, datetime
from typing import Annotated, overload

from pydantic import AfterValidator


def label(text: str, limit: int = 120) -> str:
    """Return a name that someone typed or a machine reported as one printable line, cut at `limit`."""
    return " ".join("".join(c if c.isprintable() else " " for c in text[: limit * 4]).split())[:limit]


Label = Annotated[str, AfterValidator(lambda text: label(text))]


@overload
def iso(moment: datetime) -> str: ...
@overload
def iso(moment: datetime | None) -> str | None: ...
def iso(moment: datetime | None) -> str | None:
    """Return a time as the API writes it: ISO 8601 in UTC, to the second."""
    return f"{moment.astimezone(UTC).isoformat()[:19]}Z" if moment else None
