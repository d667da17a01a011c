"""The tasks that reach Gmail and Calendar. The executor has decided already; these only do it."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import structlog
from django.apps import apps
from django.db.models import F

from connectors import ledger
from connectors.google.gmail import outbox, parents
from connectors.google.gmail.mailbox import Mailbox
from connectors.google.session import Resource, Session, WriteUnconfirmed
from connectors.layers import Job, job_for
from connectors.ledger import State
from connectors.policy.labels import LabelRule
from connectors.tools import registry
from connectors.tools.base import ReadTool
from ravi_console.core.api import parse
from ravi_console.core.errors import ConsoleError, InternalError
from ravi_console.core.tasks import app, start

log = structlog.get_logger()


def _session(job: Job) -> Session:
    return Session(job["connection"], job["account"], job["deadline"])


def _mailbox(job: Job) -> Mailbox:
    def store(learned: Sequence[LabelRule]) -> None:
        for layer, rule in zip(job["rules"], learned, strict=True):
            if (labels := rule.to_json()) != layer["labels"]:
                rows = apps.get_model("connectors", layer["model"]).objects
                unchanged = rows.filter(pk=layer["pk"], labels_version=layer["version"])
                unchanged.update(labels=labels, labels_version=F("labels_version") + 1)

    return Mailbox(
        _session(job), [LabelRule.from_json(layer["labels"]) for layer in job["rules"]], learned=store
    )


@app.task
def read(job: Job, tool_id: str, parameters: Any) -> dict[str, Any]:
    tool, mailbox = registry.find(tool_id), _mailbox(job)
    assert isinstance(tool, ReadTool)
    result = tool.run(mailbox, parse(tool.parameters, parameters))
    return {"result": result, "refreshed": mailbox.session.refreshed}


@app.task
def all_labels(job: Job) -> dict[str, str]:
    """Hidden ones too: this is for setting rules, and never goes to an agent."""
    return dict(_mailbox(job).fresh_labels())


@app.task
def find_parent(job: Job, message_id: str = "", header: str = "") -> Resource | None:
    if message_id:
        return parents.by_id(_mailbox(job), message_id, job["email"])
    return parents.by_header(_mailbox(job), header, job["email"])


@app.task
def write(job: Job, send_id: str, raw: str, thread_id: str | None, draft: bool) -> dict[str, Any]:
    send, session = ledger.load(send_id), _session(job)
    # The states that this task may end. Until it has claimed the send, a claim is someone else's.
    mine = [State.QUEUED]

    def claim() -> None:
        ledger.claim(send_id)
        mine[:] = [State.CLAIMED, State.UNKNOWN]

    try:
        result = outbox.deliver(session, raw, thread_id=thread_id, draft=draft, claim=claim)
    except Exception as error:
        certain = isinstance(error, ConsoleError)
        if not certain and not isinstance(error, WriteUnconfirmed | ledger.NotClaimed):
            log.exception("write_failed", send=send_id)
        if State.CLAIMED in mine and not certain:
            ledger.end(send, State.UNKNOWN, was=[State.CLAIMED], reason="Google did not confirm it.")
            raise ledger.unknown(send) from None
        cause = error if isinstance(error, ConsoleError) else InternalError()
        if ledger.end(send, State.FAILED, was=mine, reason=cause.message) and certain:
            raise
        result = ledger.outcome(send_id, wait_until=time.time())
    else:
        try:
            ledger.end(send, State.SENT, was=mine, result=result)
        except Exception:
            # It has gone out, and the caller must hear so. The sweep will find it in Sent.
            log.exception("ledger_not_updated", send=send_id)
    return {"result": result, "refreshed": session.refreshed}


@app.task
def look_for(send_id: str) -> None:
    send = ledger.load(send_id)
    session = _session(job_for(send.connection))
    # If Google cannot be asked now, the sweep comes back.
    with suppress(ConsoleError):
        if found := outbox.find(session, send_id, around=send.created_at, draft=not send.mail_hash):
            reason = f"Found in {ledger.folder_of(send)} afterwards"
            ledger.end(send, State.SENT, was=[State.UNKNOWN], result=found, reason=reason)


def settle_sends() -> None:
    for send_id in ledger.settle_overdue():
        start(look_for, send_id=send_id)
