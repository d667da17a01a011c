"""Files that only the Console's OS user may read, above all an embedded install's keys.

A key is made on first use, and never made again over data that needs the old one. The settings ask for the keys
while they load, so this module reaches the database without Django.
"""

import os
import secrets
import shlex
import sqlite3
import tempfile
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from django.core.exceptions import ImproperlyConfigured


def write_private(path: Path, text: str, *, replace: bool = True) -> None:
    """Write a 0600 file whole or not at all. Without `replace`, the first writer wins."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft = Path(file.name)
    if replace:
        draft.replace(path)
        return
    with suppress(FileExistsError):
        path.hardlink_to(draft)
    draft.unlink()


Database = Mapping[str, Any]


class KeyFile(NamedTuple):
    """A key's file name, its environment variable, its size in bytes, and the words for when it is lost."""

    name: str
    variable: str
    size: int
    # While this table has rows, a new key would cost something.
    table: str
    protects: str
    cost: str


SECRET_KEY = KeyFile(
    "secret.key",
    "RAVI_SECRET_KEY",
    48,
    "organizations_user",
    "accounts, whose second factors, approvals and record of sent mail depend on it",
    "everyone signs in again, and whoever has an authenticator app or recovery codes needs "
    "`ravi-console reset-password EMAIL --clear-second-factor`",
)
TOKEN_KEY = KeyFile(
    "token.key",
    "RAVI_TOKEN_KEY",
    32,
    "connectors_credential",
    "Google tokens that were sealed with it",
    "everyone reconnects their Google accounts",
)


def _sqlite_has_rows(database: Database, table: str) -> bool:
    if not Path(database["NAME"]).exists():
        return False
    try:
        with closing(sqlite3.connect(database["NAME"], timeout=20)) as connection:
            exists = connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone()
            return bool(exists and connection.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone())
    except sqlite3.Error as error:
        raise ImproperlyConfigured(f"The database {database['NAME']} cannot be used: {error}.") from None


def _postgresql_has_rows(database: Database, table: str) -> bool:
    import psycopg

    names = {"dbname": "NAME", "user": "USER", "password": "PASSWORD", "host": "HOST", "port": "PORT"}
    address = {ours: database[theirs] for ours, theirs in names.items() if database.get(theirs)}
    options = {name: value for name, value in database["OPTIONS"].items() if name != "pool"}
    try:
        with psycopg.connect(**options | address) as connection:
            return bool(connection.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone())
    except psycopg.errors.UndefinedTable:
        return False
    except psycopg.Error as error:
        raise ImproperlyConfigured(f"The database cannot be used: {error}. Check DATABASE_URL.") from None


def _lost_key_error(key: KeyFile, path: Path) -> ImproperlyConfigured:
    make = f"python3 -c 'import secrets; print(secrets.token_urlsafe({key.size}))'"
    return ImproperlyConfigured(
        f"{path} is missing or empty, but the database holds {key.protects}. "
        f"Put the file back (`ravi-console restore BACKUP --show {key.name}` prints a backup's), "
        f"or set {key.variable}. If the key is lost for good, {key.cost}, once you have made a new one with: "
        f"(umask 077; {make} > {shlex.quote(str(path))})"
    )


def stored_key(key: KeyFile, folder: Path, database: Database) -> str:
    """Return the key from its file, or make one. Raises if the database holds data that needs a lost key."""
    path = folder / key.name
    if path.exists() and (text := path.read_text().strip()):
        return text
    has_rows = _sqlite_has_rows if database["ENGINE"].endswith("sqlite") else _postgresql_has_rows
    if has_rows(database, key.table):
        raise _lost_key_error(key, path)
    # Of several processes that start at once, the first writer wins.
    is_empty = path.exists() and not path.read_text().strip()
    write_private(path, secrets.token_urlsafe(key.size) + "\n", replace=is_empty)
    return path.read_text().strip()
