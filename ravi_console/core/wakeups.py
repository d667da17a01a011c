"""Waking long polls when something that they wait for has changed.

A wake-up is only a hint to read the tables again, so a lost one costs time and nothing else.
"""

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
    """Wake this process's requests that wait for these topics."""

    def release(future: asyncio.Future[None]) -> None:
        if not future.done():
            future.set_result(None)

    with _lock:
        for topic in topics:
            _woken_at[topic] = time.monotonic()
            for future in _waiting.get(topic, ()):
                future.get_loop().call_soon_threadsafe(release, future)


def wake(*topics: str) -> None:
    """Wake the requests that wait for these topics, in any process, once the current transaction commits."""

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
    """End every wait, now and from now on, so that stopping the server does not wait for long polls."""
    _closed.set()
    _wake_all_here()


async def wait(topic: str, seconds: float, *, since: float) -> None:
    """Wait until the topic is woken, for at most this many seconds.

    It returns at once if the topic was woken after `since`, when the caller last read the tables.
    """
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
    """Pass on other processes' wake-ups from Redis while the block runs. It is for a fleet's web processes."""
    stop = threading.Event()

    def listen() -> None:
        while not stop.is_set():
            with suppress(RedisError), fleet.redis().pubsub(ignore_subscribe_messages=True) as channel:
                channel.subscribe(_CHANNEL)
                _wake_all_here()  # Wake-ups may have been missed while Redis was away.
                while not stop.is_set():
                    if message := channel.get_message(timeout=1):
                        _wake_here(message["data"].decode().split())
            stop.wait(1)

    threading.Thread(target=listen, name="wakeups", daemon=True).start()
    try:
        yield
    finally:
        stop.set()
