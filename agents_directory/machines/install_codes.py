"""Install codes, with which an admin logs in machines that have no browser."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from agents_directory.machines import enrollment, logins
from agents_directory.machines.errors import InstallCodeInvalid
from agents_directory.machines.models import InstallCode
from organizations import audit
from organizations.access import require_admin
from organizations.models import Event, Membership, Role, User
from organizations.roles import grantable_by
from ravi_console.core import rates
from ravi_console.core.crypto import new_secret, secret_hash
from ravi_console.core.errors import AccessDenied

PREFIX = "ravi_ic_"
MOST_USES = 1000


def possible_operators(admin: Membership) -> QuerySet[Membership]:
    """Return the members whom this admin may make a machine's operator.

    People trust a machine by its operator's name, so only an owner can choose an owner.
    """
    members = Membership.objects.filter(organization=admin.organization_id, ended_at=None)
    return members.filter(role__in=grantable_by(admin)).select_related("user").order_by("user__email")


def require_can_assign(admin: Membership, operator: Membership) -> None:
    """Raise AccessDenied unless `admin` is an admin who may make this member a machine's operator."""
    if not possible_operators(require_admin(admin)).filter(pk=operator.pk).exists():
        raise AccessDenied("The operator must be a member, and only an owner can name an owner.")


def usable() -> QuerySet[InstallCode]:
    """Return the codes that are not revoked, used up or expired, and whose maker could still make them."""
    return InstallCode.objects.filter(
        Q(made_by__role=Role.OWNER) | (Q(made_by__role=Role.ADMIN) & ~Q(operator__role=Role.OWNER)),
        made_by__ended_at=None,
        operator__ended_at=None,
        revoked=False,
        uses__lt=F("most_uses"),
        expires_at__gt=timezone.now(),
    )


def _audit(admin: Membership, code: InstallCode, what: str, *, actor: str = "") -> None:
    audit.record(
        Event.INSTALL_CODE_CHANGED, admin, actor=actor, subject=code.name, target_id=code.pk, reason=what
    )


@transaction.atomic
def make(admin: Membership, operator: Membership, *, name: str, uses: int, lifetime: timedelta) -> str:
    """Create and audit an install code, and return its secret. Only the hash is stored, so it is shown once."""
    require_can_assign(admin, operator)
    rates.limit(f"install-codes:{admin.pk}", 20, what="install codes made")
    secret = new_secret(PREFIX)
    code = InstallCode.objects.create(
        code_hash=secret_hash(secret),
        name=name,
        operator=operator,
        made_by=admin,
        most_uses=uses,
        expires_at=timezone.now() + lifetime,
    )
    terms = f"Uses: {uses}. Expires {code.expires_at:%Y-%m-%d %H:%M} UTC"
    _audit(admin, code, f"Made, with {operator.user.email} as operator. {terms}")
    return secret


@transaction.atomic
def revoke(admin: Membership, code: InstallCode) -> None:
    """Stop a code from working. Machines that have used it stay logged in."""
    require_admin(admin)
    if InstallCode.objects.filter(pk=code.pk, revoked=False).update(revoked=True):
        _audit(admin, code, "Revoked")


def revoke_all(user: User, *, reason: str) -> None:
    """Revoke the user's codes after a password reset, since whoever had the old password may have made them."""
    for code in usable().filter(made_by__user=user).select_related("made_by"):
        InstallCode.objects.filter(pk=code.pk).update(revoked=True)
        _audit(code.made_by, code, f"Revoked. {reason}", actor="The Console")


def redeem(secret: str, details: logins.MachineDetails) -> dict[str, Any]:
    """Spend one use of a code to log a machine in, and return its tokens."""
    if not (code := usable().filter(code_hash=secret_hash(secret)).select_related("operator").first()):
        raise InstallCodeInvalid
    with enrollment.lock_machines(code.operator.organization_id):
        # No join here: PostgreSQL rechecks only the updated row's own conditions after a wait.
        unspent = InstallCode.objects.filter(pk=code.pk, revoked=False, uses__lt=F("most_uses"))
        if not unspent.update(uses=F("uses") + 1):
            raise InstallCodeInvalid
        return logins.log_in(code.operator, details, code)
