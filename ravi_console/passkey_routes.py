"""Which forms need a passkey where an organization requires one. Every route that takes a form is here."""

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

Test = Callable[[HttpRequest], bool]


@dataclass(frozen=True)
class Asks:
    to: str  # Ends "Use your passkey to".
    when: Test = lambda request: True
    # Before the page is shown: its form holds a secret or a file, or needs a recent sign-in anyway.
    ahead: bool = False
    # It ends in a redirect to someone else's site, which browsers hold to the asking page's form-action.
    leaves: bool = False


def _unless(field: str, *harmless: str) -> Test:
    return lambda request: request.POST.get(field) not in harmless


def _has_passkey(request: HttpRequest) -> bool:
    return bool(passkeys.of(signed_in_user(request)).exists())


def _may_be_meant(request: HttpRequest) -> list[Organization]:
    named = request.POST.get("organization")
    return [m.organization for m in memberships(request) if not named or m.organization_id == named]


def _drops_a_requirement(request: HttpRequest) -> bool:
    return any(
        getattr(organization, switch)
        and switch not in request.POST
        and not was_left_alone(request, switch, False)
        for organization in _may_be_meant(request)
        for switch in ("require_passkey", "require_second_factor")
    )


def _is_no_demotion(request: HttpRequest) -> bool:
    if "hand_over" in request.POST or not request.resolver_match:
        return True
    target = Membership.objects.filter(
        pk=request.resolver_match.kwargs["membership_id"], organization__in=_may_be_meant(request)
    ).first()
    highest_first = Role.values
    return not target or request.POST.get("role") not in highest_first[highest_first.index(target.role) :]


_NOT_DENYING = _unless("decision", "deny")
_UNCLASSED = Asks("continue")

# By URL name, or by the view's dotted path where a route has no name.
ASKS = {
    "approval": Asks("approve", _NOT_DENYING),
    "approve_together": Asks("approve", _NOT_DENYING),
    "authorize_machine": Asks("sign a machine in", _NOT_DENYING),
    "oauth_authorization": Asks("allow an assistant", _unless("action", "deny"), leaves=True),
    "consent": Asks("allow an agent", _NOT_DENYING),
    "link_chat": Asks("link a chat", _NOT_DENYING),
    "connect": Asks("connect an account"),
    "connect_link": Asks("connect an account"),
    "connection": Asks("save tool settings"),
    "labels": Asks("change label rules"),
    "recipients": Asks("save recipient rules"),
    "sign_in_mail": Asks("let agents read sign-in mail", _unless("sign_in_mail", "withhold")),
    "limits": Asks("save limits"),
    "shared_accounts": Asks("connect a shared account"),
    "change_sharing": Asks("change a shared account", _unless("action", "pause", "unshare")),
    "resume_accounts": Asks("resume your accounts"),
    "resume_organization": Asks("resume the organization's accounts"),
    "cron_job": Asks("let a job run", _unless("action", "pause")),
    "cron_kept_version": Asks("put a job back", _unless("action", "dismiss")),
    "invite": Asks("invite people"),
    "invitation_links": Asks("see invitation links"),
    "member": Asks("change a role", _is_no_demotion),
    "project_members": Asks("change a project's members", _unless("role", "none")),
    "join_rules": Asks("let a domain join", lambda request: "close" not in request.POST),
    "organization": Asks("turn a requirement off", _drops_a_requirement),
    # Only a shorter period has to be confirmed.
    "audit_retention": Asks("erase older entries", lambda request: "confirmed" in request.POST),
    "machine_joining": Asks("make an install code"),
    "machine_approval": Asks("let machines join without approval", _unless("approval", "on")),
    "approve_machine": Asks("approve a machine"),
    "lift_machine_hold": Asks("lift a hold"),
    "hand_over_machine": Asks("hand a machine over"),
    "library_item": Asks("publish", _unless("action", "archive")),
    "library.pages.review.proposal_page": Asks(
        "publish", _unless("action", "comment", "resolve", "reopen", "submit", "withdraw", "reject")
    ),
    "setup_google": Asks("set up Google", ahead=True),
    # Or whoever has the password could bring a passkey of their own.
    "mfa_add_webauthn": Asks("add another", _has_passkey, ahead=True),
    "remove_second_factor": Asks("remove a second factor", _has_passkey, ahead=True),
}

NEVER_ASKS = {
    # They narrow.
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
    # They give nobody more than they had.
    "activity_export",
    "audit_export",
    "add_device",
    "notified_device",
    "notification_email",
    "make_default",
    "projects",
    "project",
    "switch_organization",
    # They lead to a signed-in browser at most, which is not enough.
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
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_view(self, request: HttpRequest, view: Any, *arguments: Any) -> HttpResponseBase | None:
        # What takes no CSRF token takes no browser session either.
        if getattr(view, "csrf_exempt", False) or not (route := request.resolver_match):
            return None
        rule = ASKS.get(route.view_name, _UNCLASSED)
        if route.view_name in NEVER_ASKS or (request.method in {"GET", "HEAD"} and not rule.ahead):
            return None
        member = passkeys.required_by(request) if request.user.is_authenticated else None
        if not member or not rule.when(request):
            return None
        page = passkey_check.ask(request, member.organization, to=rule.to, ahead=rule.ahead)
        if page and rule.leaves:
            return csp_replace({"form-action": None})(lambda _: page)(request)
        return page
