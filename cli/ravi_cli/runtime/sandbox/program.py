"""What to run in the sandbox, and how it ended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

# Where a program finds its `files` and `mounts`.
TURN_DIR = "RAVI_TURN_DIR"


@dataclass(frozen=True)
class ConsoleAccess:
    url: str
    token: str


@dataclass(frozen=True)
class Program:
    # For /bin/sh -c.
    command: str
    # Kept between runs. Its `home` and `work` are all that the program can write, apart from a private /tmp.
    folder: Path
    seconds: float
    # A command whose program and named files are made readable, in place of `command`. Empty for none.
    trusted_command: str | None = None
    stdin: bytes = b""
    env: Mapping[str, str] = field(default_factory=dict)
    # Read-only, by their names under $RAVI_TURN_DIR.
    files: Mapping[str, bytes] = field(default_factory=dict)
    mounts: Mapping[str, Path] = field(default_factory=dict)
    # Read-only, where they are on the machine.
    paths: Sequence[Path] = ()
    # `name` (ports 80 and 443), `name:port` or `*.name`.
    hosts: Sequence[str] = ()
    console: ConsoleAccess | None = None
    # Bytes of stdout. A program that writes more is ended.
    max_output: int = 256 * 1024


@dataclass(frozen=True)
class Outcome:
    # None when the program did not end by itself.
    exit_code: int | None
    stdout: str
    # Its last few thousand characters.
    stderr: str
    timed_out: bool = False
    stopped: bool = False
    cut: bool = False
    refused_hosts: Sequence[str] = ()
