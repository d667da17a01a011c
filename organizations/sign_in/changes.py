"""Changes to how someone signs in go into the audit log of each of their organizations."""

from organizations import audit
from organizations.models import Event, User


def record(user: User, what: str, *, actor: str = "") -> None:
    for membership in user.memberships.filter(ended_at=None):
        audit.record(Event.SIGN_IN_CHANGED, membership, actor=actor, subject=user.email, reason=what)
