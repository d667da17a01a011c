from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from connectors import rules
from connectors.layers import limits_of
from connectors.mcp.addresses import parse_hosts
from connectors.pages import tool_rows
from connectors.tools.settings import ToolSettings
from organizations.access import posted_membership, require_admin


@require_http_methods(["GET", "POST"])
def page(request: HttpRequest) -> HttpResponse:
    admin = require_admin(posted_membership(request))
    limits = limits_of(admin)
    hosts, problem = "\n".join(limits.redirect_hosts or ()), ""
    if request.method == "POST":
        # The form comes back as it was filled in if the hosts are wrong.
        limits.google_enabled, limits.writes_allowed = (
            "google_enabled" in request.POST,
            "writes_allowed" in request.POST,
        )
        limits.shared_allowed = "shared_allowed" in request.POST
        before = ToolSettings(limits.ceilings)
        changes = tool_rows.posted_changes(request, tool_rows.groups(before, rules.LIMIT_TITLES))
        limits.ceilings = before.changed(changes).stored
        hosts, only = request.POST.get("redirect_hosts", ""), "only_these_hosts" in request.POST
        try:
            listed = parse_hosts(hosts)
            if listed and not only and listed != limits.redirect_hosts:
                raise ValueError(
                    "You listed hosts without ticking Allow only these. Check the box and save again."
                )
        except ValueError as error:
            problem, limits.redirect_hosts = str(error), []
        else:
            limits.redirect_hosts = listed if only else None
            rules.set_limits(admin, limits)
            messages.success(request, "Limits saved. They apply from the next request.")
            tool_rows.report_tools_taken_in(request, before, changes)
            return redirect("limits")
    groups = tool_rows.groups(ToolSettings(limits.ceilings), rules.LIMIT_TITLES)
    context = {"limits": limits, "groups": groups, "hosts": hosts, "problem": problem}
    return render(request, "connectors/limits.html", context, status=400 if problem else 200)
