"""What an operator may list, and what a command needs in order to start."""

import errno
import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ravi_cli import settings
from ravi_cli.errors import usage_error

# Inside the sandbox, all that is the program's own.
INSIDE = Path("/ravi")
CONTROL_PREFIX = "ravi-daemon-"

_CONSOLE_FOLDERS = (
    "~/.local/share/ravi-console",
    "/etc/ravi-console",
    "/var/lib/ravi-console",
    "/var/lib/private/ravi-console",
)
_LIVE = [Path("/proc"), Path("/sys"), Path("/dev"), Path("/run"), INSIDE]
_DRIVES = [Path("/run/media")]
_MAX_LINKS = 40


class Trail(NamedTuple):
    real: Path
    # Each symlink on the way, and what it holds.
    links: dict[Path, str]

    def enters(self, folders: Iterable[Path]) -> bool:
        return any(within(step, [folder]) for folder in folders for step in (self.real, *self.links))


def follow(path: Path) -> Trail:
    """Raises OSError if nothing is there."""
    links: dict[Path, str] = {}
    real, ahead, hops = Path("/"), list(path.absolute().parts[1:]), 0
    while ahead:
        part = ahead.pop(0)
        step = real.parent if part == ".." else real / part
        if not step.is_symlink():
            real = step
            continue
        if (hops := hops + 1) > _MAX_LINKS:
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
        target = step.readlink()
        links[step] = str(target)
        ahead[:0] = target.parts
    real.stat()
    return Trail(real, links)


def within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.parts[: len(folder.parts)] == folder.parts for folder in folders)


class Hidden:
    """Read anew for each program, because folders and symlinks come and go."""

    def __init__(self) -> None:
        self.state = _real(settings.state_dir(), "~/.ravi")
        self.console = _real(os.environ.get("RAVI_DATA_DIR"), *_CONSOLE_FOLDERS)
        self.folders = self.state + self.console
        self._temporary = _real(tempfile.gettempdir(), "/tmp")

    def objection(self, trail: Trail, *, state_allowed: bool = False) -> str | None:
        """Why this may not be shown, as the rest of a sentence."""
        if not state_allowed and trail.enters(self.state):
            return "is in ravi's state folder, which holds your login"
        if trail.enters(self.console):
            return "is in the Console's own folder"
        real = trail.real
        # Control folders appear there at any time, so covering the present ones would not do.
        if any(within(folder, [real]) for folder in self._temporary):
            return "holds the temporary folder, where the daemon keeps its control socket"
        if any(
            step.name.startswith(CONTROL_PREFIX) and step.parent in self._temporary
            for step in (real, *real.parents)
        ):
            return "is the daemon's own"
        if real == Path("/etc") or (within(real, _LIVE) and not within(real, _DRIVES)):
            return "belongs to the running system"
        if not (real.is_dir() or real.is_file()):
            return "is neither a file nor a folder"
        return None


def _real(*paths: str | Path | None) -> list[Path]:
    return sorted({Path(os.path.realpath(Path(path).expanduser())) for path in paths if path})


def check(path: str | Path) -> Path:
    """The absolute form of a path that may be listed. Its symlinks are kept, and checked again for each program."""
    absolute = Path(os.path.normpath(Path(os.path.expanduser(path)).absolute()))  # noqa: PTH111
    allowed_trail(absolute, Hidden())
    return absolute


def allowed_trail(path: Path, hidden: Hidden, *, state_allowed: bool = False) -> Trail:
    try:
        trail = follow(path)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise usage_error(f"Cannot show {path} to an agent: {reason}.", "List a path that exists.") from error
    if objection := hidden.objection(trail, state_allowed=state_allowed):
        raise usage_error(f"An agent may not see {path}: it {objection}.", "List only what the agent needs.")
    return trail


def showable(paths: Iterable[Path], hidden: Hidden) -> dict[Path, Trail]:
    trails = {}
    for path in dict.fromkeys(paths):
        with suppress(OSError, ValueError):
            if not hidden.objection(trail := follow(path)):
                trails[path] = trail
    return trails
