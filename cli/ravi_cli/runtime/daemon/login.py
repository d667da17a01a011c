"""The login that the daemon works under. Everything that it starts belongs to one, and ends with it."""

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


def _key(stored: Json | None) -> str:
    return f"{stored['consoleUrl']} {stored['installationId']} {stored['user']['id']}" if stored else ""


class Login:
    def __init__(self, stored: Json | None) -> None:
        # One member's use of this machine with one Console. Empty for no login.
        self.key = _key(stored)
        self.url: str = stored["consoleUrl"] if stored else ""
        self.machine_id: str = stored["installationId"] if stored else ""
        self.user: Json = stored["user"] if stored else {}
        self.organization_id: str = ((stored or {}).get("organization") or {}).get("id", "")
        # The Console fails whatever work it leased to an earlier one.
        self.run_id = os.urandom(12).hex()
        self.ended = threading.Event()
        self._sessions_due = 0.0

    @classmethod
    def active(cls) -> Self:
        with suppress(CliError):  # `ravi whoami` says what is wrong with a damaged one.
            return cls(LoginStore().active())
        return cls(None)

    def call(self, method: str, path: str, body: Json | None = None, *, timeout: float = 10) -> Json:
        """Never as whoever has logged in since."""
        store = LoginStore()
        stored = store.load(self.user["id"]) if self.key else None
        if not stored or _key(stored) != self.key:
            raise login_required()
        console = LoggedInConsole(store, stored)
        return console.call(method, path, body=body, headers=TERMINAL_HEADER, timeout=timeout)

    def report_deletions(self) -> None:
        agents.report_deletions(self.key, self.call)

    def report_sessions(self, *, at_once: bool = False) -> None:
        """Tell the Console which sessions exist, so that it keeps what was read in these and no others."""
        if not at_once and time.monotonic() < self._sessions_due:
            return
        held = [
            {"agentId": session.agent, "session": session.name, "sessionId": str(session.id)}
            for session in sessions.begun_on(self.machine_id)
        ]
        try:
            self.call("POST", "/api/sessions", {"sessions": held}, timeout=5)
        except CliError as error:
            if error.status not in (400, 404, 413, 500):
                raise
            # Without the list, the Console only asks for approval more often. Turns can still run.
            log.warning("The Console did not take the list of sessions. %s", error.message)
        self._sessions_due = time.monotonic() + _LIST_SESSIONS_EVERY
