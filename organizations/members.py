"""Creates users, adds them to organizations, and records changes to how they sign in."""

from allauth.account.models import EmailAddress
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from organizations import audit
from organizations.models import Event, Membership, Organization, Role, User
from organizations.slugs import clean_slug
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import Conflict, PayloadInvalid
from ravi_console.core.text import label


def clean_email(text: str) -> str:
    """Return the address trimmed and in lower case, or raise `PayloadInvalid`."""
    email = text.strip().lower()
    try:
        validate_email(email)
    except ValidationError:
        raise PayloadInvalid(f"{text!r} is not an email address.") from None
    if len(email) > 254:
        raise PayloadInvalid("An email address has at most 254 characters.")
    return email


def set_password(user: User, password: str) -> None:
    """Validate the password and set it on the user, without saving."""
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise PayloadInvalid(" ".join(error.messages)) from None
    user.set_password(password)


def new_user(*, email: str, name: str, password: str, verified: bool) -> User:
    user = User(email=email, name=label(name))
    set_password(user, password)
    user.save(force_insert=True)
    EmailAddress.objects.create(user=user, email=email, verified=verified, primary=True)
    return user


def has_verified_address(user: User) -> bool:
    return bool(EmailAddress.objects.filter(user=user, email=user.email, verified=True).exists())


def admit(user: User, organization: Organization, role: str, *, actor: str) -> Membership:
    """Make the user a member, and delete any invitation to them.

    Call it inside `one_at_a_time("members")`.
    """
    membership, created = Membership.objects.get_or_create(
        user=user, organization=organization, ended_at=None, defaults={"role": role}
    )
    if not created:
        raise Conflict(f"{user.email} is already in {organization.slug}, as {membership.role}.")
    organization.invitations.filter(email=user.email).delete()
    audit.record(Event.MEMBER_ADDED, membership, actor=actor, subject=user.email, reason=f"As {role}")
    return membership


def add_member(
    *,
    email: str,
    password: str,
    slug: str,
    role: Role,
    actor: str,
    name: str = "",
    organization_name: str = "",
) -> Membership:
    """Add a person to the organization `slug`, creating either if it is new.

    An existing user keeps their password.
    """
    email, slug = clean_email(email), clean_slug(slug)
    with one_at_a_time("members"):
        user = User.objects.filter(email=email).first()
        if user and not has_verified_address(user):
            raise Conflict(
                f"The account for {email} was made with a copied invitation link, so it may not be theirs. "
                "Invite them instead, or first run: ravi-console reset-password --clear-second-factor"
            )
        user = user or new_user(email=email, name=name, password=password, verified=True)
        organization, _ = Organization.objects.get_or_create(
            slug=slug, defaults={"name": label(organization_name) or slug}
        )
        if role == Role.OWNER and not Organization.objects.filter(runs_console=True).exists():
            organization.runs_console = True
            organization.save(update_fields=["runs_console"])
        return admit(user, organization, role, actor=actor)


def record_sign_in_change(user: User, what: str, *, actor: str = "") -> None:
    """Record a change to how the user signs in, in the audit log of each of their organizations."""
    for membership in user.memberships.filter(ended_at=None):
        audit.record(Event.SIGN_IN_CHANGED, membership, actor=actor, subject=user.email, reason=what)
