"""The daemon's end of the control socket."""

import json
import logging
import socketserver
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from ravi_cli import private_files
from ravi_cli.errors import CliError, Json, as_cli_error
from ravi_cli.runtime.daemon import control
from ravi_cli.runtime.sandbox.places import CONTROL_PREFIX

log = logging.getLogger(__name__)

Operations = Mapping[str, Callable[..., Json]]


def _answer(operations: Operations, line: bytes, tell: Callable[[str], None]) -> Json:
    try:
        asked = json.loads(line)
        return operations[asked["operation"]](tell, **asked["arguments"])
    except CliError as refusal:
        error = refusal
    except Exception as failure:
        log.exception("A command failed")
        error = as_cli_error(failure)
        error.hint = "If ravi was upgraded, run `ravi daemon restart`."
    fields = ("code", "message", "hint", "exit_code", "details")
    return {"failure": {name: getattr(error, name) for name in fields}}


@contextmanager
def serving(operations: Operations) -> Iterator[None]:
    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            if line := self.rfile.readline():
                self.reply(_answer(operations, line, self.reply))

        def reply(self, value: Json | str) -> None:
            with suppress(OSError):  # The command was interrupted. Its turn goes on.
                self.wfile.write(json.dumps(value).encode() + b"\n")

    class Server(socketserver.ThreadingUnixStreamServer):
        request_queue_size = 128

    with suppress(OSError):  # What a daemon that was killed left behind.
        (stale := Path(control.address_file().read_text())).unlink()
        stale.parent.rmdir()
    with tempfile.TemporaryDirectory(prefix=CONTROL_PREFIX) as folder:
        path = str(Path(folder, "control"))
        with Server(path, Handler) as server:
            threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
            private_files.replace(control.address_file(), path.encode())
            try:
                yield
            finally:
                control.address_file().unlink(missing_ok=True)
                server.shutdown()
