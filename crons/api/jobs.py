"""The API for cron jobs, for a machine's login and its turns. Nothing else can write a job's message or command."""

from datetime import datetime
from typing import Annotated, Any

from django.db.models import QuerySet
from django.utils.functional import cached_property
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.agents.models import LocalId
from agents_directory.turns import reads
from agents_directory.turns.kinds import Source
from approvals.api import ApprovableEndpoint
from crons import descriptions, jobs, notices, versions
from crons.edits import Changes
from crons.models import OPERATOR, Job, KeptVersion
from crons.ownership import Editor, PermissionDenied
from ravi_console.core.api import Schema, json_body, parse, replies
from ravi_console.core.errors import PayloadInvalid

# The only keys of a job that are shown to someone who may not read it.
_PUBLIC = {
    "id",
    "enabled",
    "schedule",
    "when",
    "nextRunAt",
    "ownerPrincipal",
    "runsAsOperator",
    "deleteAfterRun",
}
_MOST_NOTICES = 50


class NewJob(Changes):
    idempotency_key: Annotated[str, Field(pattern="^[ -~]{1,255}$")] | None = None


class Filters(Schema):
    agent: LocalId | None = None
    limit: Annotated[int, Field(ge=1, le=500)] = 50
    offset: Annotated[int, Field(ge=0, le=1_000_000)] = 0


def _epoch_ms(moment: datetime | None) -> int | None:
    return round(moment.timestamp() * 1000) if moment else None


def serialize_status(job: Job) -> dict[str, Any]:
    """Return the JSON that jobs and heartbeats share: schedule, destination, next run and last run."""
    run = job.last_run
    return {
        "when": str(job.schedule),
        "answersIn": descriptions.destination(job),
        "nextRunAt": _epoch_ms(job.next_run_at),
        "lastRunAt": run and _epoch_ms(run.started_at),
        "lastStatus": run and run.status,
        "lastError": (run and run.error) or None,
        "lastDurationMs": run and run.milliseconds,
        "lastExitCode": run and run.exit_code,
    }


def _serialize(job: Job, editor: Editor) -> dict[str, Any]:
    """Return the job as JSON. If the editor may not read it, every key outside `_PUBLIC` is null."""
    is_shell = job.kind == Job.Kind.SHELL
    schedule = {"at": _epoch_ms(job.at), "every": job.every and job.every * 1000, "cron": job.cron or None}
    whole = {
        "id": job.pk,
        "name": job.name,
        "description": job.description or None,
        "enabled": job.enabled,
        "deleteAfterRun": job.delete_after,
        "schedule": {
            "type": next(key for key in schedule if schedule[key]),
            **schedule,
            "timezone": job.zone,
        },
        "executionType": job.kind,
        "message": None if is_shell else job.text,
        "shellCommand": job.text if is_shell else None,
        "shellTimeoutMs": job.timeout and job.timeout * 1000,
        "shellEnvFile": job.env_file or None,
        "onError": f"notify-session:{job.error_session}" if job.error_session else None,
        "agentId": job.agent and job.agent.local_id,
        "accountId": job.account or None,
        "sessionTarget": "isolated" if job.isolated or is_shell else "main",
        "replySession": None if job.isolated or is_shell else job.reply_session or None,
        "ownerPrincipal": job.owner,
        "runsAs": job.runs_as,
        "runsAsOperator": job.owner == OPERATOR,
        "createdAt": _epoch_ms(job.created_at),
        "updatedAt": _epoch_ms(job.updated_at),
        **serialize_status(job),
    }
    if editor.may_read(job):
        return whole
    # Hide the owner's id too, unless the owner is the operator or the editor.
    owner = job.owner if job.owner in {OPERATOR, editor.principal} else "other"
    return {key: value if key in _PUBLIC else None for key, value in whole.items()} | {
        "ownerPrincipal": owner
    }


