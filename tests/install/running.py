"""Runs the real `ravi-console` in a folder of its own."""

import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import requests

EXECUTABLE = Path(sys.executable).with_name("ravi-console")
PASSWORD = "a long walk by the river"
PATIENCE = 60


def environment(folder, **settings):
    """Nothing of the developer's, and a Google address on which nothing listens."""
    return {
        "PATH": os.defpath,
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "RAVI_DATA_DIR": str(folder / "data"),
        "RAVI_GOOGLE_URL": "http://127.0.0.1:1",
        **settings,
    }


def run(folder, *arguments, stdin="", **settings):
    return subprocess.run(
        [EXECUTABLE, *arguments],
        input=stdin,
        cwd=folder,
        env=environment(folder, **settings),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )


def refusal(result):
    assert result.returncode != 0
    assert len(result.stderr.splitlines()) == 1, result.stderr
    return result.stderr


@dataclass
class Console:
    folder: Path
    process: subprocess.Popen
    printed: str

    def find(self, pattern):
        return re.search(pattern, self.printed)[1]

    @property
    def url(self):
        return self.find(r"(http://localhost:\d+)")

    @property
    def port(self):
        return int(self.url.rpartition(":")[2])


@contextmanager
def started(folder, command, **settings):
    with subprocess.Popen(
        [EXECUTABLE, command, "--port", "0"],
        cwd=folder,
        env=environment(folder, **settings),
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        watchdog = threading.Timer(5 * PATIENCE, process.kill)
        watchdog.start()
        try:
            printed = ""
            while "Ctrl-C" not in printed:
                line = process.stdout.readline()
                assert line, f"It stopped after printing: {printed}"
                printed += line
            yield Console(folder, process, printed)
        finally:
            process.terminate()
            process.wait()
            watchdog.cancel()


class Visitor(requests.Session):
    """A browser without JavaScript."""

    def __init__(self):
        super().__init__()
        self.trust_env = False

    def submit(self, url, files=None, **fields):
        if "csrftoken" not in self.cookies:
            self.get(url)
        return self.post(url, {**fields, "csrfmiddlewaretoken": self.cookies["csrftoken"]}, files=files)

    def sign_in(self, console, email, password=PASSWORD):
        page = self.submit(f"{console.url}/accounts/login/", login=email, password=password)
        assert "Sign out" in page.text
        return self
