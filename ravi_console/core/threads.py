"""Running synchronous code on other threads, and returning the memory that they free."""

import asyncio
import contextvars
import ctypes
from collections.abc import Callable, Collection
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any, TypeVar

from django.db import close_old_connections, connection

from ravi_console.core import db

T = TypeVar("T")
R = TypeVar("R")
_SIDE_BY_SIDE = 8
_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)


async def in_thread(threads: Executor, work: Callable[..., T], *arguments: Any) -> T:
    """Run a function on one of these threads, with the caller's context variables, and return its result."""
    context = contextvars.copy_context()
    return await asyncio.get_running_loop().run_in_executor(threads, context.run, work, *arguments)


async def in_django_thread(threads: Executor, work: Callable[..., T], *arguments: Any) -> T:
    """Like `in_thread`, but release the database connection afterwards, as Django does after a request."""

    def then_release() -> T:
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