class JobEndpoint(ApprovableEndpoint):
    @cached_property
    def editor(self) -> Editor:
        return Editor.of(self.turn)

    def _note_if_read(self, *shown: Job) -> None:
        """Record a read if the operator's agent is being shown a job that holds someone else's words."""
        by_others = any(job.owner != OPERATOR or job.described_by_other for job in shown)
        if by_others and self.turn.agent and self.editor.is_operator:
            reads.note_read(self.turn, Source.JOB)

    def serialize_jobs(self, *shown: Job) -> list[dict[str, Any]]:
        """Return the jobs as JSON, and record a read if showing them is one."""
        self._note_if_read(*filter(self.editor.may_read, shown))
        return [_serialize(job, self.editor) for job in shown]

    def kept_versions(self) -> QuerySet[KeptVersion]:
        """Return the caller's own kept versions of jobs on this machine."""
        return versions.current().filter(machine=self.machine, keeper=self.editor.principal)

    def kept_version(self, job_id: str) -> KeptVersion:
        """Return the caller's kept version of this job, or raise NothingKept."""
        if kept := self.kept_versions().filter(job_id=job_id.lower()).first():
            return kept
        raise versions.NothingKept

    def serialize_notices(self, *shown: KeptVersion) -> list[dict[str, Any]]:
        """Return the notices of these kept versions as JSON, and record a read if showing them is one."""
        self._note_if_read(*map(versions.as_job, shown))
        return [
            {
                "jobId": kept.job_id,
                "name": kept.fields["name"],
                "changes": sentences,
                "state": state,
                "canRestore": kept.can_be_restored,
                "changedAt": _epoch_ms(kept.changed_at),
                "keptUntil": _epoch_ms(kept.changed_at + versions.KEPT_FOR),
            }
            for kept, sentences, state in notices.describe(shown, with_chat_names=self.turn.is_terminal)
        ]

    @property
    def may_see_notices(self) -> bool:
        """Whether this turn may be shown notices. The operator's are shown only where nobody else sees the answer."""
        return not self.editor.is_operator or self.turn.is_operators_own

    def changed_by_others(self, **filters: str) -> list[dict[str, Any]]:
        """Return as JSON the newest notices of changes that others made to the caller's jobs."""
        rows = (
            self.kept_versions().filter(**filters).reverse()[:_MOST_NOTICES] if self.may_see_notices else ()
        )
        return self.serialize_notices(*rows)

    def changed_response(self, status: str, job: Job, *, changed: bool = True, **more: Any) -> Response:
        """Return the response to a call that changed a job, with the job as it is now."""
        target = {"type": "cron", "id": job.pk}
        [described] = self.serialize_jobs(job)
        return Response(
            {"status": status, "target": target, "changedCount": int(changed), "job": described, **more}
        )


class JobsView(JobEndpoint):
    @extend_schema(
        summary="List cron jobs",
        operation_id="crons_list",
        parameters=[OpenApiParameter(name) for name in Filters.model_fields],
        responses=replies(dict),
    )
    def get(self, request: Request) -> Response:
        wanted, editor = parse(Filters, request.query_params.dict()), self.editor
        rows = jobs.of_machine(self.machine).exclude(kind=Job.Kind.HEARTBEAT)
        if not editor.is_operator:
            rows = rows.filter(owner=editor.principal)
        elif not self.turn.is_operators_own:
            rows = rows.filter(reply_chat=editor.chat, isolated=False).exclude(reply_chat="")
        if wanted.agent:
            rows = rows.filter(agent__local_id=wanted.agent)
        page = self.serialize_jobs(*rows[wanted.offset : wanted.offset + wanted.limit])
        pagination = {
            "total": rows.count(),
            "limit": wanted.limit,
            "offset": wanted.offset,
            "returned": len(page),
        }
        return Response(
            {
                "pagination": pagination,
                "filters": {"agent": wanted.agent},
                "jobs": page,
                "changedByOthers": self.changed_by_others(),
            }
        )

    @extend_schema(summary="Make a cron job", request=NewJob, responses=replies(dict))
    def post(self, request: Request) -> Response:
        body = parse(NewJob, json_body(request))
        job, is_new = jobs.add(self.api_call, self.editor, body, body.idempotency_key)
        return self.changed_response("created" if is_new else "deduplicated", job, changed=is_new)


