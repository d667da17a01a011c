"""Counters in the shared cache, for rate limits."""

import ipaddress
import math
import time
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.core.cache import cache
from django.core.cache.backends.locmem import LocMemCache
from django.utils import timezone

from ravi_console.core.errors import RateLimited
from ravi_console.core.text import iso


class MemoryCache(LocMemCache):
    """An embedded install's cache."""

    def validate_key(self, key: str) -> None:
        """Skip the check that a key would suit memcached, which costs more than the lookup. A call makes 15."""


def rate_limited(message: str, seconds: float) -> RateLimited:
    """Return the error that tells a caller to come back in this many seconds."""
    wait = max(1, math.ceil(seconds))
    return RateLimited(message, retryAfter=wait, retryAt=iso(timezone.now() + timedelta(seconds=wait)))


def count(key: str, amount: int, *, lifetime: int) -> int:
    """Add to a counter that disappears after `lifetime` seconds, and return its new value."""
    if at_once := getattr(cache, "count", None):
        return int(at_once(key, amount, lifetime))
    while True:
        try:
            return cache.incr(key, amount)
        except ValueError:
            if cache.add(key, amount, lifetime):
                return amount


def limit(key: str, per_minute: int, *, what: str) -> None:
    """Count one use, and refuse it if there were too many in this minute."""
    minute, second = divmod(time.time(), 60)
    if count(f"rate:{key}:{minute:.0f}", 1, lifetime=61) > per_minute:
        raise rate_limited(f"More than {per_minute} {what} in a minute.", 60 - second)


def limit_address(request: Any, what: str, per_minute: int) -> None:
    """Apply `limit` to the caller's IP address, which uvicorn takes from a trusted proxy.

    An IPv6 address counts as its whole /64, since one caller has all of those.
    """
    address = request.META.get("REMOTE_ADDR", "")
    with suppress(ValueError):
        if (parsed := ipaddress.ip_address(address)).version == 6:
            address = getattr(parsed, "ipv4_mapped", None) or ipaddress.ip_network(
                f"{parsed}/64", strict=False
            )
    limit(f"{what.replace(' ', '-')}:{address}", per_minute, what=f"{what} from this address")
