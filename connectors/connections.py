"""Choosing the default connection, and disconnecting one."""

from contextlib import suppress
from datetime import timedelta

from django.db.models import F, Q
from django.utils import timezone

from approvals import lasting, lifecycle
from connectors.google import oauth, tokens
from connectors.models import LIVE, Connection, Credential, Status
from organizations import audit
from organizations.models import Event
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import ConsoleError
from ravi_console.core.tasks import call, task

# After this long without reaching Google, the tokens are erased unrevoked.
_KEEP_TRYING = timedelta(days=1)


def make_default(connection: Connection) -> None:
    with one_at_a_time(f"default:{connection.membership_id}"):
        siblings = Connection.objects.filter(membership=connection.membership_id)
        siblings.filter(is_default=True).update(is_default=False)
        siblings.filter(pk=connection.pk).update(is_default=True)
        audit.record(
            Event.DEFAULT_CHANGED, connection.membership, subject=connection.email, target_id=connection.pk
        )


def stop(connection: Connection, *, actor: str = "", forget_rules: bool = False) -> None:
    """The connection stops at once. Only its holder, in a browser, may have its rules forgotten too."""
    with one_at_a_time(connection.lock_name):
        rows = Connection.objects.filter(pk=connection.pk)
        if not rows.filter(status__in=LIVE).update(
            status=Status.REVOKE_PENDING, is_default=False, revoked_at=timezone.now()
        ):
            return
        if forget_rules:
            rows.update(tools={}, labels={}, recipients=None, labels_version=F("labels_version") + 1)
            connection.agent_rules.all().delete()
        connection.consents.all().delete()
        lifecycle.withdraw(Q(target_id=connection.pk))
        audit.record(
            Event.CONNECTION_REVOKED,
            connection.membership,
            actor=actor,
            subject=connection.email,
            target_id=connection.pk,
        )


def require_unsteered(asked: lasting.Asked, connection: Connection) -> None:
    """Disconnecting cannot be taken back, so after a read it needs approval."""
    facts = {"Account": connection.email, "Effect": "Agents lose this account until you connect it again."}
    change = lasting.Change(
        "connection.revoke", "Disconnect an account", connection.pk, connection.email, facts
    )
    with one_at_a_time(connection.lock_name):
        refusal = lasting.refusal(asked, change)
    if refusal:
        raise refusal


def revoke(connection: Connection, *, actor: str = "", forget_rules: bool = False) -> None:
    stop(connection, actor=actor, forget_rules=forget_rules)
    # If Google or the workers cannot be reached now, the sweep finishes it.
    with suppress(ConsoleError):
        call(erase_tokens, connection_id=connection.pk)


@task
def erase_tokens(connection_id: str) -> None:
    pending = Connection.objects.filter(pk=connection_id, status=Status.REVOKE_PENDING)
    if not (connection := pending.first()):
        return
    # Revoking at Google ends every connection to the account, other members' too.
    held = Q(membership__ended_at=None) | Q(is_shared=True)
    others = Connection.objects.filter(held, account_id=connection.account_id, status=Status.ACTIVE)
    if not others.exists():
        try:
            if stored := tokens.load(connection_id):
                oauth.revoke(stored[0].refresh_token)
        except ConsoleError:
            if connection.revoked_at and timezone.now() < connection.revoked_at + _KEEP_TRYING:
                return
    with one_at_a_time(connection.lock_name):
        if pending.update(status=Status.REVOKED):
            Credential.objects.filter(pk=connection_id).delete()


def finish_revoking() -> None:
    for connection_id in Connection.objects.filter(status=Status.REVOKE_PENDING).values_list("pk", flat=True):
        erase_tokens(connection_id=connection_id)
