"""The page of the mail behind an approval: what it answers, and what was read first. It is fetched live, never kept."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from approvals.models import Approval
from connectors.access import gates
from connectors.access.layers import Layers
from connectors.errors import MailNotFound, Refusal
from connectors.execution import tasks
from connectors.execution.tasks import MailboxContext
from connectors.models import Status
from connectors.tools import gmail_reads
from organizations.access import held_by
from ravi_console.core.errors import ConsoleError, NotFound

_MESSAGES_SHOWN = 12
_ANSWERED_CHARS = 4000


def _open_for_holder(approval: Approval, connection_id: str) -> MailboxContext | None:
    """The context in which the approval's holder reads this account, or None if it is paused or unusable."""
    connection = approval.holder.connections.filter(pk=connection_id, status=Status.ACTIVE).first()
    if not connection or connection.is_paused:
        return None
    try:
        gates.admit(Layers.of(connection))
    except Refusal:
        return None
    return MailboxContext.for_holder(connection)


def _answered(approval: Approval, message_id: str) -> dict[str, Any]:
    """The start of the message that the request answers, or the `problem` that keeps it from being shown."""
    if not (context := _open_for_holder(approval, approval.target_id)):
        return {"problem": "The account is paused or not connected."}
    wanted = {"id": message_id, "maxChars": _ANSWERED_CHARS}
    try:
        return dict(tasks.run(tasks.read, context, tool_id=gmail_reads.READ.id, parameters=wanted)["result"])
    except MailNotFound:
        return {"problem": "It is no longer in the mailbox."}
    except ConsoleError as error:
        return {"problem": error.message}


def _read_first(approval: Approval, reads: list[Any]) -> dict[str, Any]:
    """Senders and subjects of the first few messages that the turn read before it asked."""
    opened: dict[tuple[str, str], bool] = {}
    # What was opened comes before what a search only listed.
    for tool, connection_id, ids in sorted(reads, key=lambda read: read[0] == gmail_reads.SEARCH.id):
        for message_id in ids:
            opened.setdefault((connection_id, message_id), tool != gmail_reads.SEARCH.id)
    wanted, problem = list(opened)[:_MESSAGES_SHOWN], ""
    found: dict[tuple[str, str], dict[str, Any]] = {}
    for connection_id in {connection_id for connection_id, _ in wanted}:
        if not (context := _open_for_holder(approval, connection_id)):
            problem = "An account is paused or not connected."
            continue
        ids = [message_id for of, message_id in wanted if of == connection_id]
        try:
            found |= {
                (connection_id, row["id"]): row for row in tasks.run(tasks.message_rows, context, ids=ids)
            }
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
