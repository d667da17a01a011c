"""The Celery app, and how a web request waits for a task.

Embedded, a task runs inline. In a fleet its arguments and its reply cross Redis sealed, and each is
gone from there once it has been collected.
"""

import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import structlog
from celery import Celery, Task
from django.conf import settings
from django.db import close_old_connections
from kombu.serialization import register
from redis import RedisError

from ravi_console.core import db, fleet, metrics
from ravi_console.core.api import as_console_error
from ravi_console.core.crypto import BrokenSeal, sealer
from ravi_console.core.errors import ConsoleError, ServerUnavailable
from ravi_console.core.rates import rate_limited

log = structlog.get_logger()

CALLS, SWEEPS = "ravi.calls", "ravi.sweeps"
# How long a call waits for a worker to start it, and for its reply.
START_SECONDS, REPLY_SECONDS = 3, 27
_TRACE_SECONDS = 60
_WITHDRAWN = b"withdrawn"


class FairShare:
    """Keeps one owner, such as a slow mailbox, from taking all of a process's threads.

    An owner may hold no more threads than are still free. So the first takes at most half, the next a quarter,
    and some are always left for the rest.
    """

    def __init__(self) -> None:
        self._lock, self._held, self._busy = threading.Lock(), Counter[str](), 0

    @contextmanager
    def thread(self, owner: str, *, of: int) -> Iterator[None]:
        """Count the block as one of `of` threads, held by this owner. Raises RateLimited if it has its share."""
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


_shares = FairShare()


def _seal(body: Any) -> Any:
    return sealer().seal(body, place="task")


def _open(data: Any) -> Any:
    return sealer().open(data, place="task")


register("sealed", _seal, _open, content_type="application/x-ravi-sealed", content_encoding="binary")


class NoWorker(ServerUnavailable):
    message = "No worker is taking this Console's calls."
    hint = "Try again in a moment. If it goes on, whoever runs the Console can find out why with: ravi-console doctor"


class WorkerLost(ServerUnavailable):
    message = "The worker stopped before it answered."


class ReplyingTask(Task):  # type: ignore[type-arg]
    """A task that, when a web process is waiting for it, sends back its result or its error."""

    typing = False

    def __call__(self, *, caller: dict[str, Any] | None = None, **arguments: Any) -> Any:
        if caller is None:
            return self.run(**arguments)
        with structlog.contextvars.bound_contextvars(request_id=caller["request_id"]), suppress(RedisError):
            if time.time() < caller["until"] and _claim(caller["id"], fleet.PROCESS_ID.encode()):
                self._answer(caller, arguments)
        return None

    def _answer(self, caller: dict[str, Any], arguments: dict[str, Any]) -> None:
        """Run the task, and push its sealed result or error to the list on which the caller waits."""
        started, key, outcome = time.perf_counter(), f"ravi:reply:{caller['id']}", "ok"
        try:
            with _shares.thread(caller["share"] or caller["id"], of=settings.WORKER_THREADS):
                reply = {"result": self.run(**arguments)}
        except Exception as error:
            told = as_console_error(error)
            reply, outcome = {"error": told.pack()}, type(told).__name__
        try:
            fleet.redis().pipeline().rpush(key, sealer().seal(reply, place=key)).expire(
                key, START_SECONDS * 3
            ).execute()
        finally:
            close_old_connections()
            log.info(
                "task", task=self.name, outcome=outcome, ms=round((time.perf_counter() - started) * 1000, 1)
            )


app: Any = Celery("ravi_console", task_cls=ReplyingTask, fixups=[])
app.add_defaults(
    lambda: {
        "broker_url": settings.REDIS_URL or "memory://",
        "task_serializer": "sealed",
        "accept_content": ["sealed"],
        "task_ignore_result": True,
        "task_default_queue": CALLS,
        "task_publish_retry_policy": {"max_retries": 1, "interval_start": 0},
        # The tables decide what is due, so a lost message costs nothing, and Redis need keep no copy.
        "broker_transport_options": {
            "ack_emulation": False,
            "socket_connect_timeout": 2,
            "socket_timeout": 5,
        },
        "broker_connection_max_retries": None,
        "broker_connection_retry_on_startup": True,
        # With a limit, a thread pool's consumer can sit idle for a second after reaching it.
        "worker_prefetch_multiplier": 0,
        "worker_enable_remote_control": False,
        "worker_hijack_root_logger": False,
        "worker_redirect_stdouts": False,
        "worker_cancel_long_running_tasks_on_connection_loss": False,
    }
)


def task(function: Callable[..., Any]) -> ReplyingTask:
    """Declare a Celery task that `call` can run and wait for."""
    made: ReplyingTask = app.task(function)
    return made


def _claim(call_id: str, taker: bytes) -> bool:
    """Claim a call, and return whether this claim was the first.

    A call may reach several workers, and its caller may withdraw it. Exactly one of them gets it.
    """
    return bool(fleet.redis().set(f"ravi:taken:{call_id}", taker, nx=True, ex=_TRACE_SECONDS))


def _on_a_worker(wanted: ReplyingTask, share: str, arguments: dict[str, Any]) -> Any:
    """Send a task to the workers and wait for its reply. Raises NoWorker or WorkerLost if none comes."""
    began, call_id = time.time(), secrets.token_hex(12)
    request_id = structlog.contextvars.get_contextvars().get("request_id")
    caller = {"id": call_id, "share": share, "until": began + REPLY_SECONDS, "request_id": request_id}
    key, worker, silences = f"ravi:reply:{call_id}", None, 0
    db.release()
    while time.time() < began + REPLY_SECONDS and silences < 3:
        if not worker:
            if time.time() - began > START_SECONDS and _claim(call_id, _WITHDRAWN):
                # With nobody to collect them, the waiting messages would stay for good.
                fleet.redis().expire(CALLS, START_SECONDS * 3)
                raise NoWorker
            # Publish the task again each second, since a stopping worker or a restart of Redis can lose it.
            # Without `kwargsrepr`, Celery would put a readable copy of the arguments in the message's headers.
            wanted.apply_async(kwargs={**arguments, "caller": caller}, kwargsrepr="{}")  # type: ignore[call-arg]
        if popped := fleet.redis().blpop([key], timeout=1):
            reply = sealer().open(popped[1], place=key)
            if "error" in reply:
                raise ConsoleError.unpack(reply["error"])
            return reply["result"]
        worker = worker or fleet.redis().get(f"ravi:taken:{call_id}")
        silences = silences + 1 if worker and not fleet.is_alive("worker", worker.decode()) else 0
    raise WorkerLost


def web_thread(share: str) -> AbstractContextManager[None]:
    """Count a block that waits for Google against this share of the web process's threads."""
    return _shares.thread(share, of=settings.WEB_THREADS)


def call(wanted: ReplyingTask, /, *, share: str = "", **arguments: Any) -> Any:
    """Run a task and return its result. Arguments and result are JSON values.

    `share` names what the call waits for, such as one mailbox. Calls with the same name may hold at most half
    of the threads, and further ones raise RateLimited.
    """
    with metrics.timed_task(wanted.name), web_thread(share or secrets.token_hex(8)):
        if not settings.FLEET:
            return wanted(**arguments)
        try:
            return _on_a_worker(wanted, share, arguments)
        except BrokenSeal:
            raise WorkerLost from None
