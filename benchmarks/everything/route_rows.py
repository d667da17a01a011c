"""Where the benchmark needs more than tests/routes/table.py says."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from agents_directory.machines.models import DeviceCode
from approvals.models import Approval
from benchmarks.everything.organization import Organization
from organizations import invitations
from organizations.models import Invitation, Membership
from organizations.sign_in import emailed_links, password_resets
from tests.factories import PASSWORD, DeviceFactory


@dataclass(frozen=True)
class Better:
    """In place of a row of the table that is refused, or that does little."""

    route: dict[str, Any] = field(default_factory=dict)
    caller: str = ""
    # Runs before the clock starts, and is rolled back too. It may return more targets.
    set_up: Callable[[Organization], dict[str, str] | None] = lambda _: None


def _approve_action(acme: Organization) -> None:
    Approval.objects.filter(pk=acme.targets["runnable_id"]).update(state="approved")


def _approve_login(acme: Organization) -> None:
    DeviceCode.objects.update(state="approved", membership=acme.mia.membership)


def _second_owner(acme: Organization) -> None:
    Membership.objects.filter(pk=acme.targets["colleague_id"]).update(role="owner")


def _device(acme: Organization) -> dict[str, str]:
    return {"device_id": DeviceFactory.create(membership=acme.mia.membership).pk}


def _invitation(acme: Organization) -> dict[str, str]:
    invitation = Invitation.objects.get(pk=acme.targets["invitation_id"])
    [(_, link)] = invitations.links_to_copy(acme.mia.membership, [invitation])
    return {"token": link.rpartition("/")[2]}


def _reset_key(acme: Organization) -> dict[str, str]:
    user = acme.mia.membership.user
    return {"token": f"{user.pk}-{password_resets.TokenGenerator().make_token(user)}"}


def _address_key(acme: Organization) -> dict[str, str]:
    return {"token": emailed_links.make_key("verify address", acme.mia.membership.user_id, acme.mia.email)}


_REFRESH = {
    "client_id": "{mcp_client_id}",
    "grant_type": "refresh_token",
    "refresh_token": "{mcp_refresh_token}",
}
_QUESTION = {"to": {"installationId": "{machine_id}", "agentId": "billing"}, "message": "Is invoice 12 paid?"}
BETTER = {
    "accounts/login/": Better(caller="stranger"),
    "accounts/confirm-email/<id:token>": Better(set_up=_address_key),
    "accounts/invitation/<id:token>": Better(
        {"form": {"name": "Ivy", "password": PASSWORD}}, "stranger", _invitation
    ),
    "accounts/password/reset/key/<id:token>/": Better(set_up=_reset_key),
    "api/approvals/<id:approval_id>/run": Better(
        {"path": {"approval_id": "{runnable_id}"}}, set_up=_approve_action
    ),
    "api/cli/auth/exchange": Better(set_up=_approve_login),
    "api/cli/library/requests": Better({"json": _QUESTION}, "member's token"),
    "members/<id:membership_id>/remove": Better(set_up=_second_owner),
    "metrics": Better({"post": None}, "monitor"),
    "notifications/devices/<id:device_id>": Better(set_up=_device),
    "oauth/token": Better({"form": _REFRESH}),
    "organization/leave": Better(set_up=_second_owner),
}

# These are timed too, but only as far as their refusal.
ONLY_REFUSED = {
    **dict.fromkeys(["accounts/2fa/remove/", "accounts/2fa/codes/"], "needs a second factor"),
    **dict.fromkeys(
        [f"accounts/{slug}/login/{rest}" for slug in ("google", "oidc") for rest in ("", "callback/")]
        + ["accounts/identities/remove"],
        "needs a sign-in provider",
    ),
    "notifications/devices": "needs a browser's push subscription",
    **dict.fromkeys(["setup/<id:token>", "setup/google"], "is for a Console that is not yet set up"),
}

_LOG_FILTERS = {
    "a common kind": {"kind": "ran"},
    "a rare kind": {"kind": "people"},
    "a kind with no rows": {"kind": "log"},
    "the crowded day": {"since": "2d", "until": "2d"},
    "a rare kind on the crowded day": {"kind": "approvals", "since": "2d", "until": "2d"},
    "dates with no rows": {"until": "2001-01-01"},
    "deep in the pages": {"before": f"{int(time.time() - 2 * 86_400) * 10**6}-1"},
}
# More query strings for a route's GET.
VARIANTS = {
    "activity": _LOG_FILTERS,
    "audit": _LOG_FILTERS
    | {"the busy member": {"member": "{membership_id}"}, "a member with no rows": {"member": "{idle_id}"}},
    **{
        pattern: {"a search": {"q": word}}
        for pattern, word in {
            "members": "member",
            "machines": "laptop",
            "agents": "invoices",
            "library": "invoices",
            "api/cli/library/directory": "invoices",
            "api/cli/library/<kind:kind>": "invoices",
        }.items()
    },
}
