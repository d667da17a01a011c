"""Runs things one at a time and in order within a lane, and several lanes together."""

import logging
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, TypeVar

from ravi_cli.errors import CliError

log = logging.getLogger(__name__)

T = TypeVar("T")
_LONGEST_LANE = 20


class Lanes:
    def __init__(self, at_once: int) -> None:
        """`at_once` is for each pool."""
        self._slots: dict[Hashable, threading.Semaphore] = defaultdict(lambda: threading.Semaphore(at_once))
        self._changed = threading.Condition()
        self._lanes: dict[Hashable, deque[tuple[Callable[[], Any], Future[Any], threading.Semaphore]]] = {}

    def __len__(self) -> int:
        with self._changed:
            return sum(map(len, self._lanes.values()))

    def submit(
        self, lane: Hashable, work: Callable[[], T], *, pool: Hashable = None, refusable: bool = True
    ) -> Future[T]:
        future: Future[T] = Future()
        with self._changed:
            queue = self._lanes.setdefault(lane, deque())
            if refusable and len(queue) > _LONGEST_LANE:
                message = f"{_LONGEST_LANE} messages are waiting in this session already."
                raise CliError("RATE_LIMITED", message, "Try again when the agent has answered.")
            queue.append((work, future, self._slots[pool]))
            if len(queue) == 1:
                threading.Thread(target=self._drain, args=[lane], daemon=True).start()
        return future

    def _drain(self, lane: Hashable) -> None:
        queue = self._lanes[lane]
        while True:
            work, future, slots = queue[0]
            try:
                with slots:
                    future.set_result(work())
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
