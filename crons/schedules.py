"""Schedules: parsing them, finding the next run, and describing them. This module does not use Django.

The `clean_` functions raise ValueError for bad input, with an example of good input.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from connectors import dates

_CRON_EXAMPLE = (
    'Write five fields (minute, hour, day, month, weekday), like "0 8 * * 1-5" for weekdays at 08:00.'
)
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_UNITS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}
_HOURS = re.compile(r"([0-9]{1,2})(?:[:.]([0-9]{2}))? *[-–] *([0-9]{1,2})(?:[:.]([0-9]{2}))?")


def clean_cron(text: str) -> str:
    """Return the text as a five-field cron expression, expanding a nickname such as `@daily`."""
    expression = " ".join(text.split())
    expression = _NICKNAMES.get(expression.lower(), expression)
    try:
        if len(expression.split()) != 5 or not expression.isascii():
            raise CronSimError("It does not have five fields")
        next(CronSim(expression, datetime.now(UTC)))
    except (CronSimError, StopIteration, ValueError) as error:
        raise ValueError(
            f"{text!r} is not a schedule. {str(error) or 'It never comes'}. {_CRON_EXAMPLE}"
        ) from None
    return expression


def clean_moment(text: str, zone: str, now: datetime) -> datetime:
    """Return the time that the text names in this zone, in UTC. It must be in the future, and unambiguous."""
    moment = dates.moment(text, ZoneInfo(zone))
    if moment.replace(fold=1).utcoffset() != moment.utcoffset():
        raise ValueError(
            f"The clocks change at {text!r} in {zone}, so it comes twice or never. "
            f"Add an offset, like {moment.isoformat(timespec='minutes')}."
        )
    if moment <= now:
        example = f"{now.astimezone(ZoneInfo(zone)) + timedelta(days=1):%Y-%m-%dT09:00}"
        raise ValueError(f"{text!r} has passed. Write a time to come, like {example}.")
    return moment.astimezone(UTC)


def clean_hours(text: str) -> str:
    """Return a range of active hours as `HH:MM-HH:MM`, or "" if it means all day."""
    if text.strip().lower() in {"", "always"}:
        return ""
    found = _HOURS.fullmatch(text.strip())
    start, end = ((int(found[i]), int(found[i + 1] or 0)) for i in (1, 3)) if found else ((0, 0), (0, 0))
    if start == end or max(start, end) > (24, 0) or max(start[1], end[1]) > 59:
        raise ValueError(
            f"{text!r} is not a range of hours. Write it like 09:00-18:00, 22:00-06:00 or always."
        )
    (hour, minute), (last_hour, last_minute) = start, end
    hours = f"{hour % 24:02}:{minute:02}-{last_hour % 24:02}:{last_minute:02}"
    return "" if hours == "00:00-00:00" else hours


def length_in_words(seconds: int) -> str:
    """Return a duration in the largest unit that divides it, such as "90 minutes"."""
    unit = next(unit for unit, size in _UNITS.items() if seconds % size == 0)
    count = seconds // _UNITS[unit]
    return f"{count} {unit}{'s' * (count > 1)}"


@dataclass(frozen=True)
class Schedule:
    """When a job runs: by a cron expression, `every` so many seconds within its active hours, or once `at` a time."""

    cron: str
    every: int | None
    at: datetime | None
    zone: str
    active_hours: str

    def after(self, now: datetime, due: datetime | None = None) -> datetime | None:
        """Return the time of the first run after `now`, or None if there is none.

        An interval is counted from `due`, the time of the run that just came due, however many runs were missed.
        """
        if self.at:
            return self.at if self.at > now else None
        if self.every:
            start, step = due or now.replace(microsecond=0), timedelta(seconds=self.every)
            beat = start + step * ((now - start) // step + 1)
            return beat if self.is_active(beat) else self._active_hours_start_after(beat)
        if not self.cron:
            return None
        # When the clocks go back, CronSim's first answer can be in the repeated hour's first pass, which is over.
        moments = (
            moment.astimezone(UTC) for moment in CronSim(self.cron, now.astimezone(ZoneInfo(self.zone)))
        )
        return next((moment for moment in moments if moment > now), None)

    def _active_hours_start_after(self, moment: datetime) -> datetime | None:
        """Return when the active hours next begin.

        A run that falls outside them moves there, or an interval of a day could miss them for ever.
        """
        hour, minute = self.active_hours[:5].split(":")
        return Schedule(f"{int(minute)} {int(hour)} * * *", None, None, self.zone, "").after(moment)

    def is_active(self, now: datetime) -> bool:
        """Return whether this time is within the active hours, which may span midnight."""
        if not self.active_hours:
            return True
        start, end = map(time.fromisoformat, self.active_hours.split("-"))
        clock = now.astimezone(ZoneInfo(self.zone)).time()
        return start <= clock < end if start < end else not end <= clock < start

    def __str__(self) -> str:
        if self.at:
            return f"Once, on {self.at.astimezone(ZoneInfo(self.zone)):%Y-%m-%d at %H:%M} ({self.zone})"
        if not self.every:
            return f"{CronSim(self.cron, datetime.now(UTC)).explain()} ({self.zone})"
        hours = f", {self.active_hours} ({self.zone})" if self.active_hours else ""
        return f"Every {length_in_words(self.every).removeprefix('1 ')}{hours}"
