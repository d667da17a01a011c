"""Reads and writes a backup: a ZIP of a manifest, JSON lines for each table, and perhaps the key files.

This module needs no settings, so that a bad file is refused before a data folder is made for it.
"""

import json
import os
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.core.management import CommandError
from pydantic import AwareDatetime, BaseModel

FORMAT = 1
SECRET_KEY, TOKEN_KEY, GOOGLE_CLIENT = "secret.key", "token.key", "google-client.json"
_KIND = "ravi-console backup"
_MANIFEST = "manifest.json"
# What zipfile raises for changed bytes depends on which of them changed.
_UNREADABLE = (BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError, OverflowError)


class Table(BaseModel):
    columns: list[str]
    rows: int
    # The last number given out as a primary key.
    sequence: int | None


class Manifest(BaseModel):
    kind: str = _KIND
    format: int = FORMAT
    release: str
    created_at: AwareDatetime
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]
    # Fingerprints: of the secret key, and of each key that a stored token is sealed with.
    secret_key: str
    token_keys: list[str]
    key_files: list[Literal["secret.key", "token.key", "google-client.json"]]


class Writer:
    def __init__(self, zipped: ZipFile) -> None:
        self._zip = zipped

    def add_rows(self, table: str, rows: Iterable[list[Any]]) -> int:
        count = 0
        with self._zip.open(f"tables/{table}.jsonl", "w", force_zip64=True) as member:
            for row in rows:
                member.write(json.dumps(row, separators=(",", ":")).encode() + b"\n")
                count += 1
        return count

    def finish(self, manifest: Manifest, key_files: dict[str, str]) -> None:
        for name, text in key_files.items():
            self._zip.writestr(f"keys/{name}", text)
        self._zip.writestr(_MANIFEST, manifest.model_dump_json(indent=1))


@contextmanager
def writing(path: Path) -> Iterator[Writer]:
    """Yield a writer for a new backup. The file appears whole, with mode 0600, or not at all."""
    taken = CommandError(f"{path} already exists, and a backup never replaces a file. Choose another name.")
    try:
        if os.path.lexists(path):
            raise taken
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".ravi-backup-") as draft:
            with ZipFile(draft, "w", ZIP_DEFLATED) as zipped:
                yield Writer(zipped)
            draft.flush()
            os.fsync(draft.fileno())
            # Unlike a rename, a link fails if the name has been taken in the meantime.
            path.hardlink_to(draft.name)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    except FileExistsError:
        raise taken from None
    except OSError as error:
        raise CommandError(f"Cannot write {path}: {error.strerror}.") from None


def damaged(path: Path) -> CommandError:
    return CommandError(f"{path} is damaged or incomplete. Copy it again, or use another backup.")


def _foreign(path: Path) -> CommandError:
    return CommandError(f"{path} is not a Ravi Console backup. Use a file that `ravi-console backup` wrote.")


def newer(path: Path) -> CommandError:
    return CommandError(f"{path} was made by a newer Ravi Console. Upgrade this one, then restore it.")


class Reader:
    def __init__(self, path: Path, zipped: ZipFile) -> None:
        self.path, self._zip = path, zipped
        names = set(zipped.namelist())
        if _MANIFEST not in names:
            raise _foreign(path)
        found = json.loads(zipped.read(_MANIFEST))
        if not isinstance(found, dict) or found.get("kind") != _KIND:
            raise _foreign(path)
        if isinstance(found.get("format"), int) and found["format"] > FORMAT:
            raise newer(path)
        self.manifest = Manifest.model_validate(found)
        listed = {f"tables/{table}.jsonl" for table in self.manifest.tables}
        listed |= {f"keys/{name}" for name in self.manifest.key_files}
        if listed - names or zipped.testzip():
            raise damaged(path)
        self.key_files: dict[str, str] = {
            name: zipped.read(f"keys/{name}").decode() for name in self.manifest.key_files
        }

    def rows(self, table: str) -> Iterator[list[Any]]:
        count = 0
        with self._zip.open(f"tables/{table}.jsonl") as member:
            for line in member:
                yield json.loads(line)
                count += 1
        if count != self.manifest.tables[table].rows:
            raise damaged(self.path)


@contextmanager
def reading(path: Path) -> Iterator[Reader]:
    """Yield a reader for a backup, after verifying every checksum in it."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None
    with file:
        try:
            if not b"PK".startswith(file.read(2)):
                raise _foreign(path)
            reader = Reader(path, ZipFile(file))
        except _UNREADABLE:
            raise damaged(path) from None
        yield reader
