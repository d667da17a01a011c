"""The tasks that reach Gmail and Calendar. The executor has decided already; these only do it."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import structlog
from django.apps import apps
from django.db.models import F

from connectors.access import pausing
from connectors.access.layers import Job, job_for
from connectors.execution import ledger
from connectors.execution.ledger import State
from connectors.google.calendar import VisibleCalendar
from connectors.google.gmail import outbox, sign_in_preview
from connectors.google.gmail.label_filter import LabelFilter
from connectors.google.gmail.store import GmailStore
from connectors.google.gmail.visible import VisibleMailbox
from connectors.google.session import Resource, Session, WriteUnconfirmed
from connectors.models import Send
from connectors.policy.labels import LabelRule
from connectors.policy.secrets import SecretFilter
from connectors.tools import registry
from connectors.tools.base import ReadTool
from ravi_console.core import db
from ravi_console.core.api import parse
from ravi_console.core.errors import ConsoleError
from ravi_console.core.tasks import Answering, call, task
from ravi_console.core.threads import side_by_side

log = structlog.get_logger()


def run(wanted: Answering, job: Job, **arguments: Any) -> Any:
    """Call one of these tasks, within the mailbox's share of the threads."""
    return call(wanted, share=job["account"], job=job, **arguments)


def _session(job: Job) -> Session:
    return Session(job["connection"], job["account"], job["deadline"])


def _label_filter(job: Job, store: GmailStore) -> LabelFilter:
    def save(learned: Sequence[LabelRule]) -> None:
        for layer, rule in zip(job["rules"], learned, strict=True):
            if (labels := rule.to_json()) != layer["labels"]:
                rows = apps.get_model("connectors", layer["model"]).objects
                unchanged = rows.filter(pk=layer["pk"], labels_version=layer["version"])
                unchanged.update(labels=labels, labels_version=F("labels_version") + 1)

    return LabelFilter(
        store, [LabelRule.from_json(layer["labels"]) for layer in job["rules"]], save_rules=save
    )


def _mailbox(job: Job, session: Session) -> VisibleMailbox:
    store = GmailStore(session)
    labels = _label_filter(job, store)
    secrets = SecretFilter(allowed=job["allows_sign_in_mail"])
    calendar = VisibleCalendar(session, secrets, hide_mail_events=labels.has_rules)
    return VisibleMailbox(store, labels, secrets, calendar)


@task
def read(job: Job, tool_id: str, parameters: Any) -> dict[str, Any]:
    tool, session = registry.find(tool_id), _session(job)
    assert isinstance(tool, ReadTool)
    result = tool.run(_mailbox(job, session), parse(tool.parameters, parameters))
    return {"result": result, "refreshed": session.refreshed}


@task
def all_labels(job: Job) -> dict[str, str]:
    """Hidden ones too: this is for setting rules, and never goes to an agent."""
    return dict(_label_filter(job, GmailStore(_session(job))).sight.labels)


@task
def glance(job: Job, ids: list[str]) -> list[Resource]:
    """Senders and subjects, for the holder's own eyes."""
    return _mailbox(job, _session(job)).rows(ids)


@task
def recent_sign_in_mail(job: Job) -> list[Resource]:
    """For the holder's own eyes."""
    return sign_in_preview.recent(_mailbox(job, _session(job)))


@task
def find_parent(job: Job, message_id: str = "", header: str = "") -> Resource | None:
    mailbox = _mailbox(job, _session(job))
    if message_id:
        return mailbox.parent_by_id(message_id, job["email"])
    return mailbox.parent_by_header(header, job["email"])


@task
def write(job: Job, send_id: str, raw: str, thread_id: str | None, draft: bool) -> dict[str, Any]:
    """Ends the send only if it has claimed it. A send that it never claimed is its caller's to end."""
    send, session, claimed = ledger.load(send_id), _session(job), False
    # The sweep may have given up on a slow claim in the meantime.
    mine = [State.CLAIMED, State.UNKNOWN]

    def claim() -> None:
        nonlocal claimed
        pausing.require_still_running(send.connection_id)
        ledger.claim(send_id)
        claimed = True

    try:
        result = outbox.deliver(session, raw, thread_id=thread_id, draft=draft, claim=claim)
    except ConsoleError as error:
        if claimed:
            ledger.end(send, State.FAILED, was=mine, reason=error.message)
        raise
    except Exception as error:
        if not claimed:
            raise
        if not isinstance(error, WriteUnconfirmed):
            log.exception("write_failed", send=send_id)
        ledger.end(send, State.UNKNOWN, was=[State.CLAIMED], reason="Google did not confirm it.")
        raise ledger.unknown(send) from None
    try:
        # If this fails or a power cut loses it, the sweep will find the mail in Sent.
        with db.without_waiting_for_disk():
            ledger.end(send, State.SENT, was=mine, result=result)
    except Exception:
        # It has gone out, and the caller must hear so.
        log.exception("ledger_not_updated", send=send_id)
    return {"result": result, "refreshed": session.refreshed}


def _look_for(sends: Sequence[Send]) -> None:
    """Sends of one mailbox. If Google cannot be asked now, the sweep comes back."""
    with suppress(ConsoleError):
        for send in filter(ledger.take_look, sends):
            session = _session(job_for(send.connection))
            if found := outbox.find(session, send.pk, around=send.created_at, draft=not send.mail_hash):
                reason = f"Found in {ledger.folder_of(send)} afterwards"
                ledger.end(send, State.SENT, was=[State.UNKNOWN], result=found, reason=reason)


@task
def look_for_unknown_sends() -> None:
    by_mailbox = defaultdict(list)
    for send in ledger.due(State.UNKNOWN):
        by_mailbox[send.connection.account_id].append(send)
    side_by_side(_look_for, by_mailbox.values())
