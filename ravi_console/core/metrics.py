"""This process's Prometheus metrics. Labels never name a person, an account or a path."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import Histogram

_BUCKETS = (0.005, 0.025, 0.06, 0.125, 0.25, 0.5, 1, 2.5, 10, 30)
REQUESTS = Histogram("ravi_request_seconds", "HTTP requests.", ["route", "status"], buckets=_BUCKETS)
_TASKS = Histogram(
    "ravi_task_seconds", "Tasks, as their caller waited.", ["task", "outcome"], buckets=_BUCKETS
)


@contextmanager
def timed_task(name: str) -> Iterator[None]:
    """Record how long the block took and how it ended, under this task's name."""
    started, outcome = time.perf_counter(), "ok"
    try:
        yield
    except Exception as error:
        outcome = type(error).__name__
        raise
    finally:
        _TASKS.labels(name, outcome).observe(time.perf_counter() - started)
