"""Join rules, which admit people without an invitation when a sign-in provider verifies their email domain."""

from django.db import transaction
from django.db.models import Q

from organizations import audit, invitations, members
from organizations.access import require_admin
from organizations.models import Event, JoinRule, Membership, Role, User
from organizations.sign_in import providers
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import AccessDenied, PayloadInvalid
from ravi_console.core.public_domains import is_public_domain

# The roles that a join rule may give.
ROLES = (Role.DEVELOPER, Role.VIEWER, Role.BILLING)


def domain_of(email: str) -> str:
    return email.rpartition("@")[2].lower()


def domain_rules_for(provider_id: str, email: str) -> list[JoinRule]:
    """Return the join rules that admit this address through this provider.

    An organization is left out if it has invited the address, because the invitation decides the role. It is
    also left out if the person is or was a member, under any account: whoever left or was removed needs an
    invitation.
    """
    known = Membership.objects.filter(Q(user__email=email) | Q(user__vouched_addresses__email=email))
    return list(
        JoinRule.objects.filter(provider=provider_id, domain=domain_of(email))
        .exclude(organization__in=known.values("organization"))
        .exclude(organization__in=invitations.live().filter(email=email).values("organization"))
        .select_related("organization")
    )


def join_by_domain(user: User, provider_id: str, email: str) -> None:
    """Add the user to each organization whose join rule admits `email`, a provider-verified address."""
    with one_at_a_time("members"):
        user.vouched_addresses.get_or_create(email=email)
        for rule in domain_rules_for(provider_id, email):
            members.admit(user, rule.organization, rule.role, actor=f"Joined by the domain {rule.domain}")


def require_own_domain(admin: Membership) -> str:
    """Return the domain that this admin may open with a join rule, or raise the reason why there is none.

    Only the domain of their own verified address qualifies, or an admin could collect strangers as members.
    """
    domain = domain_of(require_admin(admin).user.email)
    if not members.has_verified_address(admin.user):
        raise AccessDenied("Your own address is not verified, so you cannot open its domain.")
    if is_public_domain(domain):
        raise PayloadInvalid(f"Anyone can get an address at {domain}, so it cannot join by itself.")
    return domain


@transaction.atomic
def open_domain(admin: Membership, *, provider_id: str, role: str) -> None:
    """Create or change the join rule for the admin's own domain and this provider."""
    domain = require_own_domain(admin)
    JoinRule.objects.update_or_create(
        organization=admin.organization, domain=domain, provider=provider_id, defaults={"role": role}
    )
    audit.record(
        Event.JOIN_RULE_CHANGED,
        admin,
        subject=domain,
        reason=f"May join through {providers.name_of(provider_id)}, as {role}",
    )


@transaction.atomic
def close_domain(admin: Membership, rule_id: str) -> None:
    """Delete one of the organization's join rules."""
    for rule in require_admin(admin).organization.join_rules.filter(pk=rule_id):
        audit.record(
            Event.JOIN_RULE_CHANGED,
            admin,
            subject=rule.domain,
            reason=f"May no longer join through {providers.name_of(rule.provider)}",
        )
        rule.delete()
