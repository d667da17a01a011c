"""A queue that runs functions in order within each lane, and several lanes at the same time."""

import logging
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, TypeVar

from ravi_cli.errors import CliError

log = logging.getLogger(__name__)

T = TypeVar("T")
_MAX_WAITING = 20


class Lanes:
    """Runs the functions of each lane one after another, in a thread that lasts while the lane has any.

    Each function also belongs to a pool, and at most `at_once` functions of a pool run at the same time.
    """

    def __init__(self, at_once: int) -> None:
        self._slots: dict[Hashable, threading.Semaphore] = defaultdict(lambda: threading.Semaphore(at_once))
        self._changed = threading.Condition()
        self._lanes: dict[Hashable, deque[tuple[Callable[[], Any], Future[Any], threading.Semaphore]]] = {}

    def __len__(self) -> int:
        """Return how many functions are running or waiting."""
        with self._changed:
            return sum(map(len, self._lanes.values()))

    def submit(
        self, lane: Hashable, function: Callable[[], T], *, pool: Hashable = None, refusable: bool = True
    ) -> Future[T]:
        """Queue a function at the end of a lane, and return a future for its result.

        If the lane is full and the function is `refusable`, raise RATE_LIMITED instead.
        """
        future: Future[T] = Future()
        with self._changed:
            queue = self._lanes.setdefault(lane, deque())
            if refusable and len(queue) > _MAX_WAITING:
                message = f"{_MAX_WAITING} messages are waiting in this session already."
                raise CliError("RATE_LIMITED", message, "Try again when the agent has answered.")
            queue.append((function, future, self._slots[pool]))
            if len(queue) == 1:
                threading.Thread(target=self._drain, args=[lane], daemon=True).start()
        return future

    def _drain(self, lane: Hashable) -> None:
        """Run a lane's functions until none is left, and then remove the lane."""
        queue = self._lanes[lane]
        while True:
            function, future, slots = queue[0]
            try:
                with slots:
                    future.set_result(function())
            except Exception as error:
                log.exception("Something failed in the daemon")
                future.set_exception(error)
            with self._changed:
                queue.popleft()
                if not queue:
                    del self._lanes[lane]
                    self._changed.notify_all()
                    return

    def wait_until_empty(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._lanes, seconds)
