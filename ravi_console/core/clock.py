from datetime import UTC, datetime
from typing import overload


@overload
def iso(moment: datetime) -> str: ...
@overload
def iso(moment: datetime | None) -> str | None: ...
def iso(moment: datetime | None) -> str | None:
    """How the API writes a time."""
    return f"{moment.astimezone(UTC).isoformat()[:19]}Z" if moment else None
