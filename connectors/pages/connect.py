"""To Google's consent page and back."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from connectors.accounts import defaults, google_consent
from connectors.errors import ConnectLinkNotYours
from connectors.google import scopes
from connectors.models import AccessMode, Connection, id_or_empty
from organizations.access import membership_in, posted_membership, signed_in_user, work_in
from ravi_console.core.pages import notice, posted_choice

_CONSENT_WAITING = "consent_waiting"


@require_POST
def add(request: HttpRequest) -> HttpResponse:
    started, _ = google_consent.start(
        posted_membership(request),
        access_mode=posted_choice(request, "access_mode", AccessMode.values),
        reconnect=request.POST.get("reconnect", ""),
    )
    request.session[_CONSENT_WAITING] = id_or_empty(request.POST.get("consent", ""))
    return redirect(google_consent.authorization_url(started))


@require_http_methods(["GET", "POST"])
def link(request: HttpRequest, token: str) -> HttpResponse:
    try:
        started = google_consent.open_link(signed_in_user(request), token)
    except ConnectLinkNotYours as error:
        return notice(
            request, "This link is not yours", error.message, status=error.status, offers_nothing=True
        )
    if request.method == "POST":
        return redirect(google_consent.authorization_url(started))
    asked = [words for scope, words in scopes.WORDS.items() if scope in scopes.for_mode(started.access_mode)]
    return render(request, "connectors/connect.html", {"started": started, "asked": asked})


@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    answer = {name: request.GET.get(name, "") for name in ("state", "code", "error")}
    connection = google_consent.finish(signed_in_user(request), **answer)
    work_in(request, membership_in(request, connection.membership.organization_id))
    messages.success(request, f"{connection.email} is connected.")
    if left_out := google_consent.unticked(connection):
        messages.warning(request, left_out)
    if connection.is_shared:
        return redirect("shared_accounts")
    waiting = request.session.pop(_CONSENT_WAITING, "")
    if not waiting:
        # That page says which account agents use, and offers the choice.
        return redirect("connectors")
    member = connection.membership
    if len(Connection.objects.in_order_of_choice(member)) > 1 and (in_use := defaults.in_use(member)):
        messages.info(request, in_use.notice)
    return redirect("consent", waiting)
