"""Runs one turn, from its request to its answer in the transcript and the chat."""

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
# A circle of the transcript that no turn is ever shown.
_ASIDE_CIRCLE = "aside"
# How long a turn can be woken again. This outlasts an approval that was opened at the end of the longest turn.
_RESUMABLE_SECONDS = 2 * 86_400
_WAKEUP_RETRY_SECONDS = 5


def past_request(key: str) -> Request | None:
    """Return the request of the earlier turn with this key, or None if it has expired or its session is gone."""
    data = db.value("SELECT request FROM past_turns WHERE key = ?", key)
    return Request.of(json.loads(data)) if data else None


def _keep_for_resuming(key: str, session_id: int, request: Request) -> None:
    """Store a turn's request under its key for a later wake-up, and delete those that have expired."""
    now = time.time()
    db.run("DELETE FROM past_turns WHERE at < ?", now - _RESUMABLE_SECONDS)
    db.run(
        "INSERT INTO past_turns VALUES (?, ?, ?, ?) ON CONFLICT (key) DO UPDATE SET at = excluded.at",
        key,
        session_id,
        json.dumps(asdict(request)),
        now,
    )


class Turn:
    """One run of a request. `tell`, if given, shows notes to the operator's waiting command as they come."""

    def __init__(
        self, login: Login, request: Request, sender: ChatSender, tell: Callable[[str], None] | None = None
    ) -> None:
        self.login, self.request, self.sender, self.result = login, request, sender, Result()
        self._tell, self._where = tell, f"{request.agent_id} in {request.session}"

    def run(self) -> Result:
        """Run the turn, post its answer and log how it ended. An error is returned in the result, not raised."""
        request, result, started = self.request, self.result, time.monotonic()
        try:
            self._run(agents.to_run(request.agent_id))
        except CliError as error:
            result.error = error
        except Exception as error:
            log.exception("A turn failed")
            result.error = as_cli_error(error)
        self._post_answer()
        ending = f"failed: {result.error.message} {result.stderr[-300:]}" if result.error else "answered"
        log.info(
            "%s, for %s, after %.2f s %s", self._where, request.principal, time.monotonic() - started, ending
        )
        return result

    def _note(self, text: str) -> None:
        """Give the operator a note: in the result, in the log, and at once if a command is waiting."""
        self.result.notes.append(text)
        log.warning("%s: %s", self._where, text)
        if self._tell:
            self._tell(text)

    def _run(self, agent: Agent) -> None:
        """Open the turn at the Console, run the agent, and write both sides into the session's transcript."""
        login, request = self.login, self.request
        self._check_may_begin()
        if request.contact and request.chat:
            self.sender.send_held(login, request.chat)
        if request.chat and routes.is_shared(agent.id, request.session, request.chat):
            self.request = request = replace(request, shared=True)
        session_id = sessions.enter(
            login.key, agent.id, request.session, request.chat if request.contact else None
        )
        seconds = request.seconds or agent.seconds
        with turn_tokens.opened(
            login, agent, request, session_id, seconds, self._deliver_private_message
        ) as turn:
            if request.resumes and not turn.id:
                # A wake-up may carry another machine's words. They must not enter the session unless the
                # Console has recorded that as a read, so the wake-up is put off.
                self.result.began = False
                login.ended.wait(_WAKEUP_RETRY_SECONDS)
                raise CliError("SERVER_UNAVAILABLE", f"The session is woken later. {turn.trouble}")
            if turn.key:
                _keep_for_resuming(turn.key, session_id, request)
            circles = request.circles(turn.member)
            earlier = sessions.transcript(session_id, last=prompt.TRANSCRIPT_ENTRIES, circles=circles)
            # When the operator asks about someone's chat without posting, keep the exchange out of that
            # person's later turns, where they could get the agent to repeat it.
            circle = circles[-1] if request.post or turn.operators_own else _ASIDE_CIRCLE
            folder = folders.for_turn(
                session_id, circle, OPERATOR if turn.operators_own else request.principal
            )
            sessions.note(session_id, circle, request.author, request.text)
            self._run_agent(agent, turn, earlier, folder, seconds)
        self.result.refusal = self.result.refusal or turn.refusal
        if not self.result.error and prompt.says_nothing(request, self.result.answer):
            self.result.answer = ""
        self._record_answer(agent, session_id, circle)
        for message in turn.last_messages:
            self._deliver_private_message(message)

    def _check_may_begin(self) -> None:
        """Raise if the login has ended, or if the sender or the job's owner is no longer let in."""
        login, request = self.login, self.request
        if login.ended.is_set():
            self.result.began = False
            raise CliError("TURN_STOPPED", "The daemon stopped, or the login changed, before the turn began.")
        if request.contact and request.chat:
            # Check again: the sender may have been blocked while this turn was queued, or before a wake-up.
            if not admission.is_let_in(login, request.contact):
                self.request = replace(request, post=False)
                raise CliError("PERMISSION_DENIED", f"{request.contact.id} is blocked, or no longer let in.")
        elif request.routine_id and request.principal.startswith("contact:"):
            admission.require_owner(login, request.principal.removeprefix("contact:"), request.owner_user_id)

    def _run_agent(
        self,
        agent: Agent,
        turn: turn_tokens.OpenTurn,
        earlier: list[sessions.Entry],
        folder: Path,
        seconds: int,
    ) -> None:
        """Put together the prompt, files and environment of the agent's program, and run it into `self.result`."""
        request, tools = self.request, self.request.tools and agent.profile != "chat-only"
        if tools and turn.trouble:
            self.result.refusal = turn.trouble
            self._note(f"This turn has no Gmail or Calendar. {turn.trouble}")
        launch = turn_program.launch_of(agent, request, tools=tools)
        instructions = agent.read(agents.INSTRUCTIONS)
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
        # Only the operator's own turns get a project, because others may not be allowed to see it.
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
            # A shell job that the operator did not type here never runs without a sandbox: its command came
            # from the Console or an agent, and could do anything.
            operators_own=turn.operators_own and launch.trusted_command != "",
            stop=self.login.ended,
            note=self._note,
        )

    def _record_answer(self, agent: Agent, session_id: int, circle: str) -> None:
        """Add the answer to the transcript. For a failed turn add the error, and what a shell job printed."""
        text = self.result.answer
        if error := self.result.error:
            printed = f"{text}\n{self.result.stderr}\n" if self.request.command else ""
            text = f"{printed}(No answer. {error.message})".strip()
        if text:
            sessions.note(session_id, circle, f"{agent.id} (you)", text)

    def _post_answer(self) -> None:
        """Post the answer in the turn's chat, or an apology if a person's message could not be answered."""
        request, result = self.request, self.result
        if not (request.chat and request.post and agents.find(request.agent_id)):
            return
        # A failed job is reported to its owner, not to the chat. A wake-up that never began is tried again.
        apologize = request.speaker == "contact" and (result.began or not request.resumes)
        failure = _FAILED if apologize else ""
        if text := failure if result.error else result.answer:
            undelivered = self.sender.send(self.login, request.chat, text)
            result.error = result.error or undelivered

    def _deliver_private_message(self, message: Json) -> None:
        """Deliver a message that the Console has for one person only, such as a link to approve a mail.

        The operator's own message becomes a note, which `ravi sessions send` shows. Anyone else gets theirs
        in their private chat, unless the answer in that chat already holds it. If it cannot reach someone who
        asked in a group, the group is told so, without the link.
        """
        request, text = self.request, message["text"]
        if message.get("forOperator") and (request.speaker == "operator" or not message["contactId"]):
            self._note(text)
            if self._tell:
                return
        if message["contactId"]:
            private_with = request.chat.contact if request.chat and request.post else None
            if private_with and private_with.id == message["contactId"] and text in self.result.answer:
                return
            arrived = self.sender.send_privately(self.login, message["contactId"], text, near=request.chat)
            is_for_asker = request.contact and request.contact.id == message["contactId"]
            if not arrived and is_for_asker and request.post and request.chat and not private_with:
                self.sender.send(self.login, request.chat, _NOT_REACHED)
