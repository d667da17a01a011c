"""Polls the Console for work, runs each piece in a thread, and reports how it ended.

Work is whatever the Console hands a daemon: a job that is due, a decided approval, another machine's request.
`Daemon` has a handler for each kind.
"""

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

# Takes a piece of work's payload, does the work, and returns its outcome for the Console.
Handler = Callable[[Login, Json], Json]
_POLL_SECONDS, _LONGEST_PAUSE = 25, 30


class Worker:
    """Takes the Console's work for one login. `trouble` says why it is not connected, and is None when it is."""

    def __init__(self, login: Login, handlers: Mapping[str, Handler]) -> None:
        self.login, self._handlers = login, handlers
        self.trouble: str | None = "Connecting."
        self._offered: list[Json] = []
        self._running: list[threading.Thread] = []

    def run(self) -> None:
        """Poll until the login ends, pausing longer after each failure in a row."""
        pause = 0.0
        while not self.login.ended.is_set():
            try:
                self._poll_once()
                pause = 0
            except Exception as failure:
                error = as_cli_error(failure)
                if error.message != self.trouble and not self.login.ended.is_set():
                    log.warning("%s Trying again until it works.", error.message)
                self.trouble, pause = (
                    error.message,
                    min(max(pause * 2, 0.5), 5 if error.code == "INSTALLATION_PENDING" else _LONGEST_PAUSE),
                )
                # The pause is random, so that a Console that comes back is not met by every machine at once.
                self.login.ended.wait(max(pause * random.uniform(0.5, 1), error.retry_after))

    def _poll_once(self) -> None:
        """Send any outcomes that are still owed, wait for new work, and start it."""
        login = self.login
        # Outcomes go first, because a poll makes the Console fail the work that an earlier run of the daemon
        # took.
        for row in db.run("SELECT * FROM outcomes WHERE login = ?", login.key):
            self._report(row["work"], json.loads(row["outcome"]))
        if not self._offered:
            login.report_deletions()
            # After an outage, list the sessions at once: the Console may have been upgraded, or restored from a
            # backup.
            login.report_sessions(at_once=bool(self.trouble))
            turn_tokens.close_leftovers(login)
            poll = {
                "daemon": login.run_id,
                "kinds": list(self._handlers),
                "wait": 0 if self.trouble else _POLL_SECONDS,
            }
            self._offered = login.call("POST", "/api/work/poll", poll, timeout=_POLL_SECONDS + 10)["work"]
        if self.trouble:
            log.info("Connected to %s as %s.", login.url, login.user.get("email"))
            self.trouble = None
        while self._offered and not login.ended.is_set():
            # Work leaves the list only once the Console has answered, so that a lost reply is asked for again.
            self._start(**self._offered[0])
            self._offered.pop(0)

    def _start(self, id: str, kind: str) -> None:
        """Claim a piece of offered work, and begin it in a thread. Work that is no longer on offer is skipped."""
        try:
            payload = self.login.call("POST", f"/api/work/{id}/start", {"daemon": self.login.run_id})[
                "payload"
            ]
        except CliError as error:
            if error.code == "NOT_FOUND":
                return
            raise
        thread = threading.Thread(target=self._perform, args=[id, kind, payload], daemon=True)
        thread.start()
        self._running = [*filter(threading.Thread.is_alive, self._running), thread]

    def _perform(self, work_id: str, kind: str, payload: Json) -> None:
        """Run the work's handler and report the outcome, which is stored first so that a restart cannot lose it."""
        try:
            outcome = self._handlers[kind](self.login, payload)
        except CliError as error:
            outcome = {"ok": False, "error": error.message}
        except Exception:
            log.exception("Work of the kind %s failed", kind)
            outcome = {"ok": False, "error": "The machine's daemon failed. Its log has the details."}
        db.run("REPLACE INTO outcomes VALUES (?, ?, ?)", work_id, self.login.key, json.dumps(outcome))
        with suppress(CliError):  # The next poll sends it.
            self._report(work_id, outcome)

    def _report(self, work_id: str, outcome: Json) -> None:
        """Send an outcome to the Console, and delete the stored copy."""
        self.login.call("POST", f"/api/work/{work_id}/finish", outcome)
        db.run("DELETE FROM outcomes WHERE work = ?", work_id)

    def wait_for_outcomes(self) -> None:
        """Give each piece of running work two seconds to end and report, as the daemon stops."""
        for thread in self._running:
            thread.join(2)
