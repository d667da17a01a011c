"""The commands' end of the daemon's control socket, which only the daemon's OS user can open.

A command sends one line of JSON with an operation and its arguments. The daemon answers with any number of
JSON strings, which are notes to show at once, and then one object, which is the reply. `control_server` is
the other end.
"""

import json
import socket
import time
from contextlib import suppress
from pathlib import Path

from ravi_cli.errors import CliError, Json
from ravi_cli.runtime.machine import db
from ravi_cli.terminal.output import invocation, one_line, say


def address_file() -> Path:
    """Return the file that holds the control socket's path.

    A socket's path must be short and the state folder's may be long, so the socket is in a temporary folder.
    """
    return db.folder() / "daemon.address"


def lock_file() -> Path:
    return db.folder() / "daemon.lock"


def log_file() -> Path:
    return db.folder() / "daemon.log"


def _connect() -> socket.socket | None:
    """Connect to the daemon's socket, or return None if no daemon of this OS user is listening."""
    connection = socket.socket(socket.AF_UNIX)
    with suppress(OSError):
        path = Path(address_file().read_text())
        # Check the folder's owner: after a crash it may be gone, and another user could make one of that name.
        if path.parent.lstat().st_uid == address_file().stat().st_uid:
            connection.connect(str(path))
            return connection
    connection.close()
    return None


def ask(operation: str, *, patience: float = 0, **arguments: object) -> Json:
    """Have the daemon perform an operation, and return its reply or raise its error.

    `patience` is how many seconds to wait for a daemon that is still starting.
    """
    deadline = time.monotonic() + patience
    while not (connection := _connect()):
        if time.monotonic() >= deadline:
            raise CliError("DAEMON_NOT_RUNNING", "The daemon is not running.", "Run `ravi daemon start`.")
        time.sleep(0.02)
    reply: Json | None = None
    showed_notes = False
    with connection, connection.makefile("rb") as replies, suppress(OSError, ValueError):
        connection.sendall(json.dumps({"operation": operation, "arguments": arguments}).encode() + b"\n")
        while isinstance(line := json.loads(replies.readline()), str):
            if not invocation.wants_json:
                say(one_line(line))
                showed_notes = True
        reply = line
    if reply is None:
        raise CliError(
            "DAEMON_NOT_RUNNING", "The daemon ended before it answered.", "See `ravi daemon logs`."
        )
    if "failure" in reply:
        error = CliError(**reply["failure"])
        if showed_notes:
            error.details.pop("notes", None)
        raise error
    return reply


def status() -> Json | None:
    """Return the daemon's status, or None if it is not running."""
    try:
        return ask("status")
    except CliError as error:
        if error.code == "DAEMON_NOT_RUNNING":
            return None
        raise
