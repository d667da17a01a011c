"""Runs cron jobs and heartbeats when the Console says that they are due, each as a turn of its owner's."""

from datetime import datetime
from zoneinfo import ZoneInfo

from ravi_cli.errors import CliError, Json
from ravi_cli.runtime.channels.base import Chat
from ravi_cli.runtime.daemon.chat_sender import ChatSender
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.daemon.prompt import HEARTBEAT_OK
from ravi_cli.runtime.daemon.turn_request import OPERATOR, Request, Result, Submit
from ravi_cli.runtime.machine import agents, chats, routes, sessions

# As a job's chat, this means whichever chat last wrote in the job's session.
_LAST_CHAT = "*"
_SHELL_SECONDS = 600


def _destination(login: Login, job: Json, agent_id: str) -> Chat | None:
    """Return the chat that a job's answer goes to, or None. Raises NOT_FOUND if that chat is unknown here."""
    if not job["chat"]:
        return None
    if job["chat"] == _LAST_CHAT:
        session = sessions.find(login.key, agent_id, job["session"])
        chat = session.last_chat if session else None
        # A name without a colon is a session of the operator's, which need not have a chat.
        if not chat and ":" not in job["session"]:
            return None
    else:
        chat = chats.at(job["chat"])
    if chat and job["account"] not in ("", chat.instance):
        chat = chats.at(f"{job['account']}:{chat.address.partition(':')[2]}")
    if not chat:
        raise CliError(
            "NOT_FOUND", "The chat that it answers in has not written to this machine, or is gone."
        )
    return chat


def _message(job: Json, agent: agents.Agent) -> str:
    """Return the message for one run of a job. It is empty for a heartbeat whose HEARTBEAT.md is empty."""
    now = f"{datetime.now(ZoneInfo(job['timezone'])):%Y-%m-%d %H:%M} {job['timezone']}"
    if job["kind"] != "heartbeat":
        return f"[Cron: {job['name']} {now}]\n{job['text']}"
    checklist = agent.read(agents.HEARTBEAT).strip()
    return (
        checklist
        and f"[Heartbeat {now}]\nAct on this. If nobody needs to hear of it, answer {HEARTBEAT_OK}.\n\n{checklist}"
    )


def _request(login: Login, job: Json) -> Request | None:
    """Return the turn for one run of a job, or None if there is nothing to do."""
    agent, owner, is_shell = (
        agents.to_run(job["agentId"] or agents.SHELL.id),
        job["owner"],
        job["kind"] == "shell",
    )
    if not (text := _message(job, agent)):
        return None
    chat = _destination(login, job, agent.id)
    return Request(
        agent.id,
        job["session"],
        text,
        speaker="other" if owner != OPERATOR else "heartbeat" if job["kind"] == "heartbeat" else "cron",
        principal=owner,
        author=f"A routine of {owner}",
        chat=chat,
        # A job that posts to someone else's private chat must not see what was said there.
        shared=bool(chat and chat.contact and owner not in (OPERATOR, f"contact:{chat.contact.id}")),
        routine_id=job["jobId"],
        owner_user_id=job.get("ownerUserId"),
        command=job["text"] if is_shell else "",
        env_file=job["envFile"],
        seconds=job["timeout"] or (_SHELL_SECONDS if is_shell else None),
        model=job["model"],
        details={"job": {"id": job["jobId"], "name": job["name"], "message": job["text"]}},
    )


class JobRunner:
    """Handles the Console's work of the kind `cron`."""

    def __init__(self, sender: ChatSender, submit: Submit) -> None:
        self._sender, self._submit = sender, submit

    def run(self, login: Login, job: Json) -> Json:
        """Run a job once, and return the outcome for the Console.

        A run counts as failed if Gmail or Calendar was refused, even if the agent exited normally.
        """
        try:
            if not (request := _request(login, job)):
                return {"ok": True, "skipped": True}
            result = self._submit(login, request).result()
        except CliError as error:
            result = Result(error=error)
        outcome = result.as_outcome()
        if result.refusal:
            reasons = f"Gmail or Calendar was refused. {result.refusal} {outcome['error']}"
            outcome |= {"ok": False, "error": reasons.strip()}
        if not outcome["ok"] and result.began and job["errorSession"]:
            self._report_failure(login, job, f"The cron job “{job['name']}” failed. {outcome['error']}")
        return outcome

    def _report_failure(self, login: Login, job: Json, text: str) -> None:
        """Write a failure notice in the job's error session, and post it in that session's chat.

        No turn runs for it, and it holds nothing that the job printed.
        """
        if not agents.find(job["agentId"]):
            return
        session_id = sessions.enter(login.key, job["agentId"], job["errorSession"], None)
        chat = sessions.get(login.key, job["agentId"], job["errorSession"]).last_chat
        shared = bool(chat and routes.is_shared(job["agentId"], job["errorSession"], chat))
        notice = Request(
            job["agentId"], job["errorSession"], text, principal=job["owner"], chat=chat, shared=shared
        )
        sessions.note(session_id, notice.circles(None)[0], "Ravi", text)
        if chat:
            self._sender.send(login, chat, text)
