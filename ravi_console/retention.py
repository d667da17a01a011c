"""Erases the other records of activity that an organization's retention period covers, besides its audit log.

Each eraser handles one batch, and returns whether more may be due. Tables that are not here either hold
settings or safeguards, such as a session's read marks, or have a fixed life of at most the shortest period.
"""

from datetime import datetime
from typing import Any

from allauth.usersessions.models import UserSession
from django.contrib.sessions.models import Session
from django.db.models import Exists, OuterRef, QuerySet

from agents_directory.machines.models import InstallCode
from approvals.models import Approval
from connectors.models import Write
from crons.models import Run
from organizations.logs import retention


def _batch_of(rows: QuerySet[Any]) -> tuple[QuerySet[Any], bool]:
    """Return the first batch of these rows, and whether it is full."""
    ids = list(rows.values_list("pk", flat=True)[: retention.BATCH])
    return rows.model.objects.filter(pk__in=ids), len(ids) == retention.BATCH


def _erase_batch(rows: QuerySet[Any]) -> bool:
    batch, is_full = _batch_of(rows)
    batch.delete()
    return is_full


def _old_sends(organization_id: str, cutoff: datetime) -> QuerySet[Write]:
    """Return the ledger rows that ended before the cutoff.

    One that is unfinished or still looked for has a `due_at`.
    """
    return Write.objects.filter(
        connection__membership__organization=organization_id,
        created_at__lt=cutoff,
        ended_at__lt=cutoff,
        due_at=None,
    )


def _erase_settled_sends(organization_id: str, cutoff: datetime) -> bool:
    settled = [Write.State.DONE, Write.State.FAILED]
    return _erase_batch(_old_sends(organization_id, cutoff).filter(state__in=settled))


def _anonymize_unknown_sends(organization_id: str, cutoff: datetime) -> bool:
    """Erase who asked for old sends whose outcome is unknown, but keep the rows.

    The mail may have left, so a row's hashes must go on stopping a repeat.
    """
    unknown = _old_sends(organization_id, cutoff).filter(state=Write.State.UNKNOWN)
    batch, is_full = _batch_of(unknown.exclude(asker=""))
    batch.update(asker="", subject="", approval=None)
    return is_full


def _erase_approvals(organization_id: str, cutoff: datetime) -> bool:
    old = Approval.objects.filter(holder__organization=organization_id, expires_at__lt=cutoff)
    return _erase_batch(old.filter(~Exists(Write.objects.filter(approval=OuterRef("pk")))))


def _erase_cron_runs(organization_id: str, cutoff: datetime) -> bool:
    return _erase_batch(
        Run.objects.filter(job__machine__membership__organization=organization_id, finished_at__lt=cutoff)
    )


def _erase_install_codes(organization_id: str, cutoff: datetime) -> bool:
    return _erase_batch(
        InstallCode.objects.filter(made_by__organization=organization_id, expires_at__lt=cutoff)
    )


def erase_old() -> None:
    """Erase audit rows and other records that are past their organization's retention period."""
    # Sends come before approvals, because an approval stays while a send refers to it.
    retention.erase_old(
        _erase_settled_sends,
        _anonymize_unknown_sends,
        _erase_approvals,
        _erase_cron_runs,
        _erase_install_codes,
    )


def erase_ended_browser_sessions() -> None:
    """Erase allauth's record (IP address and browser) of old browser sessions that have ended.

    allauth itself keeps it until the user opens the Security page. A browser session belongs to no one
    organization, so the shortest retention period applies.
    """
    old = UserSession.objects.filter(created_at__lt=retention.cutoff(retention.SHORTEST))
    _erase_batch(old.filter(~Exists(Session.objects.filter(pk=OuterRef("session_key")))))
