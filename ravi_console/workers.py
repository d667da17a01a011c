"""A fleet's other two processes: the worker, which holds the secrets and talks to Google, and beat."""

import logging
from collections.abc import Callable
from importlib import import_module
from typing import Any

import structlog
from celery import beat, signals
from django.conf import settings
from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError

from ravi_console import server, sweeps
from ravi_console.core import crypto, fleet
from ravi_console.core.tasks import CALLS, SWEEPS, app
from ravi_console.operations import installed_keys


def _keep_our_logging(**_: Any) -> None:
    """Celery leaves logging alone when this signal has a receiver."""


def run_worker(*, on_ready: Callable[[], None]) -> None:
    """Run a Celery worker until a signal arrives, and then let running tasks finish."""
    import_module("ravi_console.operations.tasks")
    server.warm_up()
    logging.captureWarnings(True)
    signals.setup_logging.connect(_keep_our_logging)
    signals.worker_ready.connect(lambda **_: on_ready(), weak=False)
    worker = app.Worker(
        hostname=fleet.PROCESS_ID,
        pool_cls="threads",
        concurrency=settings.WORKER_THREADS,
        queues=[CALLS, SWEEPS],
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    with fleet.heartbeat(
        "worker",
        tokenKeys=installed_keys.ids(crypto.token_keys()),
        secretKey=installed_keys.secret_fingerprint(),
    ):
        worker.start()


class _Scheduler(beat.Scheduler):
    """Celery's in-memory scheduler, which queues a sweep only while a worker is alive."""

    def apply_async(self, entry: Any, producer: Any = None, advance: bool = True, **options: Any) -> Any:
        # With no worker, the queue would grow for as long as they are away.
        try:
            if fleet.members("worker"):
                sweeps.run.apply_async(kwargs=entry.kwargs, queue=SWEEPS)
        except (RedisError, BrokerError):
            structlog.get_logger().warning("broker_unavailable", sweep=entry.name)


def run_beat(*, on_ready: Callable[[], None]) -> None:
    """Run Celery beat, which queues each group of sweeps at its interval, until a signal arrives."""
    app.conf.result_expires = None
    app.conf.beat_schedule = {
        name: {"task": sweeps.run.name, "schedule": group.seconds, "kwargs": {"group": name}}
        for name, group in sweeps.GROUPS.items()
    }
    with fleet.heartbeat("beat"):
        on_ready()
        beat.Service(app, scheduler_cls=_Scheduler).start()
