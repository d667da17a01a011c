"""Reads and writes files that only their owner may read. Each write is atomic.

`root` is the private folder: it and every folder between it and the file must be closed to other users.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ravi_cli.errors import CliError

_LOCK_SECONDS = 45  # Longer than the one HTTP request that a command makes while it has the lock.


def invalid(path: Path, problem: str, hint: str = "Run `ravi login` to replace it.") -> CliError:
    """Return the error for a stored file that cannot be trusted. `problem` completes a sentence about `path`."""
    return CliError("CREDENTIALS_INVALID", f"{path} {problem}.", hint)


@contextmanager
def explaining_failures(root: Path) -> Iterator[None]:
    """Turn an `OSError` in the block into a `CliError` that says how to fix the state folder."""
    try:
        yield
    except OSError as error:
        raise CliError(
            "STATE_UNAVAILABLE",
            f"Cannot use {error.filename or root}: {error.strerror or error}.",
            "Make that folder writable, or point RAVI_STATE_DIR at one that is.",
        ) from error


def read(root: Path, path: Path) -> bytes | None:
    """Return a file's content, or None if it is missing.

    Raise if it or a folder above it is open to other users.
    """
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
    """Create `folder`, and close it and each folder from `root` down to other users."""
    with explaining_failures(root):
        root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for entry in _folders(root, folder):
            entry.mkdir(mode=0o700, exist_ok=True)
            entry.chmod(0o700)


def write(root: Path, path: Path, text: str) -> None:
    """Write a private file atomically, creating its folders."""
    make_folder(root, path.parent)
    with explaining_failures(root):
        replace(path, text.encode())


def replace(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Replace a file atomically: write a temporary file beside it, then rename that."""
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
    """Hold the lock that lets one process at a time change files in `root`. `contents` names them in the error."""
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
    """Return the folders from `root` down to `folder`."""
    return [entry for entry in (*reversed(folder.parents), folder) if entry.is_relative_to(root)]
