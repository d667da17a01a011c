"""Running synchronous code on other threads, and returning the memory that they free."""

import asyncio
import contextvars
import ctypes
import os
import random
from collections.abc import Callable, Collection
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from django.db import close_old_connections, connection

from ravi_console.core import db

T = TypeVar("T")
R = TypeVar("R")
_SIDE_BY_SIDE = 8
# Both stay empty unless `pick_api_core` is called.
_all_cores: list[int] = []
_api_core: list[int] = []
_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)


def pick_api_core() -> None:
    """Pick the one core on which this process will serve API calls. It does nothing except on Linux.

    Python runs one thread at a time, and simultaneous calls hand over to each other many times. Across cores,
    each hand-over starts with cold CPU caches, which adds a third to a call's CPU time.
    """
    if hasattr(os, "sched_getaffinity"):
        _all_cores[:] = os.sched_getaffinity(0)
        # At random, so that Consoles on one host seldom pick the same.
        _api_core[:] = [random.choice(_all_cores)]


def choose_cores(*, for_api: bool) -> None:
    """Move this thread to the API's core, if one was picked, or else let it run on any.

    Pages may use any core, because hashing a password does run in parallel with Python.
    """
    if _api_core:
        # It fails if the core has been taken from this process since it started.
        with suppress(OSError):
            os.sched_setaffinity(0, _api_core if for_api else _all_cores)


async def in_thread(threads: Executor, work: Callable[..., T], *arguments: Any) -> T:
    """Run a function on one of these threads, with the caller's context variables, and return its result."""
    context = contextvars.copy_context()
    return await asyncio.get_running_loop().run_in_executor(threads, context.run, work, *arguments)


async def in_django_thread(threads: Executor, work: Callable[..., T], *arguments: Any) -> T:
    """Like `in_thread`, but release the database connection afterwards, as Django does after a request."""

    def then_release() -> T:
        choose_cores(for_api=True)
        try:
            return work(*arguments)
        finally:
            close_old_connections()

    return await in_thread(threads, then_release)


def side_by_side(work: Callable[[T], R], items: Collection[T]) -> list[R]:
    """Call a function that mostly waits on each item, several at once, and return the results in order.

    After an error, no more calls are started.
    """
    if len(items) < 2:
        return [work(item) for item in items]

    def then_release(item: T) -> R:
        try:
            return work(item)
        finally:
            connection.close()

    db.release()
    with ThreadPoolExecutor(_SIDE_BY_SIDE) as threads:
        return list(threads.map(then_release, items))


def release_freed_memory() -> None:
    """Return freed memory to the system. glibc keeps it, so each large mail would leave the process larger."""
    if _malloc_trim:
        _malloc_trim(0)
