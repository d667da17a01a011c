"""A real `ravi-console serve` in a temporary folder."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks import google
from benchmarks.processes import installed, started

_NO_LIMIT = str(10**9)


@dataclass(frozen=True)
class Console:
    url: str
    pid: int
    folder: Path
    environment: dict[str, str]


@contextmanager
def serving(google_url: str) -> Iterator[Console]:
    """Settings that are not named here, such as DATABASE_URL, come from the environment."""
    with tempfile.TemporaryDirectory(prefix="ravi-bench-") as folder:
        environment = {
            **os.environ,
            "RAVI_CONSOLE_URL": "",
            "RAVI_DATA_DIR": f"{folder}/data",
            "RAVI_GOOGLE_URL": google_url,
            "GOOGLE_CLIENT_ID": google.CLIENT_ID,
            "GOOGLE_CLIENT_SECRET": google.CLIENT_SECRET,
            "RAVI_GMAIL_QUOTA_PER_MINUTE": _NO_LIMIT,
            "RAVI_RATE_LIMIT_PER_MINUTE": _NO_LIMIT,
        }
        command = [installed("ravi-console"), "serve", "--port", "0"]
        with started(command, environment, ready="Ctrl-C") as running:
            url = re.findall(r"http://localhost:\d+", running.printed)[0]
            yield Console(url, running.process.pid, Path(folder), environment)
