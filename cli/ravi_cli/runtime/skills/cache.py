"""Skills on this machine, each in a folder named by its content's hash. A folder is there whole or not at all."""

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

# A running turn may still have an old one mounted.
_KEPT_FOR = 86_400


def root() -> Path:
    return db.folder() / "library"


def folder_of(expected: str) -> Path:
    if not re.fullmatch("[0-9a-f]{64}", expected):
        raise _damaged()
    return root() / expected


def _damaged() -> CliError:
    return CliError("LIBRARY_PACKAGE_INVALID", "Its files do not match their hash.")


def read(expected: str) -> dict[str, str] | None:
    """Its files, unless they are missing or damaged."""
    folder = folder_of(expected)
    try:
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
        files = {str(path.relative_to(folder)): path.read_bytes().decode() for path in paths}
    except (OSError, UnicodeError):
        return None
    return files if files and content_hash(files) == expected else None


def has(expected: str) -> bool:
    return read(expected) is not None


def store(expected: str, listed: list[Json]) -> None:
    folder, files = folder_of(expected), {file["path"]: file["content"] for file in listed}
    package.check(files)
    if "SKILL.md" not in files or content_hash(files) != expected:
        raise _damaged()
    private_files.make_folder(db.folder(), root())
    with private_files.explaining_failures(root()), tempfile.TemporaryDirectory(dir=root()) as scratch:
        for path, text in files.items():
            (file := Path(scratch, "new", path)).parent.mkdir(parents=True, exist_ok=True)
            # Scripts are run from here, and the Library keeps no modes.
            file.touch(0o700 if text.startswith("#!") else 0o600)
            file.write_bytes(text.encode())
        folders.remove(folder)
        Path(scratch, "new").rename(folder)


def keep_only(hashes: Collection[str]) -> None:
    for folder in root().glob("[!.]*"):
        if folder.name in hashes:
            os.utime(folder)
        elif folder.stat().st_mtime < time.time() - _KEPT_FOR:
            folders.remove(folder)
