"""What a running Console holds: memory, descriptors, threads and database connections. Needs Linux."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psycopg

from benchmarks.console import Console
from benchmarks.processes import resident_bytes

_OTHER_CLIENTS = """SELECT count(*) FROM pg_stat_activity
WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()"""


@dataclass(frozen=True)
class Holdings:
    mebibytes: float
    descriptors: int
    sockets: int
    threads: int
    connections: int


def _open_files(pid: int) -> list[str]:
    names = []
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):  # Closed since it was listed.
            names.append(str(descriptor.readlink()))
    return names


def _connections(console: Console, files: list[str]) -> int:
    if not (url := console.environment.get("DATABASE_URL")):
        # Each SQLite connection opens the write-ahead log. The main file can outlive its connection.
        return sum(name.endswith("-wal") for name in files)
    with psycopg.connect(url) as database:
        return int(database.execute(_OTHER_CLIENTS).fetchall()[0][0])


def held_by(console: Console) -> Holdings:
    files = [name for pid in console.pids for name in _open_files(pid)]
    return Holdings(
        mebibytes=resident_bytes(console.pids) / 2**20,
        descriptors=len(files),
        sockets=sum(name.startswith("socket:") for name in files),
        threads=sum(len(list(Path(f"/proc/{pid}/task").iterdir())) for pid in console.pids),
        connections=_connections(console, files),
    )
