"""What this process remembers about mailboxes between calls, to save round trips.

It holds ids and label names, never mail. Anything may be forgotten at any time, and is then fetched again.
Values are shared between threads, so they are replaced and never changed in place.
"""

import threading
from collections.abc import Hashable, Sized
from contextlib import suppress
from typing import Any

from cachetools import TTLCache

# About 50 MB. A value counts as the number of ids in it.
_MAX_IDS = 500_000
_SECONDS = 7 * 24 * 3600

_values: TTLCache[Hashable, Sized] = TTLCache(_MAX_IDS, _SECONDS, getsizeof=lambda value: len(value) + 10)
_lock = threading.Lock()


def recall(key: Hashable) -> Any:
    """The value last remembered under this key, or None."""
    with _lock:
        return _values.get(key)


def remember(key: Hashable, value: Sized) -> None:
    # cachetools raises ValueError for a value that is larger than the whole cache.
    with _lock, suppress(ValueError):
        _values[key] = value


def forget_all() -> None:
    with _lock:
        _values.clear()
