"""How commands reach the daemon: lines of JSON, over a socket that only its user can open."""

import json
import socket
import time
from contextlib import suppress
from pathlib import Path

from ravi_cli.errors import CliError, Json
from ravi_cli.runtime.machine import db
from ravi_cli.terminal.output import invocation, one_line, say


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
    reply: Json | None = None
    told = False
    with connection, connection.makefile("rb") as replies, suppress(OSError, ValueError):
        connection.sendall(json.dumps({"operation": operation, "arguments": arguments}).encode() + b"\n")
        while isinstance(line := json.loads(replies.readline()), str):
            if not invocation.wants_json:
                say(one_line(line))
                told = True
        reply = line
    if reply is None:
        raise CliError(
            "DAEMON_NOT_RUNNING", "The daemon ended before it answered.", "See `ravi daemon logs`."
        )
    if "failure" in reply:
        error = CliError(**reply["failure"])
        if told:
            error.details.pop("notes", None)
        raise error
    return reply


def status() -> Json | None:
    try:
        return ask("status")
    except CliError as error:
        if error.code == "DAEMON_NOT_RUNNING":
            return None
        raise
