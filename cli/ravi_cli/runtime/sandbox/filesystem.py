"""Works out which of the machine's files a program sees, and writes that as arguments for bubblewrap."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from ravi_cli.errors import usage_error
from ravi_cli.runtime.sandbox import executables, paths
from ravi_cli.runtime.sandbox.paths import INSIDE, Hidden, Trail, follow, within
from ravi_cli.runtime.sandbox.program import Program

HOME, WORK, TURN, BIN = (INSIDE / name for name in ("home", "work", "turn", "bin"))
USER_ID = 1000
# Stand-ins for system files whose real contents would describe the machine and its users.
MADE_UP = {
    Path("/etc/passwd"): f"agent:x:{USER_ID}:{USER_ID}::{HOME}:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n",
    Path("/etc/group"): f"agent:x:{USER_ID}:\nnogroup:x:65534:\n",
    Path("/etc/hosts"): "127.0.0.1 localhost sandbox\n",
    Path("/etc/nsswitch.conf"): "passwd: files\ngroup: files\nhosts: files\n",
}

_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32", "nix/store")
# The only parts of /etc that are shown. The rest can hold passwords and keys.
_ETC = (
    "alternatives",
    "ca-certificates/extracted",
    "crypto-policies",
    "fonts",
    "ld.so.cache",
    "localtime",
    "mime.types",
    "os-release",
    "pki/ca-trust",
    "pki/tls/cert.pem",
    "pki/tls/certs",
    "pki/tls/openssl.cnf",
    "protocols",
    "services",
    "ssl/cert.pem",
    "ssl/certs",
    "ssl/openssl.cnf",
    "timezone",
)
_SYSTEM_PATH = [Path("/usr/local/bin"), Path("/usr/bin"), Path("/bin")]


class Filesystem:
    """The files that one program sees.

    Read-only: the system, `ravi`, what its trusted command needs, and its `paths` and `mounts`. Writable: its
    own `home` and `work`. Raises a usage error if a path or mount may not be shown.
    """

    def __init__(self, program: Program) -> None:
        self._hidden = hidden = Hidden()
        self._folder = program.folder.resolve()
        self._writable = [self._folder / "home", self._folder / "work"]
        self._mounts = {TURN / name: self._check_mount(path) for name, path in program.mounts.items()}
        listed = [self._check_path(path) for path in program.paths]
        wanted = executables.needed_by(
            program.command if program.trusted_command is None else program.trusted_command,
            [*hidden.folders, *self._writable],
        )
        needed = paths.showable([*executables.ravi_parts(), *wanted], hidden)
        trails = [*_system_trails(), *listed, *needed.values()]

        # The outermost real paths. Each becomes one read-only mount.
        self._roots: list[Path] = []
        for real in sorted({trail.real for trail in trails} - MADE_UP.keys()):
            if not within(real, self._roots[-1:]):
                self._roots.append(real)
        self._links = {link: target for trail in trails for link, target in trail.links.items()}
        self._executable_folders = {path.parent for path in (*needed, *program.paths)}

        # A folder of the operator's may hold a Unix socket, and a read-only mount does not stop connecting to
        # it. The seccomp filter then forbids Unix sockets.
        self.has_operators_folders = any(trail.real.is_dir() for trail in listed) or any(
            real.is_dir() and not within(real, hidden.state) for real in self._mounts.values()
        )

    def arguments(self) -> Iterator[str | Path]:
        """Yield bubblewrap's options for the read-only mounts, the symlinks to them, and the writable folders."""
        for inside, real in ({root: root for root in self._roots} | self._mounts).items():
            yield from ("--ro-bind", real, inside)
            yield from self._cover_hidden_folders(real, inside)
        for link, target in self._links.items():
            if not within(link, self._roots) and link not in MADE_UP:
                yield from ("--symlink", target, link)
        yield from ("--bind", self._folder / "home", HOME, "--bind", self._folder / "work", WORK)

    def search_path(self) -> list[Path]:
        """Return the program's PATH: `ravi`'s folder, the daemon's folders that it can see, and the system's."""
        own = [
            folder
            for folder in executables.search_path()
            if folder in self._executable_folders or within(Path(os.path.realpath(folder)), self._roots)
        ]
        return list(dict.fromkeys([BIN, *own, *_SYSTEM_PATH]))

    def _check_path(self, path: Path, *, state_allowed: bool = False) -> Trail:
        """Follow a listed path, and raise a usage error if it may not be shown.

        A path through the program's own writable folders is refused, because an earlier run could have
        swapped it for a symlink to anywhere.
        """
        trail = paths.allowed_trail(path, self._hidden, state_allowed=state_allowed)
        if trail.enters(self._writable):
            raise usage_error(f"An agent may not be given {path}: it could have replaced it.")
        return trail

    def _check_mount(self, path: Path) -> Path:
        """Return the real folder behind one of the program's `mounts`, or raise a usage error."""
        state, trail = self._hidden.state, self._check_path(path, state_allowed=True)
        # A mount may lie in the state folder, as skills do. It may not be that folder, or a symlink into it.
        if trail.real in state or (within(trail.real, state) and path.is_symlink()):
            raise usage_error(f"An agent may not see {path}: it leads to ravi's state folder.")
        return trail.real

    def _cover_hidden_folders(self, real: Path, inside: Path) -> Iterator[str | Path]:
        """Yield options that mount an empty, read-only folder over each hidden folder under `real`.

        This is what keeps ~/.ravi out of sight when the operator lists their whole home. A hidden folder that
        does not exist yet is created on the machine.
        """
        covered: list[Path] = []
        for folder in sorted(self._hidden.folders):
            if not within(folder, [real]) or within(folder, covered):
                continue
            # Only a folder that exists can be covered. Make it now, in case something else makes it while the
            # program runs.
            with suppress(OSError):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises where it may not look.)
                covered.append(folder)
                place = inside / folder.relative_to(real)
                yield from ("--tmpfs", place, "--remount-ro", place)


@cache
def _system_trails() -> list[Trail]:
    """Return the system's folders and the allowed parts of /etc, as far as this machine has them."""
    trails = []
    for path in [*(Path("/", name) for name in _SYSTEM), *(Path("/etc", name) for name in _ETC)]:
        with suppress(OSError):
            trails.append(follow(path))
    return trails
