"""Which of the machine's files a program sees, as arguments for bubblewrap."""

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
MADE_UP = {
    Path("/etc/passwd"): f"agent:x:{USER_ID}:{USER_ID}::{HOME}:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n",
    Path("/etc/group"): f"agent:x:{USER_ID}:\nnogroup:x:65534:\n",
    Path("/etc/hosts"): "127.0.0.1 localhost sandbox\n",
    Path("/etc/nsswitch.conf"): "passwd: files\ngroup: files\nhosts: files\n",
}

_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32", "nix/store")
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
    def __init__(self, program: Program) -> None:
        self._hidden = hidden = Hidden()
        self._folder = program.folder.resolve()
        self._writable = [self._folder / "home", self._folder / "work"]
        self._mounts = {TURN / name: self._mounted(path) for name, path in program.mounts.items()}
        listed = [self._given(path) for path in program.paths]
        wanted = executables.needed_by(
            program.command if program.trusted_command is None else program.trusted_command,
            [*hidden.folders, *self._writable],
        )
        needed = paths.showable([*executables.ravi_parts(), *wanted], hidden)
        trails = [*_system(), *listed, *needed.values()]

        self._roots: list[Path] = []
        for real in sorted({trail.real for trail in trails} - MADE_UP.keys()):
            if not within(real, self._roots[-1:]):
                self._roots.append(real)
        self._links = {link: target for trail in trails for link, target in trail.links.items()}
        self._program_folders = {path.parent for path in (*needed, *program.paths)}

        # A socket in such a folder could be connected to, read-only though it is.
        self.has_operators_folders = any(trail.real.is_dir() for trail in listed) or any(
            real.is_dir() and not within(real, hidden.state) for real in self._mounts.values()
        )

    def arguments(self) -> Iterator[str | Path]:
        for inside, real in ({root: root for root in self._roots} | self._mounts).items():
            yield from ("--ro-bind", real, inside)
            yield from self._covers(real, inside)
        for link, target in self._links.items():
            if not within(link, self._roots) and link not in MADE_UP:
                yield from ("--symlink", target, link)
        yield from ("--bind", self._folder / "home", HOME, "--bind", self._folder / "work", WORK)

    def search_path(self) -> list[Path]:
        own = [
            folder
            for folder in executables.search_path()
            if folder in self._program_folders or within(Path(os.path.realpath(folder)), self._roots)
        ]
        return list(dict.fromkeys([BIN, *own, *_SYSTEM_PATH]))

    def _given(self, path: Path, *, state_allowed: bool = False) -> Trail:
        trail = paths.allowed_trail(path, self._hidden, state_allowed=state_allowed)
        if trail.enters(self._writable):
            raise usage_error(f"An agent may not be given {path}: it could have replaced it.")
        return trail

    def _mounted(self, path: Path) -> Path:
        state, trail = self._hidden.state, self._given(path, state_allowed=True)
        # A mount may lie in the state folder. It may not be that folder, or a symlink into it.
        if trail.real in state or (within(trail.real, state) and path.is_symlink()):
            raise usage_error(f"An agent may not see {path}: it leads to ravi's state folder.")
        return trail.real

    def _covers(self, real: Path, inside: Path) -> Iterator[str | Path]:
        covered: list[Path] = []
        for folder in sorted(self._hidden.folders):
            if not within(folder, [real]) or within(folder, covered):
                continue
            with suppress(
                OSError
            ):  # Only what exists can be covered, and it might be made during the program.
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises where it may not look.)
                covered.append(folder)
                place = inside / folder.relative_to(real)
                yield from ("--tmpfs", place, "--remount-ro", place)


@cache
def _system() -> list[Trail]:
    trails = []
    for path in [*(Path("/", name) for name in _SYSTEM), *(Path("/etc", name) for name in _ETC)]:
        with suppress(OSError):
            trails.append(follow(path))
    return trails
