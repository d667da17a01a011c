"""The login that the daemon works under. Everything that it starts belongs to one, and ends with it."""

import os
import threading
from contextlib import suppress
from typing import Self

from cli.client import LoggedInConsole
from cli.context import TERMINAL_HEADER
from cli.errors import CliError, Json, login_required
from cli.machine import deletions
from cli.store import LoginStore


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
        deletions.tell(self.key, self.call)
