"""A Google account: its mailbox, calendars, tokens and quota."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from demo.google.events import Calendar, Event
from demo.google.mailbox import Mailbox


@dataclass
class Token:
    account: "Account"
    scopes: frozenset[str]
    expires_at: float
    revoked: bool = False

    @property
    def live(self) -> bool:
        return not self.revoked and time.time() < self.expires_at


class Meter:
    """Counts quota units in fixed 60 s windows.

    The first starts at first use, so short tests never straddle two.
    """

    def __init__(self) -> None:
        self.total = 0
        self._used = 0
        self._window_end = 0.0

    def charge(self, units: int, limit: int | None) -> bool:
        """Spend these units and return True, or return False if they would go over the window's limit."""
        now = time.time()
        if now >= self._window_end:
            elapsed = (now - self._window_end) % 60 if self._window_end else 0
            self._window_end, self._used = now - elapsed + 60, 0
        if limit is not None and self._used + units > limit:
            return False
        self._used += units
        self.total += units
        return True


class Account(Mailbox):
    def __init__(self, email: str, name: str, aliases: Sequence[str], time_zone: str) -> None:
        super().__init__(email)
        self.name = name
        self.aliases = list(aliases)
        # Derived from the first address, so that it is the same after a restart.
        self.sub = f"1{int(hashlib.sha256(email.encode()).hexdigest(), 16) % 10**20:020d}"
        self.primary_calendar = Calendar(email, email, time_zone)
        self.calendars = {email: self.primary_calendar}
        self.granted_scopes: set[str] = set()
        self.access_tokens: list[Token] = []
        self.refresh_tokens: list[Token] = []
        self.gmail_meter = Meter()
        self.calendar_meter = Meter()

    @property
    def units_used(self) -> int:
        """Gmail quota units spent since the account was made."""
        return self.gmail_meter.total

    def expire_access_tokens(self) -> None:
        for token in self.access_tokens:
            token.expires_at = 0

    def revoke_grant(self) -> None:
        for token in (*self.access_tokens, *self.refresh_tokens):
            token.revoked = True
        self.granted_scopes = set()

    def calendar(self, calendar_id: str) -> Calendar | None:
        return self.primary_calendar if calendar_id == "primary" else self.calendars.get(calendar_id)

    def add_calendar(
        self,
        id: str,
        time_zone: str = "UTC",
        *,
        summary: str | None = None,
        access_role: str = "owner",
        freebusy_error: str | None = None,
    ) -> Calendar:
        """Adds a calendar, or changes the settings of one that exists, such as "primary"."""
        calendar = self.calendar(id) or self.calendars.setdefault(id, Calendar(id, id))
        calendar.summary = summary or calendar.summary
        calendar.time_zone = time_zone
        calendar.access_role = access_role
        calendar.freebusy_error = freebusy_error
        return calendar

    def add_event(
        self,
        *,
        start: date,
        end: date,
        summary: str = "",
        calendar: str = "primary",
        recurrence: str | Sequence[str] | None = None,
        **google_fields: Any,
    ) -> Event:
        """Add an event.

        Dates make an all-day one, whose end is exclusive. `recurrence` holds RRULE and EXDATE lines.
        """
        target = self.calendar(calendar)
        if target is None:
            raise ValueError(f"Add the calendar {calendar} first.")
        rules = [recurrence] if isinstance(recurrence, str) else list(recurrence or ())
        return target.add(
            start, end, rules, {"summary": summary, **google_fields} if summary else google_fields
        )
