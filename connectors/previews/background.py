"""The mail behind a request: what it answers, and what was read first. Fetched live, and kept nowhere."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from approvals.models import Approval
from connectors.access import gates, pausing
from connectors.access.layers import Job, job_for
from connectors.errors import MailNotFound, Refusal
from connectors.execution import tasks
from connectors.models import Connection, Status
from connectors.tools import gmail_reads
from organizations.access import held_by
from ravi_console.core.errors import ConsoleError, NotFound

_MESSAGES_SHOWN = 12
_ANSWERED_CHARS = 4000


def _job(approval: Approval, connection_id: str) -> Job | None:
    rows = approval.holder.connections.filter(pk=connection_id, status=Status.ACTIVE)
    connection: Connection | None = rows.first()
    if not connection or connection.is_paused:
        return None
    try:
        pausing.require_running(gates.limits_with_google_on(approval.holder), connection)
    except Refusal:
        return None
    # A manager sees no more of a shared mailbox than its rules show.
    if connection.is_shared:
        return job_for(connection, connection, allows_sign_in_mail=bool(connection.allows_sign_in_mail))
    return job_for(connection, allows_sign_in_mail=True)


def _answered(approval: Approval, message_id: str) -> dict[str, Any]:
    if not (job := _job(approval, approval.target_id)):
        return {"problem": "The account is paused or not connected."}
    wanted = {"id": message_id, "maxChars": _ANSWERED_CHARS}
    try:
        return dict(tasks.run(tasks.read, job, tool_id=gmail_reads.READ.id, parameters=wanted)["result"])
    except MailNotFound:
        return {"problem": "It is no longer in the mailbox."}
    except ConsoleError as error:
        return {"problem": error.message}


def _read_first(approval: Approval, reads: list[Any]) -> dict[str, Any]:
    opened: dict[tuple[str, str], bool] = {}
    # What was opened comes before what a search only listed.
    for tool, connection_id, ids in sorted(reads, key=lambda read: read[0] == gmail_reads.SEARCH.id):
        for message_id in ids:
            opened.setdefault((connection_id, message_id), tool != gmail_reads.SEARCH.id)
    wanted, problem = list(opened)[:_MESSAGES_SHOWN], ""
    found: dict[tuple[str, str], dict[str, Any]] = {}
    for connection_id in {connection_id for connection_id, _ in wanted}:
        if not (job := _job(approval, connection_id)):
            problem = "An account is paused or not connected."
            continue
        ids = [message_id for of, message_id in wanted if of == connection_id]
        try:
            found |= {(connection_id, row["id"]): row for row in tasks.run(tasks.glance, job, ids=ids)}
        except ConsoleError as error:
            problem = error.message
    rows = [found[key] | {"opened": opened[key]} for key in wanted if key in found]
    return {"rows": rows, "left_out": len(opened) - len(rows), "problem": problem}


@require_GET
def page(request: HttpRequest, approval_id: str) -> HttpResponse:
    if not (approval := Approval.objects.filter(held_by(request, "holder"), pk=approval_id).first()):
        raise NotFound
    hints = (approval.content() or {}).get("hints", {})
    context = {
        "approval": approval,
        "answered": _answered(approval, hints["answers"]) if hints.get("answers") else None,
        "read": _read_first(approval, hints["reads"]) if hints.get("read_messages") else None,
    }
    name = "background" if "HX-Request" in request.headers else "background_page"
    return render(request, f"connectors/previews/{name}.html", context)
