"""A package is the files of one Library item.

This module reads one from a folder, checks its limits and hashes it.
"""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from ravi_cli.errors import EXIT_MISUSE, CliError, Json
from ravi_cli.terminal.output import one_line, say

MOST_FILES, LARGEST_FILE, LARGEST_PACKAGE, DEEPEST, LONGEST_PATH = 100, 256 * 1024, 1024 * 1024, 8, 255
# Empty folders and skipped entries count toward no other limit.
_MOST_ENTRIES = 5000
_SKIPPED = {"node_modules", "__pycache__", "__pypackages__", "Thumbs.db", "desktop.ini"}
_CONTROLS = re.compile("[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_TOO_MUCH = "Give the item's own folder, and move out what does not belong to it."


def invalid(message: str, hint: str | None = None) -> CliError:
    return CliError("LIBRARY_PACKAGE_INVALID", message, hint, exit_code=EXIT_MISUSE)


def file_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def content_hash(files: Mapping[str, str]) -> str:
    """Return the hash of a package's paths and contents, computed as the Console computes it."""
    return file_hash("".join(f"{path}\0{file_hash(files[path])}\n" for path in sorted(files)))


def to_api(files: Mapping[str, str]) -> list[dict[str, str]]:
    """Convert files by path to the list of objects that the Console's API takes."""
    return [{"path": path, "content": content} for path, content in files.items()]


def from_api(files: list[Json]) -> dict[str, str]:
    """Convert the Console's list of files to each file's text by its path."""
    return {file["path"]: file["content"] for file in files}


def pack(folder: Path) -> dict[str, str]:
    """Read a folder into a checked package: each file's text by its path.

    The text has no BOM and has LF line ends, so that the hash is the same on every system.
    """
    files: dict[str, str] = {}
    try:
        if not folder.is_dir():
            hint = "Give the folder that holds it." if folder.exists() else None
            raise invalid(f"{folder} is not a folder.", hint)
        for path in _paths(folder):
            if len(files) == MOST_FILES:
                raise invalid(f"{folder} has more than {MOST_FILES} files, counting {path}.", _TOO_MUCH)
            files[path] = _read_text(folder, path)
    except OSError as error:
        raise invalid(f"Cannot read {error.filename or folder}: {error.strerror}.") from error
    if not files:
        raise invalid(f"{folder} has no files.")
    check(files := dict(sorted(files.items())))
    return files


def check(files: Mapping[str, str]) -> None:
    """Raise if the Console would refuse these files.

    Files that pass can safely be written under a folder on any system.
    """
    spellings: dict[str, str] = {}
    for path, text in files.items():
        _check_path(path)
        if len(text.encode()) > LARGEST_FILE:
            raise _too_large(path)
        if _CONTROLS.search(text):
            raise _not_text(path)
        parts = path.split("/")
        for name in ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1)):
            if (earlier := spellings.setdefault(name.lower(), name)) != name:
                raise invalid(f"{earlier} and {name} differ only in case.", "Rename one of them.")
            if name != path and name in files:
                raise invalid(f"{name} is both a file and a folder.")
    if sum(len(text.encode()) for text in files.values()) > LARGEST_PACKAGE:
        largest = max(files, key=lambda path: len(files[path]))
        raise invalid(f"The files are over 1 MiB in all. The largest is {largest}.", _TOO_MUCH)


def _paths(folder: Path) -> Iterator[str]:
    """Yield the path of each regular file in a folder, skipping dot files, caches and symbolic links."""
    pending, seen = [""], 0
    while pending:
        with os.scandir(folder / (prefix := pending.pop())) as entries:
            for entry in entries:
                if (seen := seen + 1) > _MOST_ENTRIES:
                    raise invalid(f"{folder} has more than {_MOST_ENTRIES} entries.", _TOO_MUCH)
                if entry.name.startswith(".") or entry.name in _SKIPPED:
                    continue
                path = prefix + entry.name
                if entry.is_dir(follow_symlinks=False):
                    pending.append(f"{path}/")
                elif entry.is_file(follow_symlinks=False):
                    _check_path(path)
                    yield path
                else:
                    what = "a symbolic link" if entry.is_symlink() else "not a regular file"
                    say(one_line(f"Skipped {path}: it is {what}."))


def _check_path(path: str) -> None:
    parts = path.split("/")
    if not re.fullmatch("[A-Za-z0-9._/-]+", path) or {"", ".", ".."} & set(parts):
        raise invalid(f"{path!r} cannot be a file's name.", "Use only A-Z, a-z, 0-9, dots, _ and -.")
    if len(path) > LONGEST_PATH:
        raise invalid(f"{path} is longer than {LONGEST_PATH} characters.")
    if len(parts) > DEEPEST:
        raise invalid(f"{path} is more than {DEEPEST} levels deep.")


def _read_text(folder: Path, path: str) -> str:
    def opener(name: str, flags: int) -> int:
        # It may have become a link or a FIFO since it was listed.
        return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK)

    try:
        with open(folder / path, encoding="utf-8-sig", opener=opener) as file:
            text = file.read(LARGEST_FILE + 1)
    except UnicodeError:
        raise _not_text(path) from None
    if len(text) > LARGEST_FILE:
        raise _too_large(path)
    return text


def _too_large(path: str) -> CliError:
    return invalid(f"{path} is over {LARGEST_FILE >> 10} KiB.", "Shorten it, or split it.")


def _not_text(path: str) -> CliError:
    return invalid(f"{path} is not UTF-8 text.", "Save it as UTF-8, or move it out of the folder.")
