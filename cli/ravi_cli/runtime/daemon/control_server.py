"""The daemon's end of the control socket, and the operations that commands can ask for.

`control` describes the protocol. The operations' names and parameters are part of it, so renaming one breaks
commands that talk to a daemon of another version.
"""

import json
import logging
import socketserver
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from ravi_cli import private_files
from ravi_cli.errors import CliError, Json, as_cli_error
from ravi_cli.runtime.channels import local
from ravi_cli.runtime.channels.base import Incoming
from ravi_cli.runtime.daemon import agent_check, control
from ravi_cli.runtime.daemon.daemon import Daemon
from ravi_cli.runtime.daemon.turn_request import Request, from_chat
from ravi_cli.runtime.machine import agents, chats, routes, sessions
from ravi_cli.runtime.sandbox.paths import CONTROL_PREFIX

log = logging.getLogger(__name__)

# Shows a line at once to whoever ran the command, ahead of the reply.
Tell = Callable[[str], None]
Operations = Mapping[str, Callable[..., Json]]


def _dispatch(operations: Operations, line: bytes, tell: Tell) -> Json:
    """Perform the operation that one request line names, and return its reply, or its error as `failure`."""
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
def serving(daemon: Daemon) -> Iterator[None]:
    """Listen on a new control socket for the length of the block, and publish its path in the address file."""
    operations = {each.__name__: partial(each, daemon) for each in _OPERATIONS}

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            if line := self.rfile.readline():
                self.reply(_dispatch(operations, line, self.reply))

        def reply(self, value: Json | str) -> None:
            with suppress(OSError):  # The command may have been interrupted. Its turn goes on.
                self.wfile.write(json.dumps(value).encode() + b"\n")

    class Server(socketserver.ThreadingUnixStreamServer):
        request_queue_size = 128

    with suppress(OSError):  # Remove the socket that a killed daemon left behind.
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


def _run_turn(daemon: Daemon, tell: Tell, request: Request, *, scripted: bool) -> Json:
    """Queue a command's turn and wait for its answer. `scripted` means that no real terminal sent it."""
    login = daemon.login()
    # A script may have put mail that it read with the machine's login into the text. Naming the machine as the
    # starter makes the Console count those reads against this turn.
    started_by = login.machine_id if scripted and login.key else None
    return daemon.submit(login, replace(request, started_by=started_by), tell).result().as_json()


def relay(
    daemon: Daemon, tell: Tell, agent_id: str, text: str, session: str | None, post: bool, scripted: bool
) -> Json:
    """Run the operator's message as a turn, for `ravi sessions send`.

    If the named session is someone's conversation, the turn counts as part of that chat, and `post` says
    whether the answer is sent there.
    """
    agent, name, chat = agents.get(agent_id), routes.MAIN, None
    if session is not None:
        name = routes.clean_session(session, agent)
        existing = sessions.find_or_new(daemon.login().key, agent.id, name)
        chat = existing.last_chat if existing else None
    request = Request(agent.id, name, text, chat=chat, post=post)
    return {"agent": agent.id, "session": name, **_run_turn(daemon, tell, request, scripted=scripted)}


def local_chat(
    daemon: Daemon,
    tell: Tell,
    agent_id: str,
    text: str,
    name: str,
    email: str,
    group: str | None,
    scripted: bool,
) -> Json:
    """Run a message from `ravi chat` as a turn of the person called `name`, in private or in `group`."""
    agent, author = agents.get(agent_id), local.person(name, email)
    message = Incoming(local.chat_of(author, group), author, text)
    chats.remember(message)
    return _run_turn(daemon, tell, from_chat(agent, message), scripted=scripted)


def check(daemon: Daemon, tell: Tell, agent_id: str) -> Json:
    """Run the trial turn of `ravi agents check`."""
    return agent_check.check(daemon.login(), agents.get(agent_id))


def status(daemon: Daemon, tell: Tell) -> Json:
    return daemon.status()


def stop(daemon: Daemon, tell: Tell, reason: str) -> Json:
    log.info("Asked to stop. %s", reason)
    daemon.stopping.set()
    return {}


_OPERATIONS: list[Callable[..., Json]] = [relay, local_chat, check, status, stop]
