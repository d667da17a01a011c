"""How commands reach the daemon: one line of JSON each way, over a socket that only its user can open."""

import json
import socket
import time
from contextlib import suppress
from pathlib import Path

from cli.errors import CliError, Json
from cli.machine import db


def address_file() -> Path:
    """A socket's path must be short, and the state folder's may not be. So this file says where it is."""
    return db.folder() / "daemon.address"


def lock_file() -> Path:
    return db.folder() / "daemon.lock"


def log_file() -> Path:
    return db.folder() / "daemon.log"


def _connect() -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    with suppress(OSError):
        path = Path(address_file().read_text())
        # After a crash the folder may be gone, and someone else could have made one of its name.
        if path.parent.lstat().st_uid == address_file().stat().st_uid:
            connection.connect(str(path))
            return connection
    connection.close()
    return None


def ask(operation: str, *, patience: float = 0, **arguments: object) -> Json:
    """`patience` is for a daemon that is still starting."""
    deadline = time.monotonic() + patience
    while not (connection := _connect()):
        if time.monotonic() >= deadline:
            raise CliError("DAEMON_NOT_RUNNING", "The daemon is not running.", "Run `ravi daemon start`.")
        time.sleep(0.02)
    line = b""
    with connection, connection.makefile("rb") as replies, suppress(OSError):
        connection.sendall(json.dumps({"operation": operation, "arguments": arguments}).encode() + b"\n")
        line = replies.readline()
    if not line.endswith(b"\n"):
        raise CliError(
            "DAEMON_NOT_RUNNING", "The daemon ended before it answered.", "See `ravi daemon logs`."
        )
    reply: Json = json.loads(line)
    if "failure" in reply:
        raise CliError(**reply["failure"])
    return reply


def status() -> Json | None:
    try:
        return ask("status")
    except CliError as error:
        if error.code == "DAEMON_NOT_RUNNING":
            return None
        raise
