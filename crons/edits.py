"""The settings of a job that a caller can change, and how each change is validated and applied to an unsaved job.

"Others" are owners other than the machine's operator. Their jobs have tighter limits.
"""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field, StrictBool, StrictInt

from agents_directory.agents.mentions import mentioned
from agents_directory.agents.models import LocalId
from connectors import dates
from crons import ownership, schedules
from crons.models import LAST_CHAT, OPERATOR, Job
from crons.ownership import Editor, PermissionDenied
from ravi_console.core.api import Schema
from ravi_console.core.errors import PayloadInvalid

MIN_INTERVAL_FOR_OTHERS, MAX_TIMEOUT_FOR_OTHERS = 60, 600  # Seconds.
_SCHEDULES = {"cron", "every", "at"}


def _matching(pattern: str, what: str) -> AfterValidator:
    """Return a validator that strips the text and requires it to match. `what` names the form in the error."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text := text.strip()):
            raise ValueError(f"It is not {what}.")
        return text

    return AfterValidator(check)


def _cleaned_by(clean: Callable[[str], object]) -> AfterValidator:
    """Return a validator that replaces the text with what `clean` makes of it."""
    return AfterValidator(lambda text: str(clean(text)))


_ONE_LINE = _matching(r"[^\x00-\x1f\x7f]+", "one line of text")
Text = Annotated[str, Field(max_length=16_000), _matching(r"[^\x00]+", "text")]
Zone = Annotated[str, Field(max_length=64), _cleaned_by(dates.zone)]
Every = Annotated[StrictInt, Field(ge=1, le=366 * 86_400, description="Seconds")]
Account = Annotated[str, _matching("[a-z0-9][a-z0-9_-]{0,31}", "an instance's name")]


class Changes(Schema):
    """Null clears a field that a job can do without."""

    model_config = ConfigDict(extra="forbid")

    name: Annotated[str, Field(max_length=120), _ONE_LINE] | None = None
    description: Annotated[str, Field(max_length=500), _ONE_LINE] | None = None
    message: Text | None = None
    shell: Text | None = None
    cron: Annotated[str, Field(max_length=120), _cleaned_by(schedules.clean_cron)] | None = None
    every: Every | None = None
    at: Annotated[str, Field(max_length=80)] | None = None
    tz: Zone | None = None
    agent: LocalId | None = None
    session: Literal["main", "isolated"] | None = None
    reply_session: LocalId | None = None
    account: Account | None = None
    on_error: (
        Annotated[str, _matching(r"notify-session:[!-~\w]{1,120}", "like notify-session:main")] | None
    ) = None
    env_file: Annotated[str, Field(max_length=1024), _ONE_LINE] | None = None
    timeout: Annotated[StrictInt, Field(ge=1, le=23 * 3600, description="Seconds")] | None = None
    delete_after: StrictBool | None = None


def set_owner(job: Job, editor: Editor) -> None:
    """Make the editor the job's owner, and have it answer in the editor's session.

    Everything that leads to the previous owner's conversations, secrets or agent is cleared.
    """
    job.owner, job.owner_name, job.idempotency_key = editor.principal, editor.name, None
    job.member = editor.member
    job.reply_session, job.reply_chat, job.isolated = editor.session, editor.chat, False
    job.account = job.error_session = job.env_file = ""
    if job.pk and editor.is_operator:
        # The name goes into the prompt, so a stranger's name for it could steer a turn that has the operator's mail.
        job.name, job.description, job.described_by_other = f"Job {job.pk}", "", False
    if not editor.is_operator:
        job.every = job.every and max(job.every, MIN_INTERVAL_FOR_OTHERS)
        job.timeout = job.timeout and min(job.timeout, MAX_TIMEOUT_FOR_OTHERS)
    if editor.turn.opened:
        job.agent = editor.turn.agent


def _session_name(editor: Editor, agent_id: str, typed: str | None) -> str:
    """Return the typed session's name without its `agent:<id>:` prefix.

    Raise PermissionDenied if someone other than the operator names a session that is not their current one.
    """
    name = (typed or "").removeprefix(f"agent:{agent_id}:")
    if name and not editor.is_operator and name != editor.session:
        raise PermissionDenied(
            "A job that is not the operator's can answer only in the session that made it."
        )
    return name


def _set_schedule(job: Job, changes: Changes, editor: Editor, now: datetime) -> None:
    """Apply the changes to the job's schedule and time zone, and work out its next run."""
    given = changes.model_fields_set & _SCHEDULES
    if len(given) > 1:
        raise PayloadInvalid("A job has one of cron, every and at.")
    if not editor.is_operator and (changes.every or MIN_INTERVAL_FOR_OTHERS) < MIN_INTERVAL_FOR_OTHERS:
        raise PayloadInvalid("Only the operator can have a job run more often than every minute.")
    if "tz" in changes.model_fields_set:
        job.zone = changes.tz or "UTC"
    if given:
        try:
            at = schedules.clean_moment(changes.at, job.zone, now) if changes.at else None
        except ValueError as error:
            raise PayloadInvalid(str(error)) from None
        if bool(at) != bool(job.at) and editor.principal in {OPERATOR, job.owner}:
            job.delete_after = bool(at)
        job.cron, job.every, job.at = changes.cron or "", changes.every, at
    if given or (job.cron and "tz" in changes.model_fields_set):
        job.next_run_at = job.schedule.after(now) if job.enabled else None


