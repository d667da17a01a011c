"""The API for heartbeats. A heartbeat is a job of the operator's, one for each agent, with active hours.

Its message is the file HEARTBEAT.md on the machine.
"""

from typing import Annotated, Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from pydantic import AfterValidator, ConfigDict, Field, StrictBool
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.agents.mentions import mentioned
from agents_directory.agents.models import LocalId
from crons import jobs, safeguards, schedules
from crons.api.jobs import JobEndpoint, serialize_status
from crons.edits import Account, Every, Zone
from crons.models import LAST_CHAT, OPERATOR, Job
from crons.ownership import PermissionDenied
from ravi_console.core.api import Schema, json_body, parse, replies
from ravi_console.core.text import Label

_DEFAULTS = {
    "every": 1800,
    "zone": "UTC",
    "active_hours": "",
    "account": "",
    "model": "",
    "reply_session": "main",
}


class HeartbeatChanges(Schema):
    """Null puts a field back to its default."""

    model_config = ConfigDict(extra="forbid")

    enabled: StrictBool | None = None
    every: Every | None = None
    zone: Annotated[Zone | None, Field(alias="tz")] = None
    active_hours: Annotated[str, Field(max_length=40), AfterValidator(schedules.clean_hours)] | None = None
    account: Account | None = None
    model: Label | None = None
    reply_session: LocalId | None = None


class _AgentPath(Schema):
    agent: LocalId


def _serialize(job: Job, agent_id: str) -> dict[str, Any]:
    return {
        "agentId": agent_id,
        "enabled": job.enabled,
        "intervalMs": job.every and job.every * 1000,
        "activeHours": job.active_hours or None,
        "timezone": job.zone,
        "accountId": job.account or None,
        "model": job.model or None,
        "replySession": job.reply_session,
        **serialize_status(job),
    }


class _HeartbeatEndpoint(JobEndpoint):
    def heartbeats(self) -> Any:
        """Return the machine's heartbeats. Raise PermissionDenied outside the operator's own private turn."""
        if not (self.editor.is_operator and self.turn.is_operators_own):
            raise PermissionDenied("Only the operator sees or changes a heartbeat, in private.")
        return jobs.of_machine(self.machine).filter(kind=Job.Kind.HEARTBEAT)

    def heartbeat_of(self, agent_id: str) -> Job:
        """Return the agent's heartbeat, or an unsaved, disabled one if it has never been set."""
        found: Job | None = (
            self.heartbeats().filter(agent__local_id=parse(_AgentPath, {"agent": agent_id}).agent).first()
        )
        fixed = {"kind": Job.Kind.HEARTBEAT, "name": "Heartbeat", "owner": OPERATOR, "reply_chat": LAST_CHAT}
        return found or Job(machine=self.machine, enabled=False, **fixed, **_DEFAULTS)

    def change(self, agent_id: str, changes: HeartbeatChanges, *, harmless: bool) -> Job:
        """Apply the changes to the agent's heartbeat and save it. A `harmless` change never needs approval."""

        def prepare() -> tuple[Job, str]:
            if (job := self.heartbeat_of(agent_id)).pk:
                safeguards.lock_and_reload(job)
            job.agent = mentioned(self.machine, agent_id)
            for key in changes.model_fields_set & _DEFAULTS.keys():
                setattr(job, key, getattr(changes, key) or _DEFAULTS[key])
            job.reply_session = job.reply_session.removeprefix(f"agent:{agent_id}:")
            reason = "" if changes.enabled is None else jobs.apply_enabled(job, enabled=changes.enabled)[1]
            if job.enabled and changes.model_fields_set & {"every", "active_hours", "zone"}:
                job.next_run_at = job.schedule.after(timezone.now())
            return job, reason or ("Changed" if changes.model_fields_set or not job.pk else "")

        return jobs.save(self.api_call, self.editor, prepare, harmless=harmless)


class HeartbeatsView(_HeartbeatEndpoint):
    @extend_schema(summary="List heartbeats", operation_id="heartbeats_list", responses=replies(dict))
    def get(self, request: Request) -> Response:
        return Response({"heartbeats": [_serialize(job, job.agent.local_id) for job in self.heartbeats()]})


class HeartbeatView(_HeartbeatEndpoint):
    @extend_schema(summary="Show an agent's heartbeat", responses=replies(dict))
    def get(self, request: Request, agent: str) -> Response:
        return Response({"heartbeat": _serialize(self.heartbeat_of(agent), agent)})

    @extend_schema(summary="Change an agent's heartbeat", request=HeartbeatChanges, responses=replies(dict))
    def post(self, request: Request, agent: str) -> Response:
        changes = parse(HeartbeatChanges, json_body(request))
        only_disables = changes.model_fields_set == {"enabled"} and not changes.enabled
        return Response({"heartbeat": _serialize(self.change(agent, changes, harmless=only_disables), agent)})


class TriggerView(_HeartbeatEndpoint):
    @extend_schema(summary="Run an agent's heartbeat now", request=None, responses=replies(dict))
    def post(self, request: Request, agent: str) -> Response:
        jobs.run_now(job := self.change(agent, HeartbeatChanges(), harmless=True), self.editor)
        return Response({"status": "triggered", "heartbeat": _serialize(job, agent)})
