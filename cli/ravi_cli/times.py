"""The Console's ISO 8601 times, and this machine's clock."""

import warnings
from datetime import UTC, datetime


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def from_epoch(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def parse(text: object) -> datetime | None:
    try:
        return datetime.fromisoformat(str(text))
    except ValueError:
        return None


def seconds_until(text: object) -> float | None:
    moment = parse(text)
    return (moment.astimezone() - datetime.now(UTC)).total_seconds() if moment else None


def local(text: object) -> str:
    """An ISO time or a mail's Date header on this machine's clock; anything else as it came."""
    from email.utils import parsedate_to_datetime

    try:
        return f"{(parse(text) or parsedate_to_datetime(str(text))).astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError):
        return str(text or "")


def local_zone() -> str | None:
    """None leaves the choice to the Console."""
    from tzlocal import get_localzone_name

    with warnings.catch_warnings(action="ignore"):
        try:
            return get_localzone_name() or None
        except (LookupError, OSError, ValueError):
            return None
