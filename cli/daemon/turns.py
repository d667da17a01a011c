"""One turn, from its request to its answer in the transcript and the chat."""

import json
import logging
import time
from dataclasses import asdict, replace

from cli.daemon import process, prompt, tokens
from cli.daemon.login import Login
from cli.daemon.post import Post
from cli.daemon.request import OPERATOR, Request, Result
from cli.errors import CliError, Json, unexpected
from cli.machine import agents, db, folders, routes, sessions
from cli.machine.agents import Agent
from cli.sandbox.job import ConsoleAccess, Job

log = logging.getLogger(__name__)

_FAILED = "I couldn't finish that. Whoever runs me can see why in the daemon's log."
# Longer than an approval can be open after the longest turn.
_RESUMABLE_FOR = 2 * 86_400


def past_request(key: str) -> Request | None:
    data = db.value("SELECT request FROM past_turns WHERE key = ?", key)
    return Request.of(json.loads(data)) if data else None


def _keep_for_resuming(key: str, session_id: int, request: Request) -> None:
    now = time.time()
    db.run("DELETE FROM past_turns WHERE at < ?", now - _RESUMABLE_FOR)
    db.run(
        "INSERT INTO past_turns VALUES (?, ?, ?, ?) ON CONFLICT (key) DO UPDATE SET at = excluded.at",
        key,
        session_id,
        json.dumps(asdict(request)),
        now,
    )


class Turn:
    def __init__(self, login: Login, request: Request, post: Post) -> None:
        self.login, self.request, self.post, self.result = login, request, post, Result()

    def run(self) -> Result:
        request, result, started = self.request, self.result, time.monotonic()
        try:
            self._run(agents.get(request.agent_id))
        except CliError as error:
            result.error = error
        except Exception as error:
            log.exception("A turn failed")
            result.error = unexpected(error)
        if request.chat and request.post:
            # A routine that fails is its owner's business, not the chat's.
            failure = _FAILED if request.speaker == "contact" else ""
            if (text := failure if result.error else result.answer) and (
                undelivered := self.post.send(self.login, request.chat, text)
            ):
                result.error = result.error or undelivered
        ending = "answered"
        if error_ := result.error:
            ending = f"failed: {error_.message} {error_.details.get('output', '')[-300:]}"
        where, seconds = f"{request.agent_id} in {request.session}", time.monotonic() - started
        log.info("%s, for %s, after %.2f s %s", where, request.principal, seconds, ending)
        for note in result.notes:
            log.warning("%s: %s", where, note)
        return result

    def _run(self, agent: Agent) -> None:
        login, request = self.login, self.request
        if login.ended.is_set():
            raise CliError("TURN_STOPPED", "The daemon stopped, or the login changed, before the turn began.")
        if request.chat and routes.is_shared(agent.id, request.session, request.chat):
            self.request = request = replace(request, shared=True)
        session_id = sessions.enter(
            login.key, agent.id, request.session, request.chat if request.contact else None
        )
        seconds = agent.seconds
        with tokens.opened(login, agent, request, seconds, self._deliver) as turn:
            self.result.turn_id = turn.id
            if turn.key:
                _keep_for_resuming(turn.key, session_id, request)
            self._run_agent(agent, session_id, turn, seconds)
        if not self.result.error and self.result.answer == prompt.SILENT:
            self.result.answer = ""
        if said := f"(No answer. {self.result.error.message})" if self.result.error else self.result.answer:
            sessions.note(session_id, request.circle, f"{agent.id} (you)", said)
        for message in turn.last_messages:
            self._deliver(message)

    def _run_agent(self, agent: Agent, session_id: int, turn: tokens.Opened, seconds: int) -> None:
        request, tools = self.request, agent.profile != "chat-only"
        if tools and turn.trouble:
            self.result.notes.append(f"This turn had no Gmail or Calendar. {turn.trouble}")
        launch, instructions = process.launch_of(agent, tools=tools), agent.read(agents.INSTRUCTIONS)
        text = prompt.build(
            agent,
            request,
            instructions=instructions,
            earlier=sessions.transcript(session_id, last=prompt.TRANSCRIPT_ENTRIES, circle=request.circle),
            no_tools=turn.trouble if tools else "You answer in text only.",
        )
        sessions.note(session_id, request.circle, request.author, request.text)
        console = ConsoleAccess(self.login.url, turn.token) if tools and turn.token else None
        owner = OPERATOR if turn.operators_own else request.principal
        job = Job(
            launch.command,
            folders.for_turn(session_id, request.circle, owner),
            seconds,
            stdin=text.encode(errors="replace"),
            env={**launch.env, "RAVI_AGENT_ID": agent.id, "RAVI_SESSION_NAME": request.session},
            files={
                **launch.files,
                agents.INSTRUCTIONS: instructions.encode(),
                "turn.json": process.turn_file(request, tools=bool(console)),
            },
            paths=launch.paths,
            hosts=launch.hosts,
            console=console,
        )
        process.run(
            job,
            self.result,
            secrets=[turn.token, *launch.secrets],
            operators_own=turn.operators_own,
            stop=self.login.ended,
        )

    def _deliver(self, message: Json) -> None:
        """A link for one person. Whoever runs `ravi sessions send` is shown their own."""
        request, text = self.request, message["text"]
        if message.get("forOperator") and (request.speaker == "operator" or not message["contactId"]):
            self.result.notes.append(text)
            if not request.resumes:
                return
        if message["contactId"]:
            here = request.chat.contact if request.chat and request.post else None
            if not (here and here.id == message["contactId"] and text in self.result.answer):
                self.post.send_privately(self.login, message["contactId"], text, near=request.chat)
