"""One turn, from its request to its answer in the transcript and the chat."""

import json
import logging
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

from ravi_cli.errors import CliError, Json, as_cli_error
from ravi_cli.runtime.daemon import admission, projects, prompt, turn_program, turn_tokens
from ravi_cli.runtime.daemon.chat_sender import ChatSender
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.daemon.turn_request import OPERATOR, Request, Result
from ravi_cli.runtime.machine import agents, db, folders, preferences, routes, sessions
from ravi_cli.runtime.machine.agents import Agent
from ravi_cli.runtime.sandbox.program import ConsoleAccess, Program
from ravi_cli.runtime.skills import assignments

log = logging.getLogger(__name__)

_FAILED = "I couldn't finish that. Whoever runs me can see why in the daemon's log."
_NOT_REACHED = "I could not reach you in private. Send me a direct message, and ask there."
_ASIDE = "aside"
# Longer than an approval can be open after the longest turn.
_RESUMABLE_FOR = 2 * 86_400
_WAKEUP_RETRY_SECONDS = 5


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
    def __init__(
        self, login: Login, request: Request, sender: ChatSender, tell: Callable[[str], None] | None = None
    ) -> None:
        self.login, self.request, self.sender, self.result = login, request, sender, Result()
        self._tell, self._where = tell, f"{request.agent_id} in {request.session}"

    def run(self) -> Result:
        request, result, started = self.request, self.result, time.monotonic()
        try:
            self._run(agents.to_run(request.agent_id))
        except CliError as error:
            result.error = error
        except Exception as error:
            log.exception("A turn failed")
            result.error = as_cli_error(error)
        if request.chat and self.request.post and agents.find(request.agent_id):
            # A routine that fails is its owner's business, not the chat's. A wake-up that never began comes again.
            failure = (
                _FAILED if request.speaker == "contact" and (result.began or not request.resumes) else ""
            )
            if text := failure if result.error else result.answer:
                undelivered = self.sender.send(self.login, request.chat, text)
                result.error = result.error or undelivered
        ending = f"failed: {result.error.message} {result.stderr[-300:]}" if result.error else "answered"
        log.info(
            "%s, for %s, after %.2f s %s", self._where, request.principal, time.monotonic() - started, ending
        )
        return result

    def _note(self, text: str) -> None:
        self.result.notes.append(text)
        log.warning("%s: %s", self._where, text)
        if self._tell:
            self._tell(text)

    def _run(self, agent: Agent) -> None:
        login, request = self.login, self.request
        if login.ended.is_set():
            self.result.began = False
            raise CliError("TURN_STOPPED", "The daemon stopped, or the login changed, before the turn began.")
        if request.contact and request.chat:
            # It may have waited, or be a wake-up, and they may have been shut out since.
            if not admission.is_let_in(login, request.contact):
                self.request = replace(request, post=False)
                raise CliError("PERMISSION_DENIED", f"{request.contact.id} is blocked, or no longer let in.")
            self.sender.send_held(login, request.chat)
        elif request.routine_id and request.principal.startswith("contact:"):
            admission.require_owner(login, request.principal.removeprefix("contact:"), request.owner_user_id)
        if request.chat and routes.is_shared(agent.id, request.session, request.chat):
            self.request = request = replace(request, shared=True)
        session_id = sessions.enter(
            login.key, agent.id, request.session, request.chat if request.contact else None
        )
        seconds = request.seconds or agent.seconds
        with turn_tokens.opened(login, agent, request, session_id, seconds, self._deliver) as turn:
            if request.resumes and not turn.id:
                # It may bring someone else's words, which must not enter the session without the Console's mark.
                self.result.began = False
                login.ended.wait(_WAKEUP_RETRY_SECONDS)
                raise CliError("SERVER_UNAVAILABLE", f"The session is woken later. {turn.trouble}")
            if turn.key:
                _keep_for_resuming(turn.key, session_id, request)
            circles = request.circles(turn.member)
            earlier = sessions.transcript(session_id, last=prompt.TRANSCRIPT_ENTRIES, circles=circles)
            # What the operator asks about someone's chat, without posting, is not for them to draw out.
            circle = circles[-1] if request.post or turn.operators_own else _ASIDE
            folder = folders.for_turn(
                session_id, circle, OPERATOR if turn.operators_own else request.principal
            )
            sessions.note(session_id, circle, request.author, request.text)
            self._run_agent(agent, turn, earlier, folder, seconds)
        self.result.refusal = self.result.refusal or turn.refusal
        if not self.result.error and prompt.says_nothing(request, self.result.answer):
            self.result.answer = ""
        said = self.result.answer
        if error := self.result.error:
            printed = f"{said}\n{self.result.stderr}\n" if request.command else ""
            said = f"{printed}(No answer. {error.message})".strip()
        if said:
            sessions.note(session_id, circle, f"{agent.id} (you)", said)
        for message in turn.last_messages:
            self._deliver(message)

    def _run_agent(
        self,
        agent: Agent,
        turn: turn_tokens.OpenTurn,
        earlier: list[sessions.Entry],
        folder: Path,
        seconds: int,
    ) -> None:
        request, tools = self.request, self.request.tools and agent.profile != "chat-only"
        if tools and turn.trouble:
            self.result.refusal = turn.trouble
            self._note(f"This turn has no Gmail or Calendar. {turn.trouble}")
        launch, instructions = (
            turn_program.launch_of(agent, request, tools=tools),
            agent.read(agents.INSTRUCTIONS),
        )
        skills = assignments.for_turn(self.login, agent, operators_own=turn.operators_own)
        text = prompt.build(
            agent,
            request,
            instructions=instructions,
            skills=skills,
            earlier=earlier,
            no_tools=turn.trouble if tools else "You answer in text only.",
        )
        console = ConsoleAccess(self.login.url, turn.token) if tools and turn.token else None
        # Another speaker may not be able to see that project.
        project = turn.operators_own and projects.of_turn(
            agent, request.session, projects.saved_for(self.login)
        )
        program = Program(
            launch.command,
            folder,
            seconds,
            trusted_command=launch.trusted_command,
            stdin=b"" if request.command else text.encode(errors="replace"),
            env={
                **launch.env,
                "RAVI_AGENT_ID": agent.id,
                "RAVI_SESSION_NAME": request.session,
                **({"RAVI_CONSOLE_PROJECT_ID": project} if project else {}),
                "RAVI_TIMEZONE": preferences.default_zone(),
            },
            files={
                **launch.files,
                agents.INSTRUCTIONS: instructions.encode(),
                "turn.json": turn_program.turn_file(request, tools=bool(console)),
            },
            mounts={name: skill.folder for name, skill in skills.items()},
            paths=launch.paths,
            hosts=launch.hosts,
            console=console,
        )
        turn_program.run(
            program,
            self.result,
            secrets=[turn.token, *launch.secrets],
            # Outside a sandbox, a command from the Console or from an agent could do anything.
            operators_own=turn.operators_own and launch.trusted_command != "",
            stop=self.login.ended,
            note=self._note,
        )

    def _deliver(self, message: Json) -> None:
        """A link for one person. Whoever runs `ravi sessions send` is shown their own."""
        request, text = self.request, message["text"]
        if message.get("forOperator") and (request.speaker == "operator" or not message["contactId"]):
            self._note(text)
            if self._tell:
                return
        if message["contactId"]:
            here = request.chat.contact if request.chat and request.post else None
            if here and here.id == message["contactId"] and text in self.result.answer:
                return
            arrived = self.sender.send_privately(self.login, message["contactId"], text, near=request.chat)
            is_askers = request.contact and request.contact.id == message["contactId"]
            if not arrived and is_askers and request.post and request.chat and not here:
                self.sender.send(self.login, request.chat, _NOT_REACHED)
