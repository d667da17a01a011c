"""Which forms need a passkey when an organization requires one, and the middleware that enforces it.

Every route that takes a form is listed in `ASKS` or in `NEVER_ASKS`, and a test fails for one that is in
neither. Until a new route is listed, it asks.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from csp.decorators import csp_replace
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from organizations.access import memberships, signed_in_user
from organizations.models import Membership, Organization, Role
from organizations.sign_in import passkeys
from organizations.sign_in.pages import passkey_check
from ravi_console.core.settings_forms import was_left_alone

Condition = Callable[[HttpRequest], bool]


@dataclass(frozen=True)
class Rule:
    """When and how one route asks for a passkey."""

    # Completes the sentence "Use your passkey to …".
    purpose: str
    # Whether this particular request needs the passkey.
    when: Condition = lambda request: True
    # Ask on GET too, before the form is filled in. This is for a form that the passkey page cannot carry
    # along, as it holds a secret or a file, and for one that needs a recent sign-in anyway.
    before_showing: bool = False
    # The view redirects to another site, which the passkey page's CSP `form-action` would otherwise block.
    redirects_off_site: bool = False


def _unless(field: str, *harmless: str) -> Condition:
    """Return a condition that holds unless the posted `field` has one of the `harmless` values."""
    return lambda request: request.POST.get(field) not in harmless


def _has_passkey(request: HttpRequest) -> bool:
    return bool(passkeys.for_user(signed_in_user(request)).exists())


def _target_organizations(request: HttpRequest) -> list[Organization]:
    """Return the organization that the form names, or all of the user's if it names none."""
    named = request.POST.get("organization")
    return [m.organization for m in memberships(request) if not named or m.organization_id == named]


def _drops_a_requirement(request: HttpRequest) -> bool:
    """Return whether the settings form turns off "Require a passkey" or "Require a second factor"."""
    return any(
        getattr(organization, switch)
        and switch not in request.POST
        and not was_left_alone(request, switch, False)
        for organization in _target_organizations(request)
        for switch in ("require_passkey", "require_second_factor")
    )


def _may_raise_role(request: HttpRequest) -> bool:
    """Return whether the member form could give someone more power. Keeping or lowering a role does not."""
    if "hand_over" in request.POST or not request.resolver_match:
        return True
    target = Membership.objects.filter(
        pk=request.resolver_match.kwargs["membership_id"], organization__in=_target_organizations(request)
    ).first()
    highest_first = Role.values
    return not target or request.POST.get("role") not in highest_first[highest_first.index(target.role) :]


_NOT_DENYING = _unless("decision", "deny")
_DEFAULT_RULE = Rule("continue")

# The routes that ask, keyed by URL name, or by the view's dotted path where a route has no name.
ASKS = {
    "approval": Rule("approve", _NOT_DENYING),
    "approve_together": Rule("approve", _NOT_DENYING),
    "authorize_machine": Rule("sign a machine in", _NOT_DENYING),
    "oauth_authorization": Rule("allow an assistant", _unless("action", "deny"), redirects_off_site=True),
    "consent": Rule("allow an agent", _NOT_DENYING),
    "link_chat": Rule("link a chat", _NOT_DENYING),
    "connect": Rule("connect an account"),
    "connect_link": Rule("connect an account"),
    "connection": Rule("save tool settings"),
    "labels": Rule("change label rules"),
    "recipients": Rule("save recipient rules"),
    "sign_in_mail": Rule("let agents read sign-in mail", _unless("sign_in_mail", "withhold")),
    "limits": Rule("save limits"),
    "shared_accounts": Rule("connect a shared account"),
    "change_sharing": Rule("change a shared account", _unless("action", "pause", "unshare")),
    "resume_accounts": Rule("resume your accounts"),
    "resume_organization": Rule("resume the organization's accounts"),
    "cron_job": Rule("let a job run", _unless("action", "pause")),
    "cron_kept_version": Rule("put a job back", _unless("action", "dismiss")),
    "invite": Rule("invite people"),
    "invitation_links": Rule("see invitation links"),
    "member": Rule("change a role", _may_raise_role),
    "project_members": Rule("change a project's members", _unless("role", "none")),
    "join_rules": Rule("let a domain join", lambda request: "close" not in request.POST),
    "organization": Rule("turn a requirement off", _drops_a_requirement),
    # `confirmed` is posted only when the period gets shorter.
    "audit_retention": Rule("erase older entries", lambda request: "confirmed" in request.POST),
    "machine_joining": Rule("make an install code"),
    "machine_approval": Rule("let machines join without approval", _unless("approval", "on")),
    "approve_machine": Rule("approve a machine"),
    "lift_machine_hold": Rule("lift a hold"),
    "hand_over_machine": Rule("hand a machine over"),
    "library_item": Rule("publish", _unless("action", "archive")),
    "library.pages.review.proposal_page": Rule(
        "publish", _unless("action", "comment", "resolve", "reopen", "submit", "withdraw", "reject")
    ),
    "setup_google": Rule("set up Google", before_showing=True),
    # Without these two, whoever has the password could swap in a passkey of their own.
    "mfa_add_webauthn": Rule("add another", _has_passkey, before_showing=True),
    "remove_second_factor": Rule("remove a second factor", _has_passkey, before_showing=True),
}

NEVER_ASKS = {
    # These only take access away.
    "pause_accounts",
    "pause_organization",
    "disconnect",
    "end_grant",
    "remove_grant",
    "remove_consent",
    "remove_link",
    "remove_member",
    "remove_machine",
    "remove_identity",
    "end_login",
    "end_session",
    "revoke_install_code",
    "withdraw_invitation",
    "cancel_request",
    "delete_project",
    "leave_organization",
    # These give nobody more access than they had.
    "activity_export",
    "audit_export",
    "add_device",
    "notified_device",
    "notification_email",
    "make_default",
    "projects",
    "project",
    "switch_organization",
    # These give a signed-in browser at most, which without the passkey can neither approve nor widen access.
    "account_login",
    "account_logout",
    "account_change_password",
    "account_set_password",
    "account_reset_password",
    "account_reset_password_from_key",
    "account_reauthenticate",
    "mfa_authenticate",
    "mfa_reauthenticate",
    "mfa_reauthenticate_webauthn",
    "mfa_login_webauthn",
    "mfa_activate_totp",
    "mfa_generate_recovery_codes",
    "google_login",
    "oidc_login",
    "send_verification",
    "verify_address",
    "invitation",
    "setup_owner",
}


class PasskeyMiddleware:
    """Answers with the passkey page in place of a view whose rule asks for one, until the user proves it."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_view(self, request: HttpRequest, view: Any, *arguments: Any) -> HttpResponseBase | None:
        # A view that is exempt from CSRF does not use the browser session, so it needs no passkey.
        if getattr(view, "csrf_exempt", False) or not (route := request.resolver_match):
            return None
        rule = ASKS.get(route.view_name, _DEFAULT_RULE)
        if route.view_name in NEVER_ASKS or (request.method in {"GET", "HEAD"} and not rule.before_showing):
            return None
        member = passkeys.required_for(request) if request.user.is_authenticated else None
        if not member or not rule.when(request):
            return None
        page = passkey_check.challenge(
            request, member.organization, purpose=rule.purpose, before_showing=rule.before_showing
        )
        if page and rule.redirects_off_site:
            return csp_replace({"form-action": None})(lambda _: page)(request)
        return page
