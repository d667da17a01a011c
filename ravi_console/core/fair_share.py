import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from ravi_console.core.rates import rate_limited


class FairShare:
    """Nobody may hold more of a process's threads than are still free.

    So one slow mailbox takes at most half, the next a quarter, and some are always left for the rest.
    """

    def __init__(self) -> None:
        self._lock, self._held, self._busy = threading.Lock(), Counter[str](), 0

    @contextmanager
    def thread(self, owner: str, *, of: int) -> Iterator[None]:
        with self._lock:
            if self._held[owner] >= max(of - self._busy, 1):
                raise rate_limited("This account has too many calls waiting for Google.", 2)
            self._held[owner] += 1
            self._busy += 1
        try:
            yield
        finally:
            with self._lock:
                self._busy -= 1
                self._held[owner] -= 1
                if not self._held[owner]:
                    del self._held[owner]
