"""Running synchronous code from the event loop."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any, TypeVar

from django.db import close_old_connections

T = TypeVar("T")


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
