"""Choosing the default connection, and disconnecting one."""

from contextlib import suppress
from datetime import datetime, timedelta

from django.db.models import F, Q
from django.utils import timezone

from approvals import console_changes, lifecycle
from connectors.accounts import defaults
from connectors.google import oauth, tokens
from connectors.models import LIVE, Connection, Credential, Status, still_connected
from organizations import audit
from organizations.models import Event
from ravi_console.core.db import hold, one_at_a_time
from ravi_console.core.errors import ConsoleError
from ravi_console.core.tasks import call, task

# After this long without reaching Google, the tokens are erased unrevoked.
_KEEP_TRYING = timedelta(days=1)


def default_lock(member_id: str) -> str:
    """The name of the lock on a person's order of choice. Take it after an account's lock, and before any row's."""
    return f"default:{member_id}"


def _release_places(member_id: str) -> None:
    """Drop the member's disconnected accounts from the order of choice."""
    Connection.objects.filter(membership=member_id, keeps_place=True).update(
        keeps_place=False, is_default=False
    )


def _mark_default(connection: Connection, *, actor: str = "", reason: str = "") -> None:
    siblings = Connection.objects.filter(membership=connection.membership_id)
    siblings.filter(is_default=True).update(is_default=False)
    siblings.filter(pk=connection.pk).update(is_default=True)
    audit.record(
        Event.DEFAULT_CHANGED,
        connection.membership,
        actor=actor,
        subject=connection.email,
        target_id=connection.pk,
        reason=reason,
    )


def make_default(connection: Connection) -> None:
    """Make this the default account. Only its holder may, in a browser, because it can widen what agents do."""
    with one_at_a_time(default_lock(connection.membership_id)):
        _release_places(connection.membership_id)
        _mark_default(connection)


def keep_agents_in_place(added: Connection, before: list[Connection], *, earlier_date: datetime) -> None:
    """Keep an account that was just connected from taking over as the newest, if its rules are wider.

    An account that was connected once before goes back to its `earlier_date`, and so to its old place. If
    that is not enough, the account that was first until now becomes the default.
    Call it under `default_lock`, with the order of choice as it was before.
    """
    member = added.membership

    def widens() -> bool:
        return defaults.would_widen(member, before, Connection.objects.in_order_of_choice(member))

    if not (before and widens()):
        return
    Connection.objects.filter(pk=added.pk).update(created_at=earlier_date)
    if not before[0].is_default and widens():
        reason = f"Agents stay on it, because {added.email} was connected and has wider rules"
        _mark_default(before[0], actor="The Console", reason=reason)


def leaving_would_widen(connection: Connection) -> bool:
    """Whether disconnecting this account would move some agent to one with wider rules."""
    before = [] if connection.is_shared else Connection.objects.in_order_of_choice(connection.membership)
    after = [other for other in before if other != connection]
    return bool(still_connected(after)) and defaults.would_widen(connection.membership, before, after)


def stop(connection: Connection, *, actor: str = "", forget_rules: bool = False) -> None:
    """Mark a connection as disconnected, and end its consents and approvals. Its tokens are erased afterwards.

    Only its holder, in a browser, may have its rules forgotten too.
    """
    with one_at_a_time(connection.lock_name):
        hold(default_lock(connection.membership_id))
        keeps_place = not forget_rules and leaving_would_widen(connection)
        rows = Connection.objects.filter(pk=connection.pk)
        if not rows.filter(status__in=LIVE).update(
            status=Status.REVOKE_PENDING,
            keeps_place=keeps_place,
            is_default=F("is_default") if keeps_place else False,
            revoked_at=timezone.now(),
        ):
            return
        if not Connection.objects.live(connection.membership):
            # There is nothing left to move to, and the next account will be one that the person chose.
            _release_places(connection.membership_id)
        if forget_rules:
            rows.update(
                tools={},
                labels={},
                recipients=None,
                allows_sign_in_mail=None,
                labels_version=F("labels_version") + 1,
            )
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


def require_approval_to_disconnect(asked: console_changes.ApiCall, connection: Connection) -> None:
    """Raise unless this turn may disconnect the account. That cannot be undone, so after a read it needs approval."""
    facts = {"Account": connection.email, "Effect": "Agents lose this account until you connect it again."}
    change = console_changes.Change(
        "connection.revoke", "Disconnect an account", connection.pk, connection.email, facts
    )
    with one_at_a_time(connection.lock_name):
        refusal = console_changes.check_approval(asked, change)
    if refusal:
        raise refusal


def revoke(connection: Connection, *, actor: str = "", forget_rules: bool = False) -> None:
    """Disconnect an account, then revoke and erase its tokens."""
    stop(connection, actor=actor, forget_rules=forget_rules)
    # If Google or the workers cannot be reached now, the sweep finishes it.
    with suppress(ConsoleError):
        call(erase_tokens, connection_id=connection.pk)


@task
def erase_tokens(connection_id: str) -> None:
    """Revoke a disconnected account's tokens at Google, unless another connection uses the account, and erase them."""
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
    """A sweep that retries `erase_tokens` for the connections on which it has not succeeded yet."""
    for connection_id in Connection.objects.filter(status=Status.REVOKE_PENDING).values_list("pk", flat=True):
        erase_tokens(connection_id=connection_id)
