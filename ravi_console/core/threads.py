"""Running synchronous code on other threads."""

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


async def in_thread(threads: Executor, work: Callable[..., T], *arguments: Any) -> T:
    context = contextvars.copy_context()
    return await asyncio.get_running_loop().run_in_executor(threads, context.run, work, *arguments)


async def in_django_thread(threads: Executor, work: Callable[..., T], *arguments: Any) -> T:
    """For code outside a Django request, whose database connection nothing else would tidy up."""

    def tidily() -> T:
        try:
            return work(*arguments)
        finally:
            close_old_connections()

    return await in_thread(threads, tidily)


def side_by_side(work: Callable[[T], R], items: Collection[T]) -> list[R]:
    """For work that mostly waits. Results are in order, and after an error no more is started."""
    if len(items) < 2:
        return [work(item) for item in items]

    def tidily(item: T) -> R:
        try:
            return work(item)
        finally:
            connection.close()

    db.release()
    with ThreadPoolExecutor(_SIDE_BY_SIDE) as threads:
        return list(threads.map(tidily, items))


_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)


def release_freed_memory() -> None:
    if _malloc_trim:
        _malloc_trim(0)