class JobView(JobEndpoint):
    @extend_schema(summary="Show a cron job", responses=replies(dict))
    def get(self, request: Request, job_id: str) -> Response:
        job = jobs.find(self.machine, job_id)
        return Response(
            {"job": self.serialize_jobs(job)[0], "changedByOthers": self.changed_by_others(job_id=job.pk)}
        )

    @extend_schema(
        summary="Change a cron job", operation_id="crons_change", request=Changes, responses=replies(dict)
    )
    def post(self, request: Request, job_id: str) -> Response:
        changes, job = parse(Changes, json_body(request)), jobs.find(self.machine, job_id)
        if not changes.model_fields_set:
            raise PayloadInvalid("Name something to change.")
        owner, answered_in = job.owner, job.reply_chat
        jobs.edit(self.api_call, self.editor, job, changes)
        warnings = []
        if job.owner != owner:
            warnings = [
                f"It now runs as {job.runs_as}, without the session, destination and env file that it had."
            ]
        elif answered_in and not job.reply_chat:
            warnings = ["It now posts nowhere. Give it a reply session to change that."]
        return self.changed_response("updated", job, warnings=warnings)

    @extend_schema(summary="Remove a cron job", responses=replies(dict))
    def delete(self, request: Request, job_id: str) -> Response:
        jobs.remove(job := jobs.find(self.machine, job_id), self.editor)
        return self.changed_response("deleted", job)


class SwitchView(JobEndpoint):
    @extend_schema(summary="Enable or disable a cron job", request=None, responses=replies(dict))
    def post(self, request: Request, job_id: str, enabled: bool) -> Response:
        job = jobs.find(self.machine, job_id)
        changed = job.enabled != enabled
        jobs.set_enabled(self.api_call, self.editor, job, enabled=enabled)
        return self.changed_response("enabled" if enabled else "disabled", job, changed=changed)


class RunView(JobEndpoint):
    @extend_schema(summary="Run a cron job now", request=None, responses=replies(dict))
    def post(self, request: Request, job_id: str) -> Response:
        jobs.run_now(job := jobs.find(self.machine, job_id), self.editor)
        return self.changed_response("triggered", job)


class KeptVersionView(JobEndpoint):
    def _find(self, job_id: str) -> KeptVersion:
        """Return the caller's kept version of this job, if this turn may be shown it."""
        if not self.may_see_notices:
            raise PermissionDenied("The operator sees or accepts others' changes to a job only in private.")
        return self.kept_version(job_id)

    @extend_schema(
        summary="Show your own version of a job that someone else changed", responses=replies(dict)
    )
    def get(self, request: Request, job_id: str) -> Response:
        kept = self._find(job_id)
        job = _serialize(versions.as_job(kept), self.editor) if kept.can_be_restored else None
        return Response({"job": job, "changedByOthers": self.serialize_notices(kept)})

    @extend_schema(
        summary="Accept others' changes to a job, and forget your version", responses=replies(dict)
    )
    def delete(self, request: Request, job_id: str) -> Response:
        kept = self._find(job_id)
        versions.accept_changes(kept, kept.revision)
        return Response({"status": "accepted", "target": {"type": "cron", "id": kept.job_id}})


class RestoreView(JobEndpoint):
    @extend_schema(summary="Put back your own version of a cron job", request=None, responses=replies(dict))
    def post(self, request: Request, job_id: str) -> Response:
        job = versions.restore(self.api_call, self.editor, self.kept_version(job_id))
        return self.changed_response(
            "restored",
            job,
            warnings=[descriptions.TIME_PASSED] if job.enabled and not job.next_run_at else [],
        )