def _set_destination(job: Job, changes: Changes, editor: Editor) -> None:
    """Apply the changes to the job's agent, and to where its answers and errors go."""
    keys, turn = changes.model_fields_set, editor.turn
    if "agent" in keys:
        if turn.opened and turn.agent and changes.agent != turn.agent.local_id and not editor.is_operator:
            raise PermissionDenied("A job that is not the operator's runs with the agent that made it.")
        before, job.agent = job.agent, mentioned(job.machine, changes.agent) if changes.agent else None
        if before and job.agent != before and job.reply_chat == LAST_CHAT:
            # A session's name means something else to another agent.
            job.reply_session = job.reply_chat = ""
    agent_id = job.agent.local_id if job.agent else ""
    if "session" in keys:
        job.isolated = changes.session == "isolated"
    if "reply_session" in keys:
        job.reply_session = name = _session_name(editor, agent_id, changes.reply_session)
        job.reply_chat = "" if not name else editor.chat if name == editor.session else LAST_CHAT
        job.isolated = job.isolated and not name
    if "on_error" in keys:
        job.error_session = _session_name(editor, agent_id, (changes.on_error or "").partition(":")[2])
    if "account" in keys:
        job.account = changes.account or ""


def apply(job: Job, changes: Changes, editor: Editor, now: datetime) -> None:
    """Apply the changes to the job without saving it, making the editor its owner if the edit calls for that.

    Raise PayloadInvalid or PermissionDenied if a change is not allowed.
    """
    keys = changes.model_fields_set
    if ownership.edit_changes_owner(job.owner, editor.principal, keys):
        set_owner(job, editor)
    if (changes.timeout or 0) > MAX_TIMEOUT_FOR_OTHERS and not editor.is_operator:
        raise PayloadInvalid("Only the operator can give a job more than 10 minutes.")
    if {"message", "shell"} <= keys:
        raise PayloadInvalid("A job has a message or a shell command, not both.")
    if keys & {"message", "shell"}:
        job.kind = Job.Kind.SHELL if "shell" in keys else Job.Kind.AGENT
        job.text = changes.shell or changes.message or ""
        job.env_file = job.env_file if "shell" in keys else ""
    _set_schedule(job, changes, editor, now)
    _set_destination(job, changes, editor)
    for key, blank in {
        "name": "",
        "description": "",
        "env_file": "",
        "timeout": None,
        "delete_after": False,
    }.items():
        if key in keys:
            setattr(job, key, getattr(changes, key) or blank)
    if "description" in keys:
        job.described_by_other = bool(job.description) and not editor.is_operator
    job.updated_at = now
    _validate(job, changes)


def _validate(job: Job, changes: Changes) -> None:
    """Raise PayloadInvalid if the changed job lacks a setting or has settings that do not go together."""
    is_shell = job.kind == Job.Kind.SHELL
    problems = {
        "A job needs a name.": not job.name,
        "A job needs a message or a shell command.": not job.text,
        'A job needs a schedule, like cron "0 8 * * *", every 30m or at 2030-01-31T09:00.': not (
            job.cron or job.every or job.at
        ),
        "A job with a message needs an agent.": not (is_shell or job.agent),
        "An error target is one of an agent's sessions, so the job needs an agent.": job.error_session
        and not job.agent,
        "Only a shell job has an env file.": job.env_file and not is_shell,
        "A shell job posts nowhere, so it has no reply session or account.": is_shell
        and (changes.reply_session or changes.account),
        "An isolated job posts nowhere, so it has no reply session.": changes.session == "isolated"
        and changes.reply_session,
    }
    if problem := next((sentence for sentence, found in problems.items() if found), None):
        raise PayloadInvalid(problem)
