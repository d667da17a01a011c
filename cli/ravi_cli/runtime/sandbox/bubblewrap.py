"""Builds the bubblewrap command line, starts the sandbox, and kills every process in it at the end."""

import json
import marshal
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from ravi_cli.errors import CliError
from ravi_cli.runtime.sandbox import executables, filesystem, seccomp, supervision

TMP_BYTES = 512 * 1024 * 1024
_START_SECONDS = 20
_END_SECONDS = 5
_FIRST_STEP = Path(__file__).with_name("first_step.py")


class NotStarted(CliError):
    """Bubblewrap could not make the sandbox. `reason` holds its own words, which `probe` explains."""

    def __init__(self, reason: str) -> None:
        hint = "Run `ravi agents check` with the agent's id to see how to fix it."
        super().__init__("SANDBOX_UNAVAILABLE", f"The sandbox did not start: {reason.rstrip('.')}.", hint)
        self.reason = reason


class Sandbox:
    """One bubblewrap process. Call `listeners`, then `begin`, and finally `close`.

    Use it in one thread from start to end, because bubblewrap dies with the thread that started it.
    """

    def __init__(
        self, visible: filesystem.Filesystem, files: Mapping[str, bytes], ports: Sequence[int]
    ) -> None:
        """Start bubblewrap with `first_step.py` inside, which then waits for `begin`.

        `files` appear read-only under $RAVI_TURN_DIR. `ports` are opened on the sandbox's own loopback.
        """
        if not (bwrap := shutil.which("bwrap")):
            raise NotStarted("bubblewrap is not installed")
        self._init_pidfd: int | None = None
        self._ports = ports
        with ExitStack() as child_only, ExitStack() as parent_only:
            self._channel, their_channel = socket.socketpair()
            self._info, their_info = socket.socketpair()
            parent_only.enter_context(self._channel), parent_only.enter_context(self._info)
            descriptors = [child_only.enter_context(each).fileno() for each in (their_channel, their_info)]

            def memory_file(content: bytes) -> str:
                """Put `content` in a file in memory that bubblewrap inherits, and return its descriptor's number."""
                file = child_only.enter_context(os.fdopen(os.memfd_create("ravi"), "wb"))
                file.write(content)
                file.seek(0)
                descriptors.append(file.fileno())
                return str(file.fileno())

            contents = {path: text.encode() for path, text in filesystem.MADE_UP.items()}
            contents |= {filesystem.TURN / name: content for name, content in files.items()}
            arguments: list[str | Path] = [
                *_isolation_arguments(bwrap),
                *visible.arguments(),
                "--dir",
                filesystem.TURN,
            ]
            for path, content in contents.items():
                arguments += ["--perms", "0644", "--file", memory_file(content), path]
            arguments += [
                "--perms",
                "0755",
                "--file",
                memory_file(executables.ravi_script()),
                filesystem.BIN / "ravi",
            ]
            arguments += [
                "--remount-ro",
                "/",
                "--chdir",
                filesystem.WORK,
                "--info-fd",
                str(their_info.fileno()),
            ]
            arguments += [
                "--seccomp",
                memory_file(seccomp.compile_filter(unix_sockets=not visible.has_operators_folders)),
            ]
            # The options go through a file, which keeps the machine's paths off bubblewrap's command line.
            packed = memory_file(b"".join(os.fsencode(argument) + b"\0" for argument in arguments))
            first_step = [
                sys.executable,
                "-ISB",
                str(_FIRST_STEP),
                *map(str, (their_channel.fileno(), *ports)),
            ]
            # Bubblewrap gets an empty environment, because the program can read it in /proc/1/environ.
            self.process = supervision.start(
                [bwrap, "--args", packed, *first_step], env={}, cwd=Path("/"), descriptors=descriptors
            )
            parent_only.pop_all()

    def listeners(self) -> list[socket.socket]:
        """Wait until the sandbox is up, and return a listening socket for each of its ports.

        The sockets were made inside the sandbox's network, so the daemon can accept the program's connections
        although the program has no route out. Raises NotStarted if none arrive.
        """
        self._info.settimeout(_START_SECONDS)
        self._channel.settimeout(_START_SECONDS)
        listener_fds: Sequence[int] = ()
        with suppress(OSError, ValueError):
            info = b""
            while b"}" not in info and (chunk := self._info.recv(4096)):
                info += chunk
            # On a system without pidfd, the sandbox's init process still dies with bubblewrap.
            with suppress(OSError, AttributeError):
                self._init_pidfd = os.pidfd_open(json.loads(info)["child-pid"])
            listener_fds = socket.recv_fds(self._channel, 1, len(self._ports))[1]
        listeners = [socket.socket(fileno=number) for number in listener_fds]
        for listener in listeners:
            listener.set_inheritable(False)
        if not listeners:
            self.kill()
            stderr = self.process.communicate()[1].decode(errors="replace").strip()
            raise NotStarted(stderr[-500:] or "bubblewrap gave no reason")
        return listeners

    def begin(self, command: str, env: Mapping[str, str]) -> None:
        """Send the command and its environment to `first_step.py`, which runs it.

        They go over a socket and not as arguments, so that the turn's token never shows in `ps`.
        """
        encoded = {os.fsencode(name): os.fsencode(value) for name, value in env.items()}
        with self._channel, suppress(ConnectionError):
            self._channel.sendall(marshal.dumps((os.fsencode(command), encoded)))

    def kill(self) -> None:
        """Kill every process in the sandbox, and wait a few seconds at most for them to be gone."""
        if self._init_pidfd is not None:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(self._init_pidfd, signal.SIGKILL)
            # The init process ends only after every other process in its namespace has.
            ended = select.poll()
            ended.register(self._init_pidfd, select.POLLIN)
            ended.poll(_END_SECONDS * 1000)
        self.process.kill()

    def close(self) -> None:
        with self.process, self._channel, self._info:
            self.kill()
        if self._init_pidfd is not None:
            os.close(self._init_pidfd)


def _isolation_arguments(bwrap: str) -> Iterator[str]:
    """Yield the bubblewrap options that cut the program off from the rest of the machine."""
    # Own namespaces hide the machine's processes and network. A new terminal session stops the program from
    # typing into the operator's terminal.
    yield from ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--new-session", "--die-with-parent")
    yield from ("--uid", str(filesystem.USER_ID), "--gid", str(filesystem.USER_ID), "--hostname", "sandbox")
    # In a user namespace of its own, the program would have capabilities again.
    if "--disable-userns" in _options(bwrap):
        yield "--disable-userns"
    yield from ("--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev")
    # These folders live in memory, so their size is capped.
    for folder in ("/tmp", "/dev/shm"):
        if "--size" in _options(bwrap):
            yield from ("--size", str(TMP_BYTES))
        yield from ("--tmpfs", folder)
    yield from ("--remount-ro", "/dev")


@cache
def _options(bwrap: str) -> list[str]:
    """Return the words of `bwrap --help`, which show the options that this version has."""
    return subprocess.run([bwrap, "--help"], capture_output=True, text=True, check=False).stdout.split()
