"""Django's Redis cache on the process's one client. Its own builds a pool per thread and a client per call."""

import json
from typing import Any

from django.core.cache.backends import redis
from django.utils.functional import cached_property

from ravi_console.core import fleet


class _Json:
    """Not pickle: writing to Redis must not be a way to run code here."""

    dumps, loads = staticmethod(json.dumps), staticmethod(json.loads)


class _Client(redis.RedisCacheClient):
    def get_client(self, key: Any = None, *, write: bool = False) -> Any:
        return fleet.redis()


class Cache(redis.RedisCache):
    @cached_property
    def _cache(self) -> _Client:
        return _Client([], serializer=_Json)  # type: ignore[arg-type]

    def count(self, key: str, amount: int, lifetime: int) -> int:
        """In one round trip, and with no moment at which the counter has no expiry."""
        name = self.make_key(key)
        return int(fleet.redis().pipeline().incrby(name, amount).expire(name, lifetime).execute()[0])
