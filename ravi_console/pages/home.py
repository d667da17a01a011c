"""The home page: what needs the member's attention, their next set-up step, and the pause buttons."""

from typing import NamedTuple

from django.conf import settings
from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from agents_directory.machines.models import Machine
from approvals.views import waiting_context
from connectors.access import pausing
from connectors.access.layers import limits_of
from connectors.google import client
from connectors.models import LIVE, Status
from crons import versions
from crons.models import Job
from library import access
from library.models import Proposal
from organizations.access import current_membership, memberships, posted_membership, require_admin
from organizations.models import Membership


class Step(NamedTuple):
    """One suggestion on the home page, with a link to follow or a command to run."""

    title: str
    text: str = ""
    button: str = ""
    link: str = ""
    command: str = ""


def _next_step(member: Membership) -> Step | None:
    """Return the member's next step towards a working set-up, or None once they have used an account."""
    if not client.current():
        if any(one.can_set_google_client for one in member.user.memberships.filter(ended_at=None)):
            return Step(
                "Set up Google",
                "The Console needs a Google client of its own.",
                "Set up Google",
                reverse("setup_google"),
            )
        return Step("Wait for Google to be set up", "Ask whoever runs this Console to add its Google client.")
    accounts = member.connections.filter(is_shared=False, status__in=LIVE)
    if not accounts.exists():
        text = "Your agents then use it through the Console, and never hold a token."
        return Step("Connect your Gmail", text, "Go to Connectors", reverse("connectors"))
    if accounts.filter(last_used_at__isnull=False).exists():
        return None
    if member.machines.filter(state=Machine.State.ACTIVE).exists():
        return Step(
            "Try it",
            "Read your inbox from the terminal. A send will ask you here first.",
            command="ravi gmail list",
        )
    text = f"Log in where your agents run, or add {settings.CONSOLE_URL}/mcp to an assistant."
    return Step("Give an agent access", text, command=f"ravi login --console {settings.CONSOLE_URL}")


def _needing_attention(member: Membership) -> list[Step]:
    """Return a link for each kind of thing that waits for this member, such as machines to approve."""
    waiting = Machine.objects.filter(
        membership__organization=member.organization_id, state=Machine.State.WAITING
    )
    proposed = access.proposals_for(member).filter(status=Proposal.Status.PROPOSED)
    managed = Q(item__project__in=member.project_roles.filter(is_admin=True).values("project"))
    counts = [
        (
            member.connections.filter(status=Status.DEGRADED).count(),
            "account",
            "to reconnect",
            "connectors",
            "",
        ),
        (
            member.is_admin and waiting.filter(membership__ended_at=None).count(),
            "machine",
            "to approve",
            "machines",
            "",
        ),
        (
            (proposed if member.is_admin else proposed.filter(managed)).count(),
            "proposal",
            "to review",
            "library",
            "",
        ),
        (
            Job.objects.filter(machine__membership=member, last_run__error__gt="").count(),
            "cron job",
            "that failed",
            "cron_jobs",
            "?show=failing",
        ),
        (
            versions.current().filter(holder=member).count(),
            "cron job",
            "that someone else changed",
            "cron_jobs",
            "",
        ),
    ]
    return [
        Step(f"{count} {noun}{pluralize(count)} {words}", link=reverse(page) + query)
        for count, noun, words, page, query in counts
        if count
    ]


@require_GET
def home(request: HttpRequest) -> HttpResponse:
    member = current_membership(request)
    context = {
        "step": _next_step(member),
        "attention": _needing_attention(member),
        "limits": limits_of(member),
    }
    return render(request, "home/home.html", context | waiting_context(request))


@require_POST
def pause_own(request: HttpRequest, *, paused: bool) -> HttpResponse:
    """Pause or resume all use of the user's own accounts, in each of their organizations."""
    pausing.set_own(memberships(request), paused=paused)
    messages.success(
        request, "Paused. No agent can use your accounts." if paused else "Your accounts are in use again."
    )
    return redirect("home")


@require_POST
def pause_organization(request: HttpRequest, *, paused: bool) -> HttpResponse:
    pausing.set_for_organization(require_admin(posted_membership(request)), paused=paused)
    messages.success(request, "Paused for everyone." if paused else "Resumed for everyone.")
    return redirect("home")
