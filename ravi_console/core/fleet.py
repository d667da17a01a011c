"""A fleet's use of Redis: the client, the cache, and the heartbeats by which processes know of each other.

Redis holds nothing that must survive a restart.
"""

import json
import os
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from django.conf import settings
from django.core.cache.backends.redis import RedisCache, RedisCacheClient
from django.utils.functional import cached_property
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

PROCESS_ID = f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(3)}"
_BEAT_SECONDS, _LIFE_SECONDS = 1, 5


@cache
def redis() -> Any:
    """Return this process's one Redis client."""
    # One retry, for a connection from before a restart. A caller is waiting, so no more.
    return Redis.from_url(
        settings.REDIS_URL, socket_connect_timeout=2, socket_timeout=5, retry=Retry(NoBackoff(), 1)
    )


def _key(role: str, process_id: str) -> str:
    return f"ravi:alive:{role}:{process_id}"


def is_alive(role: str, process_id: str) -> bool:
    return bool(redis().exists(_key(role, process_id)))


def members(role: str) -> list[dict[str, Any]]:
    """Return what each live process of this role, worker or beat, says about itself."""
    ids = [process_id.decode() for process_id in redis().smembers(f"ravi:roster:{role}")]
    found = dict(zip(ids, redis().mget([_key(role, i) for i in ids]) if ids else [], strict=True))
    if gone := [process_id for process_id, facts in found.items() if not facts]:
        redis().srem(f"ravi:roster:{role}", *gone)
    return [json.loads(facts) for facts in found.values() if facts]


@contextmanager
def heartbeat(role: str, **facts: Any) -> Iterator[None]:
    """Tell the fleet every second, while the block runs, that this process is alive and has these facts."""
    stop, key = threading.Event(), _key(role, PROCESS_ID)
    description = json.dumps({"id": PROCESS_ID, "host": socket.gethostname(), **facts})

    def beat() -> None:
        with suppress(RedisError):
            redis().pipeline().set(key, description, ex=_LIFE_SECONDS).sadd(
                f"ravi:roster:{role}", PROCESS_ID
            ).execute()

    def keep_beating() -> None:
        while not stop.wait(_BEAT_SECONDS):
            beat()

    beat()
    threading.Thread(target=keep_beating, name="heartbeat", daemon=True).start()
    try:
        yield
    finally:
        stop.set()
        with suppress(RedisError):
            redis().delete(key)


class _Json:
    """Stores cache values as JSON, not pickle: writing to Redis must not be a way to run code here."""

    dumps, loads = staticmethod(json.dumps), staticmethod(json.loads)


class _Client(RedisCacheClient):
    def get_client(self, key: Any = None, *, write: bool = False) -> Any:
        return redis()


class Cache(RedisCache):
    """Django's Redis cache on the process's one client. The stock one builds a pool for each thread."""

    @cached_property
    def _cache(self) -> _Client:
        return _Client([], serializer=_Json)  # type: ignore[arg-type]

    def count(self, key: str, amount: int, lifetime: int) -> int:
        """Add to a counter and return its value, in one round trip and with no moment at which it has no expiry."""
        name = self.make_key(key)
        return int(redis().pipeline().incrby(name, amount).expire(name, lifetime).execute()[0])
