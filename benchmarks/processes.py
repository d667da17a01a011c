"""Starts the programs under test, reads what they use, and stops them."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.web import PATIENCE, expect

# A child starts with its parent's peak, so the parent that measures it has to be small.
_PEAK_MEMORY = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(os.waitstatus_to_exitcode(status))
"""


def installed(name: str) -> str:
    return str(Path(sys.executable).with_name(name))


def run(command: Sequence[str], environment: Mapping[str, str], stdin: str = "") -> str:
    done = subprocess.run(
        command, env=environment, input=stdin, capture_output=True, text=True, timeout=PATIENCE
    )
    expect(done.returncode == 0, f"{Path(command[0]).name} to succeed", done.stderr or done.stdout)
    return done.stdout


def peak_bytes(command: Sequence[str], environment: Mapping[str, str]) -> int:
    return int(run([sys.executable, "-S", "-c", _PEAK_MEMORY, *command], environment))


def cpu_seconds(pids: Sequence[int]) -> float | None:
    """Return the CPU time that these processes have used, in all their threads. It is None except on Linux."""
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids) if sys.platform == "linux" else None


def resident_bytes(pids: Sequence[int]) -> int:
    """Return the memory that these processes hold now. It is 0 except on Linux."""
    if sys.platform != "linux":
        return 0
    pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in pids)
    return pages * os.sysconf("SC_PAGE_SIZE")


@dataclass(frozen=True)
class Started:
    process: subprocess.Popen[str]
    printed: str


@contextmanager
def started(
    command: Sequence[str], environment: Mapping[str, str], *, ready: str, folder: str | None = None
) -> Iterator[Started]:
    """Waits for a line that contains `ready`. Later output is dropped, so that a log never fills the pipe."""
    process = subprocess.Popen(
        command,
        env=environment,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert process.stdout
    output, printed = process.stdout, ""
    watchdog = threading.Timer(PATIENCE, process.kill)
    watchdog.start()
    try:
        while ready not in printed:
            line = output.readline()
            expect(line, f"{Path(command[0]).name} to start", printed[-400:])
            printed += line
        watchdog.cancel()
        threading.Thread(target=lambda: all(output), daemon=True).start()
        yield Started(process, printed)
    finally:
        watchdog.cancel()
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
