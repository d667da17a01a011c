"""The running daemon: follows the active login, and gives each source of turns the same way in."""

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
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.sender, self._started_at = ChatSender(), times.now()
        self._lanes = Lanes(int(preferences.get("turnsAtOnce")))
        self._lock = threading.Lock()
        remote_requests.retire_leftovers()
        self._report_every = settings.seconds_in("RAVI_LIBRARY_PIN_INTERVAL_MS", 300)
        answer_within = settings.seconds_in("RAVI_LIBRARY_REQUEST_TIMEOUT_MS", 600)
        self._handlers: dict[str, Handler] = {
            "approval": partial(wakeups.deliver_decision, self.submit),
            "cron": JobRunner(self.sender, self.submit).run,
            "notice": self._post_notice,
            "request": partial(remote_requests.answer, self.submit, answer_within),
            "pins": lambda login, _: {"ok": bool(assignments.refresh(login))},
            "reply": partial(wakeups.deliver_reply, self.submit),
        }
        self._worker = self._begin(Login.active())
        self.router = ChatRouter(self.sender, self.login, self.submit)

    def _begin(self, login: Login) -> Worker:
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
        """Looked up for each turn, so that none runs under a login that was just replaced."""
        with self._lock:
            if not self.stopping.is_set() and (active := Login.active()).key != self._worker.login.key:
                log.info("The login changed. Its turns are stopped, and its sessions and work wait for it.")
                self._worker.login.ended.set()
                self._worker = self._begin(active)
            return self._worker.login

    def end(self) -> None:
        self.stopping.set()
        self.login().ended.set()
        self._lanes.wait_until_empty(20)
        self.router.close()
        self._worker.wait_for_outcomes()

    def submit(
        self, login: Login, request: Request, tell: Callable[[str], None] | None = None
    ) -> Future[Result]:
        if not request.text.strip():
            raise usage_error("The message is empty.")
        if len(request.text) > LONGEST_MESSAGE:
            raise usage_error(f"The message is longer than {LONGEST_MESSAGE:,} characters.")
        linked_user = request.contact and contacts.linked_user(login.key, request.contact.id)
        return self._lanes.submit(
            (login.key, request.agent_id, request.session),
            Turn(login, request, self.sender, tell).run,
            # So that other people's turns, however many, never hold up the operator's.
            pool=request.principal == OPERATOR or bool(linked_user and linked_user == login.user["id"]),
            # The Console limits how much work it hands over.
            refusable=request.speaker in ("contact", "operator") and not request.resumes,
        )

    def _post_notice(self, login: Login, notice: Json) -> Json:
        """ChatSender a line from the Console in one person's private chat, without a turn."""
        return {"ok": self.sender.send_privately(login, notice["contactId"], notice["text"], near=None)}

    def status(self) -> Json:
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
