"""Decides which of the machine's paths may be shown to a program, wherever their symlinks lead.

The machine's login, the Console's data and the daemon's control socket are never shown: with any of them, a
program could act as the operator.
"""

import errno
import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ravi_cli import settings
from ravi_cli.errors import usage_error

# The folder inside the sandbox that holds the program's home, working folder and turn files.
INSIDE = Path("/ravi")
# The temporary folder that holds the daemon's control socket has a name that starts with this.
CONTROL_PREFIX = "ravi-daemon-"

_CONSOLE_FOLDERS = (
    "~/.local/share/ravi-console",
    "/etc/ravi-console",
    "/var/lib/ravi-console",
    "/var/lib/private/ravi-console",
)
_LIVE_SYSTEM = [Path("/proc"), Path("/sys"), Path("/dev"), Path("/run"), INSIDE]
_REMOVABLE_DRIVES = [Path("/run/media")]
_MAX_LINKS = 40


class Trail(NamedTuple):
    """Where a path really leads, and the symlinks on the way there."""

    real: Path
    # Each symlink that was followed, and its target.
    links: dict[Path, str]

    def enters(self, folders: Iterable[Path]) -> bool:
        """Return whether the real path, or any symlink on the way, is inside one of `folders`."""
        return any(within(step, [folder]) for folder in folders for step in (self.real, *self.links))


def follow(path: Path) -> Trail:
    """Resolve a path one part at a time, and record each symlink. Raises OSError if nothing is there."""
    links: dict[Path, str] = {}
    real, remaining, hops = Path("/"), list(path.absolute().parts[1:]), 0
    while remaining:
        part = remaining.pop(0)
        step = real.parent if part == ".." else real / part
        if not step.is_symlink():
            real = step
            continue
        if (hops := hops + 1) > _MAX_LINKS:
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
        target = step.readlink()
        links[step] = str(target)
        remaining[:0] = target.parts
    real.stat()
    return Trail(real, links)


def within(path: Path, folders: Iterable[Path]) -> bool:
    """Return whether `path` is one of `folders` or lies under one. Symlinks are not followed."""
    return any(path.parts[: len(folder.parts)] == folder.parts for folder in folders)


class Hidden:
    """The folders that no program may see: ravi's state folder and the Console's data folders.

    Make a new one for each program, because folders and symlinks come and go.
    """

    def __init__(self) -> None:
        self.state = _real_paths(settings.state_dir(), "~/.ravi")
        self.console = _real_paths(os.environ.get("RAVI_DATA_DIR"), *_CONSOLE_FOLDERS)
        self.folders = self.state + self.console
        self._temporary = _real_paths(tempfile.gettempdir(), "/tmp")

    def objection(self, trail: Trail, *, state_allowed: bool = False) -> str | None:
        """Return why a path may not be shown, as the end of a sentence ("is in …"), or None if it may.

        `state_allowed` is for folders that the daemon itself keeps in the state folder, such as skills. A
        path that only contains a hidden folder passes, because `Filesystem` covers that folder.
        """
        if not state_allowed and trail.enters(self.state):
            return "is in ravi's state folder, which holds your login"
        if trail.enters(self.console):
            return "is in the Console's own folder"
        real = trail.real
        # A control socket's folder can appear there at any time, so covering the present ones would not be
        # enough.
        if any(within(folder, [real]) for folder in self._temporary):
            return "holds the temporary folder, where the daemon keeps its control socket"
        if any(
            step.name.startswith(CONTROL_PREFIX) and step.parent in self._temporary
            for step in (real, *real.parents)
        ):
            return "is the daemon's own"
        if real == Path("/etc") or (within(real, _LIVE_SYSTEM) and not within(real, _REMOVABLE_DRIVES)):
            return "belongs to the running system"
        if not (real.is_dir() or real.is_file()):
            return "is neither a file nor a folder"
        return None


def _real_paths(*paths: str | Path | None) -> list[Path]:
    return sorted({Path(os.path.realpath(Path(path).expanduser())) for path in paths if path})


def check(path: str | Path) -> Path:
    """Return the absolute form of a path that the operator wants to list, or raise a usage error.

    Symlinks are left unresolved, and are checked again each time that a program runs.
    """
    absolute = Path(os.path.normpath(Path(os.path.expanduser(path)).absolute()))  # noqa: PTH111
    allowed_trail(absolute, Hidden())
    return absolute


def allowed_trail(path: Path, hidden: Hidden, *, state_allowed: bool = False) -> Trail:
    """Follow a path, and raise a usage error if it is missing or may not be shown to a program."""
    try:
        trail = follow(path)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise usage_error(f"Cannot show {path} to an agent: {reason}.", "List a path that exists.") from error
    if objection := hidden.objection(trail, state_allowed=state_allowed):
        raise usage_error(f"An agent may not see {path}: it {objection}.", "List only what the agent needs.")
    return trail


def showable(paths: Iterable[Path], hidden: Hidden) -> dict[Path, Trail]:
    """Return the trail of each path that exists and may be shown. The others are skipped without an error."""
    trails = {}
    for path in dict.fromkeys(paths):
        with suppress(OSError, ValueError):
            if not hidden.objection(trail := follow(path)):
                trails[path] = trail
    return trails
