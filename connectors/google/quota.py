"""Keeps each mailbox within Google's quota, across workers, through the shared cache."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from django.conf import settings
from django.core.cache import cache
from googleapiclient.http import HttpRequest
from redis import RedisError

from ravi_console.core import db, rates

_UNITS = {
    "gmail.users.getProfile": 1,
    "gmail.users.labels.list": 1,
    "gmail.users.settings.sendAs.list": 1,
    "gmail.users.history.list": 2,
    "gmail.users.messages.list": 5,
    "gmail.users.drafts.create": 10,
    "gmail.users.messages.get": 20,
    "gmail.users.messages.attachments.get": 20,
    "gmail.users.threads.get": 40,
    "gmail.users.messages.send": 100,
    "calendar.events.list": 1,
    "calendar.freebusy.query": 1,
}
_FULL_FORMAT_FACTOR = 3
_CALENDAR_PER_MINUTE = 600
# Reads leave this share unused, so that an approved send is not stuck behind a busy reader.
_RESERVED_FOR_WRITES = 0.1
# Google's minute starts at a moment that we cannot know, so every 60 seconds must fit. Counting
# whole slots, that takes one slot more than a minute.
_SLOT, _SLOTS = 5, 13
_COUNTED_SECONDS = _SLOT * (_SLOTS + 1)
_BATCH_LEASE_SECONDS = 15


def units(request: HttpRequest) -> int:
    """Return the quota units that Google charges for this request."""
    return _UNITS[request.methodId] * (_FULL_FORMAT_FACTOR if "format=full" in request.uri else 1)


@dataclass(frozen=True)
class Allowance:
    """One account's quota in one API, for reading or for writing."""

    key: str
    per_minute: int
    writing: bool

    @classmethod
    def for_request(cls, account_id: str, request: HttpRequest, *, writing: bool = False) -> "Allowance":
        if request.methodId.startswith("calendar."):
            return cls(f"quota:calendar:{account_id}", _CALENDAR_PER_MINUTE, writing)
        share = 1 if writing else 1 - _RESERVED_FOR_WRITES
        return cls(f"quota:gmail:{account_id}", int(settings.GMAIL_QUOTA_PER_MINUTE * share), writing)

    @property
    def _pause_key(self) -> str:
        # Reads and writes are paused separately, because a daily limit on sending does not stop reading.
        return f"{self.key}:paused:{self.writing}"

    def pause(self, seconds: float) -> None:
        """Stop every caller of this quota for as long as Google said to wait."""
        # Google has answered by now, and that answer must not be lost to a failure of ours.
        with suppress(RedisError):
            cache.set(self._pause_key, time.time() + seconds, math.ceil(seconds))

    def _try(self, amount: int) -> float:
        """Take the units and return 0, or return the seconds until they could be taken."""
        now = time.time()
        first = int(now // _SLOT) - _SLOTS + 1
        keys = [f"{self.key}:{slot}" for slot in range(first, first + _SLOTS)]
        found = cache.get_many([*keys[:-1], self._pause_key])
        if (paused := float(found.get(self._pause_key, 0)) - now) > 0:
            return paused
        # Add first and check after, so that two workers cannot both take the last units.
        found[keys[-1]] = rates.count(keys[-1], amount, lifetime=_COUNTED_SECONDS) - amount
        used = [found.get(key, 0) for key in keys]
        # A request larger than the whole quota gets a minute to itself.
        room = max(self.per_minute - amount, 0)
        if sum(used) <= room:
            return 0
        rates.count(keys[-1], -amount, lifetime=_COUNTED_SECONDS)
        expired = next(n for n in range(1, _SLOTS + 1) if sum(used[n:]) <= room)
        return (first + _SLOTS - 1 + expired) * _SLOT - now

    def take(self, requests: Sequence[HttpRequest], *, wait_until: float) -> None:
        """Spend the requests' units, waiting for room if necessary. Raises RateLimited if that is past `wait_until`."""
        amount = sum(map(units, requests))
        while wait := self._try(amount):
            if time.time() + wait > wait_until:
                raise rates.rate_limited("This account has used up its Google quota for now.", wait)
            db.release()
            time.sleep(wait)

    @contextmanager
    def only_batch(self, *, wait_until: float) -> Iterator[None]:
        """Run the block as the account's only large batch, because Gmail fails the parts of those that overlap."""
        key = f"{self.key}:batch"
        while not cache.add(key, 1, _BATCH_LEASE_SECONDS):
            if time.time() > wait_until:
                raise rates.rate_limited("This account is busy with other searches.", _SLOT)
            db.release()
            time.sleep(0.005)
        try:
            yield
        finally:
            with suppress(RedisError):
                cache.delete(key)
