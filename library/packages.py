"""The files of an item, their limits and their hash."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import AfterValidator, Field

from ravi_console.core.api import Schema

# Text by path, already within the limits of every package.
Files = Mapping[str, str]

MOST_FILES, LARGEST_FILE, LARGEST_PACKAGE, DEEPEST = 100, 256 * 1024, 1024 * 1024, 8
_CONTROLS = re.compile("[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")


class File(Schema):
    path: Annotated[str, Field(max_length=255)]
    content: str


def size(text: str) -> int:
    return len(text.encode())


def _problem(file: File) -> str | None:
    """Return what is wrong with a file's path or content, as the end of a sentence, or None."""
    parts = file.path.split("/")
    if not re.fullmatch("[A-Za-z0-9._/-]+", file.path) or {"", ".", ".."} & set(parts):
        return "is not a relative path of letters, digits, . _ and -"
    if len(parts) > DEEPEST:
        return f"is more than {DEEPEST} levels deep"
    if size(file.content) > LARGEST_FILE:
        return f"is over {LARGEST_FILE >> 10} KiB"
    return "is not text" if _CONTROLS.search(file.content) else None


def _within_limits(files: list[File]) -> list[File]:
    """Return the files. Raise `ValueError` for an invalid file, clashing names, or too large a total."""
    # A file system that ignores case, or a folder with a file's name, would make one of two replace the other.
    spellings: dict[str, tuple[str, bool]] = {}
    for file in files:
        if problem := _problem(file):
            raise ValueError(f"{file.path!r} {problem}.")
        for name in (file.path, *map(str, PurePosixPath(file.path).parents[:-1])):
            earlier, is_file = spellings.get(name.lower()), name == file.path
            if earlier and (is_file or earlier != (name, False)):
                raise ValueError(f"{earlier[0]!r} and {name!r} have the same name, or differ only in case.")
            spellings[name.lower()] = (name, is_file)
    if sum(size(file.content) for file in files) > LARGEST_PACKAGE:
        raise ValueError("The files are over 1 MiB in all.")
    return files


class Package(Schema):
    """A body that has `files`."""

    files: Annotated[list[File], Field(min_length=1, max_length=MOST_FILES), AfterValidator(_within_limits)]

    @property
    def texts(self) -> dict[str, str]:
        return {file.path: file.content for file in self.files}


def file_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def content_hash(files: Files) -> str:
    return file_hash("".join(f"{path}\0{file_hash(files[path])}\n" for path in sorted(files)))
