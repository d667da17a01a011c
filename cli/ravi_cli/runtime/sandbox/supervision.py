"""Watches a running program: feeds its stdin, collects its output, and ends it at its limits."""

import os
import selectors
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ravi_cli.runtime.sandbox.program import Outcome, Program

STDERR_BYTES = 4000
_CHUNK = 65536
# How often the `stop` event is checked, since `select` cannot wait on one. Output and exit wake the loop at
# once.
_STOP_CHECK_SECONDS = 0.05
_DRAIN_SECONDS = 1


def start(
    arguments: Sequence[str], *, env: Mapping[str, str], cwd: Path, descriptors: Sequence[int] = ()
) -> subprocess.Popen[bytes]:
    """Start a process in a process group of its own, with pipes for stdin, stdout and stderr."""
    pipe = subprocess.PIPE
    return subprocess.Popen(
        arguments,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        env=env,
        cwd=cwd,
        pass_fds=descriptors,
        start_new_session=True,
    )


def watch(
    process: subprocess.Popen[bytes], program: Program, stop: threading.Event | None, kill: Callable[[], None]
) -> Outcome:
    """Wait until the process exits, runs out of time, prints too much or is stopped, and return the outcome.

    `kill` must end the process and all that it started. It is called in every case, so that no background
    child outlives the program.
    """
    deadline = time.monotonic() + program.seconds
    timed_out = stopped = False
    with selectors.DefaultSelector() as selector:
        streams = _Streams(process, program, selector)
        try:
            while not (streams.exited or streams.cut):
                left = deadline - time.monotonic()
                if (stopped := bool(stop and stop.is_set())) or (timed_out := left <= 0):
                    break
                streams.pump(min(left, _STOP_CHECK_SECONDS))
        finally:
            kill()
            streams.finish()
    code = process.wait()
    return Outcome(
        exit_code=None if timed_out or stopped or streams.cut else (code if code >= 0 else 128 - code),
        stdout=streams.stdout[: program.max_output].decode(errors="replace"),
        stderr=streams.stderr.decode(errors="replace"),
        timed_out=timed_out,
        stopped=stopped,
        cut=streams.cut,
    )


class _Streams:
    """A process's three pipes and its exit, all served by one selector without blocking.

    Each callback returns whether its descriptor should still be watched.
    """

    def __init__(
        self, process: subprocess.Popen[bytes], program: Program, selector: selectors.BaseSelector
    ) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.stdout, self.stderr = bytearray(), bytearray()
        self.exited = self.cut = False
        self._selector, self._max_output = selector, program.max_output
        self._stdin, self._unsent = process.stdin, memoryview(program.stdin)
        os.set_blocking(self._stdin.fileno(), False)
        selector.register(self._stdin.fileno(), selectors.EVENT_WRITE, self._feed)
        selector.register(process.stdout.fileno(), selectors.EVENT_READ, self._read_stdout)
        selector.register(process.stderr.fileno(), selectors.EVENT_READ, self._read_stderr)

        # The end of stdout does not mean that the program has exited: it can close stdout early, or leave it to
        # a child. So a thread waits for the exit, and signals it by closing this pipe.
        self._exit, exit_signal = os.pipe()
        selector.register(self._exit, selectors.EVENT_READ, self._mark_exited)

        def wait() -> None:
            process.wait()
            os.close(exit_signal)

        threading.Thread(target=wait, name="sandbox-wait", daemon=True).start()

    def pump(self, seconds: float) -> bool:
        """Wait up to `seconds` for the pipes, serve those that are ready, and return whether any was."""
        ready = self._selector.select(seconds)
        for key, _ in ready:
            if not key.data(key.fd):
                self._selector.unregister(key.fd)
                if key.data == self._feed:
                    self._stdin.close()
        return bool(ready)

    def finish(self) -> None:
        """Read what is left in the pipes, for at most `_DRAIN_SECONDS`, and close the pipe that signals the exit.

        This does not wait for a child that escaped the kill and holds the pipes open.
        """
        deadline = time.monotonic() + _DRAIN_SECONDS
        while self.pump(0) and time.monotonic() < deadline:
            pass
        os.close(self._exit)

    def _feed(self, descriptor: int) -> bool:
        try:
            with suppress(BlockingIOError):
                self._unsent = self._unsent[os.write(descriptor, self._unsent[:_CHUNK]) :]
        except BrokenPipeError:
            self._unsent = memoryview(b"")
        return bool(self._unsent)

    def _read_stdout(self, descriptor: int) -> bool:
        self.stdout += (chunk := os.read(descriptor, _CHUNK))
        self.cut = len(self.stdout) > self._max_output
        return bool(chunk) and not self.cut

    def _read_stderr(self, descriptor: int) -> bool:
        self.stderr += (chunk := os.read(descriptor, _CHUNK))
        del self.stderr[:-STDERR_BYTES]
        return bool(chunk)

    def _mark_exited(self, descriptor: int) -> bool:
        self.exited = True
        return False
