from datetime import UTC, datetime
from typing import Annotated, overload

from pydantic import AfterValidator


def label(text: str, limit: int = 120) -> str:
    """A name that someone typed or a machine reported, as one printable line."""
    return " ".join("".join(c if c.isprintable() else " " for c in text[: limit * 4]).split())[:limit]


Label = Annotated[str, AfterValidator(lambda text: label(text))]


@overload
def iso(moment: datetime) -> str: ...
@overload
def iso(moment: datetime | None) -> str | None: ...
def iso(moment: datetime | None) -> str | None:
    """How the API writes a time."""
    return f"{moment.astimezone(UTC).isoformat()[:19]}Z" if moment else None
