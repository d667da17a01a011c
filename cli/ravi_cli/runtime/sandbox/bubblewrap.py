"""Starts a program under bubblewrap, and ends all of it."""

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
    def __init__(self, reason: str) -> None:
        hint = "Run `ravi agents check` with the agent's id to see how to fix it."
        super().__init__("SANDBOX_UNAVAILABLE", f"The sandbox did not start: {reason.rstrip('.')}.", hint)
        self.reason = reason


class Sandbox:
    """Use it in one thread from start to end: bubblewrap dies with the thread that started it."""

    def __init__(
        self, visible: filesystem.Filesystem, files: Mapping[str, bytes], ports: Sequence[int]
    ) -> None:
        if not (bwrap := shutil.which("bwrap")):
            raise NotStarted("bubblewrap is not installed")
        self._init: int | None = None
        self._ports = ports
        with ExitStack() as passed, ExitStack() as kept:
            self._channel, their_channel = socket.socketpair()
            self._info, their_info = socket.socketpair()
            kept.enter_context(self._channel), kept.enter_context(self._info)
            descriptors = [passed.enter_context(each).fileno() for each in (their_channel, their_info)]

            def in_memory(content: bytes) -> str:
                file = passed.enter_context(os.fdopen(os.memfd_create("ravi"), "wb"))
                file.write(content)
                file.seek(0)
                descriptors.append(file.fileno())
                return str(file.fileno())

            contents = {path: text.encode() for path, text in filesystem.MADE_UP.items()}
            contents |= {filesystem.TURN / name: content for name, content in files.items()}
            arguments: list[str | Path] = [*_isolation(bwrap), *visible.arguments(), "--dir", filesystem.TURN]
            for path, content in contents.items():
                arguments += ["--perms", "0644", "--file", in_memory(content), path]
            arguments += [
                "--perms",
                "0755",
                "--file",
                in_memory(executables.ravi_script()),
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
                in_memory(seccomp.compile_filter(unix_sockets=not visible.has_operators_folders)),
            ]
            packed = in_memory(b"".join(os.fsencode(argument) + b"\0" for argument in arguments))
            first_step = [
                sys.executable,
                "-ISB",
                str(_FIRST_STEP),
                *map(str, (their_channel.fileno(), *ports)),
            ]
            # With no environment: bubblewrap's own is readable inside, as that of process 1.
            self.process = supervision.start(
                [bwrap, "--args", packed, *first_step], env={}, cwd=Path("/"), descriptors=descriptors
            )
            kept.pop_all()

    def listeners(self) -> list[socket.socket]:
        """Waits until the sandbox stands. One socket for each of the ports, on its loopback."""
        self._info.settimeout(_START_SECONDS)
        self._channel.settimeout(_START_SECONDS)
        numbers: Sequence[int] = ()
        with suppress(OSError, ValueError):
            info = b""
            while b"}" not in info and (chunk := self._info.recv(4096)):
                info += chunk
            with suppress(OSError, AttributeError):  # Without pidfd, init still dies with bubblewrap.
                self._init = os.pidfd_open(json.loads(info)["child-pid"])
            numbers = socket.recv_fds(self._channel, 1, len(self._ports))[1]
        listeners = [socket.socket(fileno=number) for number in numbers]
        for listener in listeners:
            listener.set_inheritable(False)
        if not listeners:
            self.kill()
            said = self.process.communicate()[1].decode(errors="replace").strip()
            raise NotStarted(said[-500:] or "bubblewrap gave no reason")
        return listeners

    def begin(self, command: str, env: Mapping[str, str]) -> None:
        encoded = {os.fsencode(name): os.fsencode(value) for name, value in env.items()}
        with self._channel, suppress(ConnectionError):
            self._channel.sendall(marshal.dumps((os.fsencode(command), encoded)))

    def kill(self) -> None:
        if self._init is not None:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(self._init, signal.SIGKILL)
            ended = select.poll()  # An init ends only after every other process in its namespace.
            ended.register(self._init, select.POLLIN)
            ended.poll(_END_SECONDS * 1000)
        self.process.kill()

    def close(self) -> None:
        with self.process, self._channel, self._info:
            self.kill()
        if self._init is not None:
            os.close(self._init)


def _isolation(bwrap: str) -> Iterator[str]:
    yield from ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--new-session", "--die-with-parent")
    yield from ("--uid", str(filesystem.USER_ID), "--gid", str(filesystem.USER_ID), "--hostname", "sandbox")
    if "--disable-userns" in _options(bwrap):
        yield "--disable-userns"
    yield from ("--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev")
    for folder in ("/tmp", "/dev/shm"):
        if "--size" in _options(bwrap):
            yield from ("--size", str(TMP_BYTES))
        yield from ("--tmpfs", folder)
    yield from ("--remount-ro", "/dev")


@cache
def _options(bwrap: str) -> list[str]:
    return subprocess.run([bwrap, "--help"], capture_output=True, text=True, check=False).stdout.split()
