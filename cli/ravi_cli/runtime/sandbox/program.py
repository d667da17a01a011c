"""`Program`, which says what the sandbox is to run, and `Outcome`, which says how it ended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

# The environment variable that names the folder with a program's `files` and `mounts`.
TURN_DIR = "RAVI_TURN_DIR"


@dataclass(frozen=True)
class ConsoleAccess:
    """The Console's address, and the turn's token with which a program may call it."""

    url: str
    token: str


@dataclass(frozen=True)
class Program:
    """A shell command to run, with everything that it may read and reach."""

    # Run with /bin/sh -c.
    command: str
    # Kept between runs. The program can write only to its `home` and `work` folders, and a private /tmp.
    folder: Path
    # The time limit.
    seconds: float
    # The sandbox shows the executables and files that a command names, so only a command that the operator
    # wrote may choose them. None trusts `command`; a string is read in its place; "" trusts nothing.
    trusted_command: str | None = None
    stdin: bytes = b""
    env: Mapping[str, str] = field(default_factory=dict)
    # Contents, and folders of the machine, that appear read-only under $RAVI_TURN_DIR by these names.
    files: Mapping[str, bytes] = field(default_factory=dict)
    mounts: Mapping[str, Path] = field(default_factory=dict)
    # Files and folders that appear read-only at the same path as on the machine.
    paths: Sequence[Path] = ()
    # The hosts that it may reach: `name` (ports 80 and 443), `name:port` or `*.name`.
    hosts: Sequence[str] = ()
    console: ConsoleAccess | None = None
    # A program that writes more bytes than this to stdout is ended.
    max_output: int = 256 * 1024


@dataclass(frozen=True)
class Outcome:
    """How a program ended, and what it printed."""

    # None when the program did not end by itself.
    exit_code: int | None
    stdout: str
    # Only the last few thousand characters.
    stderr: str
    timed_out: bool = False
    # The caller's `stop` event ended it.
    stopped: bool = False
    # It was ended for printing more than `max_output`.
    cut: bool = False
    refused_hosts: Sequence[str] = ()
