"""The page where a person lets an MCP client in, and the buttons that end its access."""

from typing import Any
from urllib.parse import parse_qs, urlsplit

from allauth.core.internal.httpkit import add_query_params
from allauth.idp.oidc.models import Client
from allauth.idp.oidc.views import AuthorizationView
from csp.decorators import csp_replace
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_POST

from connectors.access import gates
from connectors.mcp import addresses, grants
from connectors.mcp.assistants import DEFAULT_PRESET, Assistant, ChangedSinceShown, Choice
from connectors.mcp.oauth import SCOPE, UNREADABLE
from connectors.models import Connection, Grant
from connectors.tools.registry import PRESETS
from organizations.access import current_membership, held_by, membership_in, memberships, posted_membership
from organizations.models import Membership
from ravi_console.core.errors import ConsoleError, NotFound, PayloadInvalid
from ravi_console.core.pages import posted_choice

_CHOSEN_ORGANIZATION = "ravi_organization"
_KEEP_SETTINGS = "keep"


class _Consent(AuthorizationView):  # type: ignore[misc]
    """allauth's authorization page, with our choice of organization, accounts and preset."""

    template_name = "connectors/consent.html"

    @property
    def host(self) -> str:
        """Who will receive the authorization code."""
        try:
            return addresses.redirect_host(self._request_info["redirect_uri"])
        except ValueError as error:
            raise PayloadInvalid(str(error)) from None

    def member(self) -> Membership:
        """The membership, and so the organization, that the grant would be for."""
        if self.request.method == "POST":
            return posted_membership(self.request)
        named = self.request.GET.get(_CHOSEN_ORGANIZATION)
        return membership_in(self.request, named) if named else current_membership(self.request)

    def check_organization(self, member: Membership) -> None:
        gates.limits_with_google_on(member)
        grants.require_allowed_host(member, self.host)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        member, refusal = self.member(), ""
        try:
            self.check_organization(member)
        except ConsoleError as error:
            refusal = error.message

        def link(one: Membership) -> str:
            query = self.request.GET.copy()
            query[_CHOSEN_ORGANIZATION] = one.organization_id
            return f"?{query.urlencode()}"

        context: dict[str, Any] = super().get_context_data(**kwargs)
        assistant = Assistant(member, context["client"], self.host)
        connections = Connection.objects.live(member)
        ticked = assistant.account_ids if assistant.agents else {one.pk for one in connections[:1]}
        default_preset = _KEEP_SETTINGS if assistant.rules else DEFAULT_PRESET
        is_current = self.request.POST.get("shown") == assistant.fingerprint
        return context | {
            "host": self.host,
            "member": member,
            "elsewhere": [(one, link(one)) for one in memberships(self.request) if one != member],
            "refusal": refusal,
            "assistant": assistant,
            "accounts": [(one, one.pk in ticked, assistant.rules_in_words(one.pk)) for one in connections],
            "presets": PRESETS,
            "chosen_preset": self.request.POST.get("preset") if is_current else default_preset,
            "scope": SCOPE,
        }

    def form_valid(self, form: Form) -> Any:
        member = self.member()
        self.check_organization(member)
        preset = PRESETS.get(posted_choice(self.request, "preset", {*PRESETS, _KEEP_SETTINGS}))
        chosen = [
            c for c in Connection.objects.live(member) if c.pk in self.request.POST.getlist("connections")
        ]
        if not chosen:
            form.add_error(None, "Choose at least one account.")
            return self.form_invalid(form)
        try:
            return self._grant(form, member, Choice(chosen, preset, self.request.POST.get("shown", "")))
        except ChangedSinceShown:
            form.add_error(
                None, "This assistant's access changed after the page was opened. Check it and approve again."
            )
            return self.form_invalid(form)

    @transaction.atomic
    def _grant(self, form: Form, member: Membership, choice: Choice) -> Any:
        """Let allauth issue the code, and store our grant for it in the same transaction."""
        response = super().form_valid(form)
        for code in parse_qs(urlsplit(response.get("Location", "")).query).get("code", [])[-1:]:
            client = Client.objects.get(pk=self._request_info["client_id"])
            grants.give(member, client, host=self.host, code=code, choice=choice)
        return response


def _normalized_url(request: HttpRequest) -> str | None:
    """The URL of this request with our one scope, an audience, and no option that skips the page.

    None if the request is like that already.
    """
    query = request.GET.copy()
    query["scope"] = SCOPE
    query.setlist(
        "resource", [one.rstrip("/") for one in query.getlist("resource")] or addresses.resources()[:1]
    )
    for name in ("prompt", "response_mode"):
        query.pop(name, None)
    return None if query == request.GET else f"{request.path}?{query.urlencode()}"


# Browsers apply the CSP's form-action to the redirects after a form, and a client may redirect anywhere.
@csp_replace({"form-action": None})
@require_http_methods(["GET", "POST"])
def authorize(request: HttpRequest) -> HttpResponse:
    """OAuth's authorization endpoint: check the client's request, then show or process the consent page."""
    if request.method == "GET":
        if not request.GET.get("code_challenge"):
            raise PayloadInvalid(
                "The assistant's request is incomplete: it must use PKCE. Start again from the assistant."
            )
        if normalized := _normalized_url(request):
            return redirect(normalized)
    elif not request.POST.get("request"):
        raise PayloadInvalid("This form is incomplete. Start again from the assistant.")
    try:
        response: HttpResponse = _Consent.as_view()(request)
    except UNREADABLE:
        raise PayloadInvalid("An address or an id in the assistant's request is not well formed.") from None
    if urlsplit(response.get("Location", "")).scheme:
        # RFC 9207: lets a client tell which server answered.
        response["Location"] = add_query_params(response["Location"], {"iss": settings.CONSOLE_URL})
    return response


def _own_grant(request: HttpRequest, grant_id: str) -> Grant:
    if not (grant := Grant.objects.filter(held_by(request, "agent__membership"), pk=grant_id).first()):
        raise NotFound
    return grant


@require_POST
def end(request: HttpRequest, grant_id: str) -> HttpResponse:
    """End one sign-in of an assistant, and keep its rules."""
    grants.end(_own_grant(request, grant_id), reason="One sign-in was ended")
    messages.success(request, "That sign-in has ended. The assistant's rules stay.")
    return redirect("connectors")


@require_POST
def remove(request: HttpRequest, grant_id: str) -> HttpResponse:
    """Remove the whole assistant that this grant belongs to."""
    grants.remove(_own_grant(request, grant_id).agent)
    messages.success(request, "It can no longer use your accounts.")
    return redirect("connectors")
