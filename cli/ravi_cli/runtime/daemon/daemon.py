"""`Daemon`, which connects the sources of turns to one queue and follows the active login."""

import logging
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from ravi_cli import __version__, settings, times
from ravi_cli.errors import Json, usage_error
from ravi_cli.runtime.daemon import remote_requests, reports, wakeups
from ravi_cli.runtime.daemon.chat_router import ChatRouter
from ravi_cli.runtime.daemon.chat_sender import ChatSender, recent_failures
from ravi_cli.runtime.daemon.jobs import JobRunner
from ravi_cli.runtime.daemon.lanes import Lanes
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.daemon.turn_request import LONGEST_MESSAGE, OPERATOR, Request, Result
from ravi_cli.runtime.daemon.turns import Turn
from ravi_cli.runtime.daemon.work import Handler, Worker
from ravi_cli.runtime.machine import contacts, preferences
from ravi_cli.runtime.sandbox import probe
from ravi_cli.runtime.skills import assignments

log = logging.getLogger(__name__)


class Daemon:
    """The state of the running daemon. Every source of turns queues them through `submit`."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.sender, self._started_at = ChatSender(), times.now()
        self._lanes = Lanes(int(preferences.get("turnsAtOnce")))
        self._lock = threading.Lock()
        remote_requests.erase_leftover_sessions()
        self._report_every = settings.seconds_in("RAVI_LIBRARY_PIN_INTERVAL_MS", 300)
        answer_within = settings.seconds_in("RAVI_LIBRARY_REQUEST_TIMEOUT_MS", 600)
        # The handler for each kind of work that the Console can hand over.
        self._handlers: dict[str, Handler] = {
            "approval": partial(wakeups.deliver_decision, self.submit),
            "cron": JobRunner(self.sender, self.submit).run,
            "notice": self._post_notice,
            "request": partial(remote_requests.answer, self.submit, answer_within),
            "pins": lambda login, _: {"ok": bool(assignments.refresh(login))},
            "reply": partial(wakeups.deliver_reply, self.submit),
        }
        self._worker = self._start_worker(Login.active())
        self.router = ChatRouter(self.sender, self.login, self.submit)

    def _start_worker(self, login: Login) -> Worker:
        """Make the worker for a login, and start its polling and reporting threads if anyone is logged in."""
        worker = Worker(login, self._handlers)
        if login.key:
            threading.Thread(target=worker.run, daemon=True).start()
            threading.Thread(
                target=reports.keep_reporting, args=[login, self._report_every], daemon=True
            ).start()
        else:
            log.info("Waiting for `ravi login`. Until then, turns have no Gmail or Calendar.")
        return worker

    def login(self) -> Login:
        """Return the active login. If it has changed, stop the old one's turns and start working for the new one.

        Each turn calls this, so that none runs under a login that was just replaced.
        """
        with self._lock:
            if not self.stopping.is_set() and (active := Login.active()).key != self._worker.login.key:
                log.info("The login changed. Its turns are stopped, and its sessions and work wait for it.")
                self._worker.login.ended.set()
                self._worker = self._start_worker(active)
            return self._worker.login

    def end(self) -> None:
        """Stop the running turns, disconnect the chat channels, and give outcomes a moment to reach the Console."""
        self.stopping.set()
        self.login().ended.set()
        self._lanes.wait_until_empty(20)
        self.router.close()
        self._worker.wait_for_outcomes()

    def submit(
        self, login: Login, request: Request, tell: Callable[[str], None] | None = None
    ) -> Future[Result]:
        """Queue a turn behind the others of its session, and return a future for its result.

        `tell` shows the operator a note while the turn runs. Raises CliError if the message is empty or too
        long, or if too many are waiting in the session.
        """
        if not request.text.strip():
            raise usage_error("The message is empty.")
        if len(request.text) > LONGEST_MESSAGE:
            raise usage_error(f"The message is longer than {LONGEST_MESSAGE:,} characters.")
        linked_user = request.contact and contacts.linked_user(login.key, request.contact.id)
        return self._lanes.submit(
            (login.key, request.agent_id, request.session),
            Turn(login, request, self.sender, tell).run,
            # The operator's turns have a pool of their own, so that other people's never hold them up.
            pool=request.principal == OPERATOR or bool(linked_user and linked_user == login.user["id"]),
            # Only people's new messages can be refused. The rest is the Console's work, which the Console
            # limits.
            refusable=request.speaker in ("contact", "operator") and not request.resumes,
        )

    def _post_notice(self, login: Login, notice: Json) -> Json:
        """Post a line from the Console in one person's private chat, without a turn."""
        return {"ok": self.sender.send_privately(login, notice["contactId"], notice["text"], near=None)}

    def status(self) -> Json:
        """Return what `ravi daemon status` shows."""
        login, problem = self.login(), probe.problem()
        return {
            "running": True,
            "pid": os.getpid(),
            "version": __version__,
            "startedAt": self._started_at,
            "user": login.user.get("email"),
            "consoleUrl": login.url or None,
            "connected": bool(login.key) and not self._worker.trouble,
            "trouble": self._worker.trouble if login.key else "Not logged in.",
            "sandbox": not problem,
            "sandboxProblem": f"{problem.message} {problem.hint}" if problem else None,
            "turns": len(self._lanes),
            "instances": self.router.troubles(),
            "undelivered": recent_failures(),
        }
