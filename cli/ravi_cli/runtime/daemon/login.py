"""The login that the daemon works under. Every turn and all work belongs to one login, and stops with it."""

import logging
import os
import threading
import time
from contextlib import suppress
from typing import Self

from ravi_cli.caller import TERMINAL_HEADER
from ravi_cli.console.client import LoggedInConsole
from ravi_cli.console.store import LoginStore
from ravi_cli.errors import CliError, Json, login_required
from ravi_cli.runtime.machine import agents, sessions

log = logging.getLogger(__name__)

_LIST_SESSIONS_EVERY = 3600


def _login_key(stored: Json | None) -> str:
    return f"{stored['consoleUrl']} {stored['installationId']} {stored['user']['id']}" if stored else ""


class Login:
    """One stored login, as it was when the daemon read it. Being logged out is a `Login` with an empty `key`."""

    def __init__(self, stored: Json | None) -> None:
        # Identifies the Console, machine and user together. Sessions and other stored rows are filed under it.
        self.key = _login_key(stored)
        self.url: str = stored["consoleUrl"] if stored else ""
        self.machine_id: str = stored["installationId"] if stored else ""
        self.user: Json = stored["user"] if stored else {}
        self.organization_id: str = ((stored or {}).get("organization") or {}).get("id", "")
        # Identifies this run of the daemon. On seeing a new id, the Console fails the work that it leased to an
        # earlier one.
        self.run_id = os.urandom(12).hex()
        # Set when the daemon stops or the login changes. That stops this login's turns and threads.
        self.ended = threading.Event()
        self._sessions_due = 0.0

    @classmethod
    def active(cls) -> Self:
        """Return the login that is active now, or an empty one if there is none or it cannot be read."""
        with suppress(CliError):  # `ravi whoami` says what is wrong with a damaged one.
            return cls(LoginStore().active())
        return cls(None)

    def call(self, method: str, path: str, body: Json | None = None, *, timeout: float = 10) -> Json:
        """Call the Console's API with this login's credentials, and return the reply.

        If the login has since been removed or replaced, this raises and never calls as someone else.
        """
        store = LoginStore()
        stored = store.load(self.user["id"]) if self.key else None
        if not stored or _login_key(stored) != self.key:
            raise login_required()
        console = LoggedInConsole(store, stored)
        return console.call(method, path, body=body, headers=TERMINAL_HEADER, timeout=timeout)

    def report_deletions(self) -> None:
        """Tell the Console of the deleted agents that it has not heard of under this login."""
        agents.report_deletions(self.key, self.call)

    def report_sessions(self, *, at_once: bool = False) -> None:
        """Tell the Console which sessions exist, at most once an hour unless `at_once`.

        The Console remembers which sessions have read mail, and can forget those that are not on the list.
        """
        if not at_once and time.monotonic() < self._sessions_due:
            return
        existing = [
            {"agentId": session.agent, "session": session.name, "sessionId": str(session.id)}
            for session in sessions.begun_on(self.machine_id)
        ]
        try:
            self.call("POST", "/api/sessions", {"sessions": existing}, timeout=5)
        except CliError as error:
            if error.status not in (400, 404, 413, 500):
                raise
            # Without the list, the Console only asks for approval more often. Turns can still run.
            log.warning("The Console did not take the list of sessions. %s", error.message)
        self._sessions_due = time.monotonic() + _LIST_SESSIONS_EVERY
