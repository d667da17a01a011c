"""The machine's SQLite file, which the daemon and the commands share. Only its owner can read it."""

import sqlite3
import threading
from collections.abc import Iterator, Sized
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from ravi_cli import private_files, settings
from ravi_cli.caller import refuse_inside_a_turn
from ravi_cli.errors import CliError

# The migration at index N takes the file from version N to N + 1. To change the schema, append a new one.
_MIGRATIONS = [
    """
    CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE agents (id TEXT PRIMARY KEY, data TEXT NOT NULL);
    CREATE TABLE deleted_agents (id TEXT PRIMARY KEY);
    CREATE TABLE told_of_deletion (
        agent TEXT REFERENCES deleted_agents ON DELETE CASCADE, login TEXT, PRIMARY KEY (agent, login));
    CREATE TABLE routes (
        pattern TEXT PRIMARY KEY, agent TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
        session TEXT NOT NULL, dm_scope TEXT NOT NULL);
    CREATE TABLE attachments (
        address TEXT, agent TEXT REFERENCES agents ON DELETE CASCADE, session TEXT NOT NULL,
        PRIMARY KEY (address, agent));
    CREATE TABLE chats (
        address TEXT PRIMARY KEY COLLATE NOCASE, contact TEXT NOT NULL, data TEXT NOT NULL, at REAL NOT NULL,
        heard_here_at REAL);
    CREATE INDEX chats_by_contact ON chats (contact, at);
    CREATE TABLE sessions (
        id INTEGER PRIMARY KEY AUTOINCREMENT, login TEXT NOT NULL,
        agent TEXT NOT NULL REFERENCES agents ON DELETE CASCADE, name TEXT NOT NULL, last_chat TEXT,
        at REAL NOT NULL, UNIQUE (login, agent, name));
    -- The Console remembers reads by session id, so a new file must not repeat the ids of one that was deleted.
    INSERT INTO sqlite_sequence VALUES ('sessions', abs(random() % 1000000000000));
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY, session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
        circle TEXT NOT NULL, author TEXT NOT NULL, text TEXT NOT NULL, at REAL NOT NULL);
    CREATE INDEX entries_by_session ON entries (session, id);
    CREATE TABLE past_turns (
        key TEXT PRIMARY KEY, session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
        request TEXT NOT NULL, at REAL NOT NULL);
    CREATE INDEX past_turns_by_age ON past_turns (at);
    CREATE TABLE open_turns (id TEXT PRIMARY KEY, login TEXT NOT NULL, run TEXT NOT NULL);
    CREATE TABLE vouched (job TEXT PRIMARY KEY, command TEXT, env_file TEXT);
    CREATE TABLE library (login TEXT PRIMARY KEY, state TEXT NOT NULL);
    CREATE TABLE outcomes (work TEXT PRIMARY KEY, login TEXT NOT NULL, outcome TEXT NOT NULL);
    CREATE TABLE instances (name TEXT PRIMARY KEY, channel TEXT NOT NULL, config TEXT NOT NULL, secrets TEXT NOT NULL);
    CREATE TABLE received (
        instance TEXT REFERENCES instances ON DELETE CASCADE, id TEXT, unanswered TEXT, at REAL NOT NULL,
        PRIMARY KEY (instance, id));
    CREATE INDEX received_by_age ON received (at);
    CREATE TABLE admissions (pattern TEXT PRIMARY KEY, allowed INTEGER NOT NULL);
    CREATE TABLE links (login TEXT, contact TEXT, user TEXT NOT NULL, PRIMARY KEY (login, contact));
    CREATE TABLE held (
        id INTEGER PRIMARY KEY, login TEXT NOT NULL, address TEXT NOT NULL, user TEXT NOT NULL,
        text TEXT NOT NULL, at REAL NOT NULL);
    CREATE TABLE invitations (address TEXT PRIMARY KEY, at REAL NOT NULL);
    CREATE TABLE undelivered (address TEXT NOT NULL, reason TEXT NOT NULL, at REAL NOT NULL);
    CREATE TABLE local_messages (id INTEGER PRIMARY KEY, address TEXT NOT NULL, text TEXT NOT NULL);
    """,
]
_lock = threading.RLock()


def folder() -> Path:
    """Return the folder with this machine's stored state. Raises inside a turn, which must not use it."""
    refuse_inside_a_turn()
    return settings.state_dir().absolute() / "machine"


@cache
def _connect(root: Path) -> sqlite3.Connection:
    """Open the database in `root`, creating or migrating it if need be. All threads share the connection."""
    path = root / "state.sqlite3"
    with private_files.locked(root, "this machine's agents"):
        with private_files.explaining_failures(root):
            path.touch(0o600)
        connection = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        connection.row_factory = sqlite3.Row
        for pragma in ("journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")
        [version] = connection.execute("PRAGMA user_version").fetchone()
        if version > len(_MIGRATIONS):
            raise CliError("STATE_UNAVAILABLE", f"{path} was written by a newer ravi.", "Upgrade ravi.")
        for number, migration in enumerate(_MIGRATIONS[version:], version + 1):
            connection.executescript(f"BEGIN; {migration} PRAGMA user_version={number}; COMMIT;")
    return connection


def run(sql: str, *values: Any) -> list[sqlite3.Row]:
    """Execute one SQL statement, and return all of its rows."""
    with _lock:
        try:
            return _connect(folder()).execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            message = f"Cannot use {folder() / 'state.sqlite3'}: {error}."
            raise CliError("STATE_UNAVAILABLE", message) from error


def value(sql: str, *values: Any) -> Any:
    """Execute one SQL statement, and return the first column of its first row, or None."""
    rows = run(sql, *values)
    return rows[0][0] if rows else None


def marks(values: Sized) -> str:
    """Return one `?` placeholder for each value, for use in `IN (…)`."""
    return ", ".join("?" * len(values))


def erase_traces() -> None:
    """Empty the write-ahead log, where deleted rows would otherwise stay readable."""
    run("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def transaction() -> Iterator[None]:
    """Run the block's statements as one transaction, while other threads and writers wait."""
    with _lock:
        run("BEGIN IMMEDIATE")
        try:
            yield
        except BaseException:
            _connect(folder()).rollback()
            raise
        run("COMMIT")
