"""The skills' files on this machine, each skill in a folder named by the hash of its content.

A folder is either complete or absent, because it is written elsewhere and then renamed.
"""

import os
import re
import tempfile
import time
from collections.abc import Collection
from pathlib import Path

from ravi_cli import private_files
from ravi_cli.errors import CliError, Json
from ravi_cli.library import package
from ravi_cli.library.package import content_hash
from ravi_cli.runtime.machine import db, folders

# An unused skill is kept for a day, because a running turn may still have it mounted.
_KEEP_UNUSED_SECONDS = 86_400


def root() -> Path:
    return db.folder() / "library"


def folder_of(digest: str) -> Path:
    """Return the folder for a content hash. Anything but a hash is refused, since it could name another path."""
    if not re.fullmatch("[0-9a-f]{64}", digest):
        raise _damaged()
    return root() / digest


def _damaged() -> CliError:
    return CliError("LIBRARY_PACKAGE_INVALID", "Its files do not match their hash.")


def read(digest: str) -> dict[str, str] | None:
    """Return a cached skill's files by path, or None if they are missing or no longer match their hash."""
    folder = folder_of(digest)
    try:
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
        files = {str(path.relative_to(folder)): path.read_bytes().decode() for path in paths}
    except (OSError, UnicodeError):
        return None
    return files if files and content_hash(files) == digest else None


def has(digest: str) -> bool:
    """Return whether an undamaged copy of the skill is cached."""
    return read(digest) is not None


def store(digest: str, listed: list[Json]) -> None:
    """Check a downloaded skill's files against its hash, and write them to the cache."""
    folder, files = folder_of(digest), {file["path"]: file["content"] for file in listed}
    package.check(files)
    if "SKILL.md" not in files or content_hash(files) != digest:
        raise _damaged()
    private_files.make_folder(db.folder(), root())
    with private_files.explaining_failures(root()), tempfile.TemporaryDirectory(dir=root()) as scratch:
        for path, text in files.items():
            (file := Path(scratch, "new", path)).parent.mkdir(parents=True, exist_ok=True)
            # The Library stores no file modes, so a file that starts with #! is made executable.
            file.touch(0o700 if text.startswith("#!") else 0o600)
            file.write_bytes(text.encode())
        folders.remove(folder)
        Path(scratch, "new").rename(folder)


def keep_only(hashes: Collection[str]) -> None:
    """Mark the skills with these hashes as in use, and delete the others once they have been unused for a day."""
    for folder in root().glob("[!.]*"):
        if folder.name in hashes:
            os.utime(folder)
        elif folder.stat().st_mtime < time.time() - _KEEP_UNUSED_SECONDS:
            folders.remove(folder)
