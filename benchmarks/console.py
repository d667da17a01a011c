"""A real `ravi-console serve` in a temporary folder."""

import os
import re
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import django

from benchmarks import google
from benchmarks.processes import installed, started
from benchmarks.web import BenchmarkError
from tests import services

_NO_LIMIT = str(10**9)


def is_fleet() -> bool:
    return bool(os.environ.get("REDIS_URL"))


@dataclass(frozen=True)
class Console:
    url: str
    # The web process, and in a fleet the worker.
    pids: list[int]
    folder: Path
    environment: dict[str, str]
    # Beside a fleet: a server on the same database that runs its tasks inline.
    inline_url: str = ""

    def load_django(self) -> None:
        """Gives this process the Console's settings, and so its database."""
        os.environ.update(
            self.environment, DJANGO_SETTINGS_MODULE="ravi_console.settings", RAVI_CONSOLE_URL=self.url
        )
        django.setup()


@contextmanager
def throwaway(*, postgres: bool, redis: bool = False) -> Iterator[None]:
    """Starts the servers that are asked for, and names them in this process's environment."""
    with ExitStack() as stack:
        try:
            if postgres:
                os.environ["DATABASE_URL"] = stack.enter_context(services.postgres(fsync=True)).url
            if redis:
                os.environ["REDIS_URL"] = stack.enter_context(services.redis()).url
        except services.NotInstalled as missing:
            raise BenchmarkError(missing) from None
        yield


@contextmanager
def serving(google_url: str) -> Iterator[Console]:
    """Run a Console, with the environment's settings for all that is not named here. REDIS_URL makes it a fleet."""
    with tempfile.TemporaryDirectory(prefix="ravi-bench-") as folder, ExitStack() as stack:
        environment = {
            **os.environ,
            "RAVI_CONSOLE_URL": "",
            "RAVI_DATA_DIR": f"{folder}/data",
            "RAVI_SECRET_KEY": secrets.token_urlsafe(48),
            "RAVI_TOKEN_KEY": secrets.token_urlsafe(32),
            "RAVI_METRICS_TOKEN": secrets.token_urlsafe(),
            "RAVI_GOOGLE_URL": google_url,
            "GOOGLE_CLIENT_ID": google.CLIENT_ID,
            "GOOGLE_CLIENT_SECRET": google.CLIENT_SECRET,
            "RAVI_GMAIL_QUOTA_PER_MINUTE": _NO_LIMIT,
            "RAVI_RATE_LIMIT_PER_MINUTE": _NO_LIMIT,
        }

        def start(*arguments: str, **settings: str) -> tuple[str, int]:
            command = [installed("ravi-console"), *arguments]
            running = stack.enter_context(started(command, environment | settings, ready="Ctrl-C"))
            return "".join(re.findall(r"http://localhost:\d+", running.printed)[:1]), running.process.pid

        url, pid = start("serve", "--port", "0")
        if not is_fleet():
            yield Console(url, [pid], Path(folder), environment)
            return
        _, worker = start("worker", RAVI_CONSOLE_URL=url)
        inline_url, _ = start("serve", "--port", "0", REDIS_URL="")
        yield Console(url, [pid, worker], Path(folder), environment, inline_url)
