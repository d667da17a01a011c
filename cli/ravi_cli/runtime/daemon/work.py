"""Taking work from the Console under one login, and saying how each piece ended."""

import json
import logging
import random
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress

from ravi_cli.errors import CliError, Json, as_cli_error
from ravi_cli.runtime.daemon import turn_tokens
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.machine import db

log = logging.getLogger(__name__)

# Does the work, and returns its outcome for the Console.
Handler = Callable[[Login, Json], Json]
_WAIT, _LONGEST_PAUSE = 25, 30


class Worker:
    def __init__(self, login: Login, handlers: Mapping[str, Handler]) -> None:
        self.login, self._handlers = login, handlers
        self.trouble: str | None = "Connecting."
        self._offered: list[Json] = []
        self._running: list[threading.Thread] = []

    def run(self) -> None:
        pause = 0.0
        while not self.login.ended.is_set():
            try:
                self._round()
                pause = 0
            except Exception as failure:
                error = as_cli_error(failure)
                if error.message != self.trouble and not self.login.ended.is_set():
                    log.warning("%s Trying again until it works.", error.message)
                self.trouble, pause = (
                    error.message,
                    min(max(pause * 2, 0.5), 5 if error.code == "INSTALLATION_PENDING" else _LONGEST_PAUSE),
                )
                # Spread out, so that a Console that comes back is not met by every machine at once.
                self.login.ended.wait(max(pause * random.uniform(0.5, 1), error.retry_after))

    def _round(self) -> None:
        login = self.login
        # First, because a poll fails the work that an earlier run of the daemon took.
        for row in db.run("SELECT * FROM outcomes WHERE login = ?", login.key):
            self._report(row["work"], json.loads(row["outcome"]))
        if not self._offered:
            login.report_deletions()
            # A Console that was away may have been upgraded, or restored from a backup.
            login.report_sessions(at_once=bool(self.trouble))
            turn_tokens.close_leftovers(login)
            poll = {
                "daemon": login.run_id,
                "kinds": list(self._handlers),
                "wait": 0 if self.trouble else _WAIT,
            }
            self._offered = login.call("POST", "/api/work/poll", poll, timeout=_WAIT + 10)["work"]
        if self.trouble:
            log.info("Connected to %s as %s.", login.url, login.user.get("email"))
            self.trouble = None
        while self._offered and not login.ended.is_set():
            # It stays in the list until the Console has answered, so a lost reply is asked for again.
            self._start(**self._offered[0])
            self._offered.pop(0)

    def _start(self, id: str, kind: str) -> None:
        try:
            payload = self.login.call("POST", f"/api/work/{id}/start", {"daemon": self.login.run_id})[
                "payload"
            ]
        except CliError as error:
            if error.code == "NOT_FOUND":
                return
            raise
        thread = threading.Thread(target=self._do, args=[id, kind, payload], daemon=True)
        thread.start()
        self._running = [*filter(threading.Thread.is_alive, self._running), thread]

    def _do(self, work_id: str, kind: str, payload: Json) -> None:
        try:
            outcome = self._handlers[kind](self.login, payload)
        except CliError as error:
            outcome = {"ok": False, "error": error.message}
        except Exception:
            log.exception("Work of the kind %s failed", kind)
            outcome = {"ok": False, "error": "The machine's daemon failed. Its log has the details."}
        db.run("REPLACE INTO outcomes VALUES (?, ?, ?)", work_id, self.login.key, json.dumps(outcome))
        with suppress(CliError):  # The next round sends it.
            self._report(work_id, outcome)

    def _report(self, work_id: str, outcome: Json) -> None:
        self.login.call("POST", f"/api/work/{work_id}/finish", outcome)
        db.run("DELETE FROM outcomes WHERE work = ?", work_id)

    def wait_for_outcomes(self) -> None:
        for thread in self._running:
            thread.join(2)
