"""The running daemon: follows the active login, and gives each source of turns the same way in."""

import logging
import os
import threading
from concurrent.futures import Future

from cli import times
from cli.channels import local
from cli.channels.base import Incoming
from cli.daemon import waking
from cli.daemon.lanes import Lanes
from cli.daemon.login import Login
from cli.daemon.post import Post
from cli.daemon.request import LONGEST_MESSAGE, Request, Result
from cli.daemon.turns import Turn
from cli.daemon.work import Worker
from cli.errors import Json, usage_error
from cli.machine import agents, chats, preferences, routes, sessions
from cli.machine.agents import Agent
from cli.output import one_line
from cli.sandbox import probe

log = logging.getLogger(__name__)


class Daemon:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.post, self._started_at = Post(), times.now()
        self._lanes = Lanes(int(preferences.get("turnsAtOnce")))
        self._lock = threading.Lock()
        self._worker = self._begin(Login.active())

    def _begin(self, login: Login) -> Worker:
        worker = Worker(login, {"approval": self._wake})
        if login.key:
            threading.Thread(target=worker.run, daemon=True).start()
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
        self._worker.wait_for_outcomes()

    def submit(self, login: Login, request: Request) -> Future[Result]:
        if not request.text.strip():
            raise usage_error("The message is empty.")
        if len(request.text) > LONGEST_MESSAGE:
            raise usage_error(f"The message is longer than {LONGEST_MESSAGE:,} characters.")
        lane = (login.key, request.agent_id, request.session)
        return self._lanes.submit(lane, Turn(login, request, self.post).run)

    def answer(self, login: Login, agent: Agent, message: Incoming) -> Future[Result]:
        chat, author = message.chat, message.author
        chats.remember(chat)
        chats.remember(chat.with_only(author))
        request = Request(
            agent.id,
            routes.session_for(agent, chat),
            message.text,
            speaker="contact",
            principal=f"contact:{author.id}",
            author=f"{one_line(author.name)[:80]} ({author.id})".strip(),
            contact=author,
            chat=chat,
        )
        return self.submit(login, request)

    def _wake(self, login: Login, decision: Json) -> Json:
        if request := waking.request_for(decision):
            self.submit(login, request).result()
        return {"ok": True}

    # What commands ask for.

    def relay(self, agent_id: str, text: str, session: str | None, post: bool, scripted: bool) -> Json:
        """A named session may be someone's conversation, and the turn then counts as part of it."""
        login, agent = self.login(), agents.get(agent_id)
        name = routes.MAIN if session is None else routes.clean_session(session, agent)
        # A name with a colon is a chat's, so one that is not there yet is a slip.
        look_up = sessions.get if ":" in name else sessions.find
        existing = None if session is None else look_up(login.key, agent.id, name)
        # What a script has read with the machine's login may be in the text.
        started_by = login.machine_id if scripted and login.key else None
        chat = existing.last_chat if existing else None
        request = Request(agent.id, name, text, chat=chat, post=post, started_by=started_by)
        return {"agent": agent.id, "session": name, **self.submit(login, request).result().as_json()}

    def local_chat(self, agent_id: str, text: str, name: str, email: str, group: str | None) -> Json:
        author = local.person(name, email)
        message = Incoming(local.chat_of(author, group), author, text)
        return self.answer(self.login(), agents.get(agent_id), message).result().as_json()

    def status(self) -> Json:
        login, problem = self.login(), probe.problem()
        return {
            "running": True,
            "pid": os.getpid(),
            "startedAt": self._started_at,
            "user": login.user.get("email"),
            "consoleUrl": login.url or None,
            "connected": bool(login.key) and not self._worker.trouble,
            "trouble": self._worker.trouble if login.key else "Not logged in.",
            "sandbox": not problem,
            "sandboxProblem": f"{problem.message} {problem.hint}" if problem else None,
            "turns": len(self._lanes),
        }

    def stop(self, reason: str) -> Json:
        log.info("Asked to stop. %s", reason)
        self.stopping.set()
        return {}
