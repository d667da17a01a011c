"""The machine's settings, which `ravi settings` changes. Each is checked when it is set, and stored as text."""

from collections.abc import Callable
from typing import NamedTuple

from ravi_cli import times
from ravi_cli.errors import usage_error
from ravi_cli.runtime.machine import db
from ravi_cli.terminal import durations, values

DM_SCOPES = ("main", "per-peer", "per-channel-peer", "per-account-channel-peer")
LONGEST_TURN = 23 * 3600  # A turn's token must outlast the turn a little, and lives a day at most.


class Setting(NamedTuple):
    """A setting's default, its line of help, and the function that checks and normalizes a typed value."""

    default: str
    about: str
    clean: Callable[[str], str]


def dm_scope(text: str) -> str:
    """Check a typed DM scope, which says which private chats share a session."""
    return values.one_of(text, DM_SCOPES, "a DM scope")


def turn_timeout(text: str) -> str:
    """Check a typed time limit for turns, and return it in its standard form."""
    return durations.in_words(durations.parse(text, most=LONGEST_TURN))


def _zone(text: str) -> str:
    """Return the exact name of a typed time zone."""
    from zoneinfo import available_timezones

    for name in available_timezones():
        if name.lower() == text.strip().lower().replace(" ", "_"):
            return name
    raise usage_error(f"{text!r} is not a time zone.", "Write it like Europe/Lisbon or UTC.")


def _count(text: str) -> str:
    if not (text.strip().isdecimal() and len(text) < 9 and 1 <= int(text) <= 64):
        raise usage_error(f"{text!r} is not a number from 1 to 64.")
    return str(int(text))


SETTINGS = {
    "defaultDmScope": Setting("per-peer", "Which private chats share a session", dm_scope),
    "defaultAgent": Setting(
        "", "The agent of a new cron job, when there are several", lambda text: text.strip().lower()
    ),
    "defaultTimezone": Setting("", "The time zone of a new cron job, if not the machine's", _zone),
    "turnTimeout": Setting("10m", "How long a turn may run", turn_timeout),
    "turnsAtOnce": Setting("8", "How many of your turns run together, and as many of others'", _count),
    "requireSandbox": Setting(
        "false",
        "Without a sandbox, refuse even your own turns",
        lambda text: str(values.yes_or_no(text)).lower(),
    ),
}


def named(key: str) -> str:
    """Return the exact name of the setting that `key` means, or raise a usage error."""
    if key.strip().lower().startswith("connectors."):
        raise usage_error("An agent's mode is not a setting.", "Use `ravi connectors mode AGENT google`.")
    return values.one_of(key, SETTINGS, "a setting")


def get(key: str) -> str:
    """Return a setting's stored value, or its default."""
    return str(db.value("SELECT value FROM settings WHERE key = ?", key) or SETTINGS[key].default)


def default_zone() -> str:
    """Return the time zone for turns and new cron jobs: the setting, or else the machine's, or else UTC."""
    return get("defaultTimezone") or times.local_zone() or "UTC"


def put(key: str, text: str) -> None:
    db.run("REPLACE INTO settings VALUES (?, ?)", key, SETTINGS[key].clean(text))


def reset(key: str) -> None:
    db.run("DELETE FROM settings WHERE key = ?", key)
