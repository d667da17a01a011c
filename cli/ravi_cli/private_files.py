"""Files that only their owner can read, replaced in one step."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ravi_cli.errors import CliError

_LOCK_SECONDS = 45  # Longer than the one request that a holder makes.


def invalid(path: Path, problem: str, hint: str = "Run `ravi login` to replace it.") -> CliError:
    return CliError("CREDENTIALS_INVALID", f"{path} {problem}.", hint)


@contextmanager
def explaining_failures(root: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CliError(
            "STATE_UNAVAILABLE",
            f"Cannot use {error.filename or root}: {error.strerror or error}.",
            "Make that folder writable, or point RAVI_STATE_DIR at one that is.",
        ) from error


def read(root: Path, path: Path) -> bytes | None:
    with explaining_failures(root):
        try:
            content = path.read_bytes()
        except FileNotFoundError:
            return None
        for entry in (*_folders(root, path.parent), path):
            if os.name == "posix" and entry.stat().st_mode & 0o077:
                raise invalid(entry, "is open to other users", f"Run `chmod -R go-rwx {root}`.")
    return content


def make_folder(root: Path, folder: Path) -> None:
    with explaining_failures(root):
        root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for entry in _folders(root, folder):
            entry.mkdir(mode=0o700, exist_ok=True)
            entry.chmod(0o700)


def write(root: Path, path: Path, text: str) -> None:
    make_folder(root, path.parent)
    with explaining_failures(root):
        replace(path, text.encode())


def replace(path: Path, content: bytes, mode: int = 0o600) -> None:
    import tempfile

    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(name).chmod(mode)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


@contextmanager
def locked(root: Path, contents: str) -> Iterator[None]:
    """One command at a time changes what is in `root`."""
    from filelock import FileLock, Timeout

    make_folder(root, root)
    lock = FileLock(root / ".lock", mode=0o600)
    with explaining_failures(root):
        try:
            lock.acquire(timeout=_LOCK_SECONDS)
        except Timeout as error:
            message = f"Another ravi command is still changing {contents}."
            raise CliError("STATE_UNAVAILABLE", message, "Try again.", retryable=True) from error
    try:
        yield
    finally:
        lock.release()


def _folders(root: Path, folder: Path) -> list[Path]:
    return [entry for entry in (*reversed(folder.parents), folder) if entry.is_relative_to(root)]
