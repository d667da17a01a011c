"""Runs the real `ravi`, in a script's pipes or at a terminal, with a browser that only takes notes."""

import json
import os
import pty
import re
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

EXECUTABLE = Path(sys.executable).with_name("ravi")
PATIENCE = 60


def eventually(check):
    deadline = time.monotonic() + PATIENCE
    while not (answer := check()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return answer


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def refusal(self):
        return self.code, self.json["error"]["code"]


class Running:
    """A command that waits for someone. `said` is its stderr, or the whole screen at a terminal."""

    def __init__(self, process, stream):
        self.process, self._said = process, b""
        self._reader = threading.Thread(target=self._read, args=[stream], daemon=True)
        self._reader.start()

    def _read(self, stream):
        with suppress(OSError):  # A terminal ends with an error rather than an empty read.
            while chunk := os.read(stream, 4096):
                self._said += chunk

    @property
    def said(self):
        return self._said.decode(errors="replace").replace("\r\n", "\n")

    def link(self):
        def printed():
            alive = self._reader.is_alive()
            found = re.search(r"(http://\S+)\s", self.said)
            assert found or alive, f"It ended without a link: {self.said}"
            return found

        return eventually(printed)[1]

    def finish(self):
        code = self.process.wait(PATIENCE)
        self._reader.join(PATIENCE)
        return Outcome(code, self.process.stdout.read().decode() if self.process.stdout else "", self.said)


class Ravi(ExitStack):
    def __init__(self, folder):
        super().__init__()
        folder.mkdir()
        self.folder, self._opened = folder, folder / "opened"
        self._opened.touch()
        recorder = folder / "browser"
        recorder.write_text('#!/bin/sh\necho "$1" >> "$HOME/opened"\n')
        recorder.chmod(0o700)
        self.env = {
            "PATH": os.defpath,
            "HOME": str(folder),
            "BROWSER": str(recorder),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "RAVI_CLI_INSTALLATION_NAME": "desk-1",
        }

    def __call__(self, *arguments, stdin="", **env):
        done = subprocess.run(
            [EXECUTABLE, *arguments],
            input=stdin.encode(),
            env=self.env | env,
            cwd=self.folder,
            capture_output=True,
            timeout=PATIENCE,
        )
        outcome = Outcome(done.returncode, done.stdout.decode(), done.stderr.decode())
        assert "Traceback" not in outcome.err, outcome.err
        return outcome

    def ok(self, *arguments, **options):
        outcome = self(*arguments, **options)
        assert outcome.code == 0, outcome
        return outcome

    def start(self, *arguments, **env):
        process = self._spawn(arguments, subprocess.DEVNULL, subprocess.PIPE, **env)
        return Running(process, process.stderr.fileno())

    def start_at_terminal(self, *arguments):
        screen, terminal = pty.openpty()
        self.callback(os.close, screen)
        process = self._spawn(arguments, terminal, terminal)
        os.close(terminal)
        return Running(process, screen)

    def _spawn(self, arguments, source, sink, **env):
        command = [EXECUTABLE, *arguments]
        process = self.enter_context(
            subprocess.Popen(
                command, stdin=source, stdout=sink, stderr=sink, env=self.env | env, cwd=self.folder
            )
        )
        self.callback(process.kill)
        return process

    @property
    def opened(self):
        return self._opened.read_text().split()

    def log_in(self, url, browser):
        command = self.start("login", "--console", url, "--no-open", "--interval-seconds", "0.1")
        page = browser.get(command.link())
        code = re.search(r"user_code=([\w-]+)", page.url)[1]
        browser.submit("/cli/authorize", {"user_code": code, "decision": "approve"})
        outcome = command.finish()
        assert outcome.code == 0, outcome
        return page, outcome

    def stored_login(self, **changes):
        """The active login's file, after any changes."""
        root = self.folder / ".ravi/cloud-auth"
        active = json.loads((root / "active.json").read_text())["activeUserId"]
        path = root / "users" / active / "credentials.json"
        login = json.loads(path.read_text()) | changes
        if changes:
            path.write_text(json.dumps(login))
        return login
