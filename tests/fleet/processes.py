"""One real `ravi-console` process that can be killed and started again, and a bounded wait."""

import json
import subprocess
import time

from tests.install.running import EXECUTABLE

PATIENCE = 90


def eventually(condition, what, *, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.05)
    return found


class Process:
    def __init__(self, folder, name, arguments, environment):
        self.folder, self.name, self.arguments, self.environment = folder, name, arguments, environment
        self._stdout, self._stderr = folder / f"{name}.out", folder / f"{name}.log"
        self._child = None

    @property
    def running(self):
        return bool(self._child) and self._child.poll() is None

    def start(self):
        with self._stdout.open("ab") as stdout, self._stderr.open("ab") as stderr:
            self._printed_before = stdout.tell()
            self._child = subprocess.Popen(
                [EXECUTABLE, *self.arguments],
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )

    def _ready(self):
        assert self.running, f"{self.name} stopped:\n{self._stderr.read_text()[-3000:]}"
        return b"Ctrl-C" in self._stdout.read_bytes()[self._printed_before :]

    def wait_until_ready(self):
        eventually(self._ready, f"{self.name} to start")

    def terminate(self):
        self._child.terminate()

    def exit_code(self):
        return self._child.wait(PATIENCE)

    def kill(self):
        if self._child:
            self._child.kill()
            self._child.wait()

    def output(self):
        """All that it has printed and logged, in all its lives."""
        return self._stdout.read_bytes() + self._stderr.read_bytes()

    def log(self):
        whole_lines = self._stderr.read_text().split("\n")[:-1]
        return [json.loads(line) for line in whole_lines if line.startswith("{") and line.endswith("}")]

    def events_of(self, request_id):
        return [line["event"] for line in self.log() if line.get("request_id") == request_id]
