"""Hints that something has changed, for requests that wait. Tables decide, so a lost hint only costs time."""

import asyncio
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import transaction
from redis import RedisError

from ravi_console.core import fleet

# A view leaves `(topic, seconds)` here to have its answer held back until the topic is woken.
HOLD = "ravi.hold"
_CHANNEL = "ravi:wake"
_lock, _closed = threading.Lock(), threading.Event()
_woken_at: dict[str, float] = {}
_waiting: dict[str, set[asyncio.Future[None]]] = defaultdict(set)


def _wake_here(topics: Iterable[str]) -> None:
    def release(future: asyncio.Future[None]) -> None:
        if not future.done():
            future.set_result(None)

    with _lock:
        for topic in topics:
            _woken_at[topic] = time.monotonic()
            for future in _waiting.get(topic, ()):
                future.get_loop().call_soon_threadsafe(release, future)


def wake(*topics: str) -> None:
    """Once the current transaction commits."""

    def publish() -> None:
        if not settings.FLEET:
            _wake_here(topics)
            return
        with suppress(RedisError):
            fleet.redis().publish(_CHANNEL, " ".join(topics))

    if topics:
        transaction.on_commit(publish)


def _wake_all_here() -> None:
    with _lock:
        topics = list(_waiting)
    _wake_here(topics)


def close() -> None:
    """So that stopping the server does not wait for long polls."""
    _closed.set()
    _wake_all_here()


async def wait(topic: str, seconds: float, *, since: float) -> None:
    """Returns at once if the topic was woken after `since`, when the caller last looked at the tables."""
    future: asyncio.Future[None] = asyncio.get_running_loop().create_future()
    with _lock:
        if _closed.is_set() or _woken_at.get(topic, 0) >= since:
            return
        _waiting[topic].add(future)
    try:
        await asyncio.wait([future], timeout=seconds)
    finally:
        with _lock:
            _waiting[topic].discard(future)
            if not _waiting[topic]:
                del _waiting[topic]


@contextmanager
def listening() -> Iterator[None]:
    """A fleet's web process hears the other processes through Redis."""
    stop = threading.Event()

    def listen() -> None:
        while not stop.is_set():
            with suppress(RedisError), fleet.redis().pubsub(ignore_subscribe_messages=True) as channel:
                channel.subscribe(_CHANNEL)
                _wake_all_here()  # For what was said while Redis was away.
                while not stop.is_set():
                    if message := channel.get_message(timeout=1):
                        _wake_here(message["data"].decode().split())
            stop.wait(1)

    threading.Thread(target=listen, name="wakeups", daemon=True).start()
    try:
        yield
    finally:
        stop.set()
