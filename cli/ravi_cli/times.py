"""Converts between the Console's ISO 8601 times and this machine's clock and time zone."""

import warnings
from datetime import UTC, datetime


def now() -> str:
    """Return the current time as an ISO 8601 string in UTC."""
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def from_epoch(seconds: float) -> str:
    """Return a Unix time as an ISO 8601 string in UTC."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def parse(text: object) -> datetime | None:
    """Parse an ISO 8601 time, or return None if `text` is not one."""
    try:
        return datetime.fromisoformat(str(text))
    except ValueError:
        return None


def seconds_until(text: object) -> float | None:
    """Return the seconds until an ISO 8601 time (negative if it has passed), or None if `text` is not one."""
    moment = parse(text)
    return (moment.astimezone() - datetime.now(UTC)).total_seconds() if moment else None


def local(text: object) -> str:
    """Format an ISO 8601 time or a mail's Date header in this machine's time zone.

    Other text is returned as it is.
    """
    from email.utils import parsedate_to_datetime

    try:
        return f"{(parse(text) or parsedate_to_datetime(str(text))).astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError):
        return str(text or "")


def local_zone() -> str | None:
    """Return the name of this machine's time zone, or None if it is unknown. The Console then chooses one."""
    from tzlocal import get_localzone_name

    with warnings.catch_warnings(action="ignore"):
        try:
            return get_localzone_name() or None
        except (LookupError, OSError, ValueError):
            return None
