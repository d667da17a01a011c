"""The page where owners and admins set the most that agents can do in their organization."""

from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from connectors.access import rules
from connectors.access.layers import limits_of
from connectors.mcp.addresses import parse_hosts
from connectors.pages import tool_rows
from connectors.tools.settings import ToolSettings
from organizations.access import posted_membership, require_admin
from organizations.models import Membership
from ravi_console.core.settings_forms import SettingsForm, Values, in_words

_SWITCHES = {
    "google_enabled": "Allow Google",
    "writes_allowed": "Allow writing",
    "shared_allowed": "Allow shared accounts",
}
_HOSTS = {"only_these_hosts": "Allow only these redirect hosts", "redirect_hosts": "Hosts"}


def _stored_values(admin: Membership) -> Values:
    """The form's values for the limits as they are stored now."""
    limits = limits_of(admin)
    return {
        **{name: getattr(limits, name) for name in _SWITCHES},
        "only_these_hosts": limits.redirect_hosts is not None,
        "redirect_hosts": limits.redirect_hosts or [],
        **ToolSettings(limits.ceilings).choices(),
    }


def _write(admin: Membership, form: SettingsForm, changes: Values) -> None:
    """Store the form's changes on top of the present limits."""
    if not changes:
        return
    limits, values = limits_of(admin), form.values
    for name in _SWITCHES:
        setattr(limits, name, values[name])
    limits.redirect_hosts = values["redirect_hosts"] if values["only_these_hosts"] else None
    tool_changes = {name: value for name, value in changes.items() if name not in _SWITCHES | _HOSTS}
    limits.ceilings = ToolSettings(limits.ceilings).changed(tool_changes).stored
    rules.set_limits(admin, limits)


@require_http_methods(["GET", "POST"])
def page(request: HttpRequest) -> HttpResponse:
    admin = require_admin(posted_membership(request))
    groups = tool_rows.groups(ToolSettings(limits_of(admin).ceilings), rules.LIMIT_TITLES)
    tool_titles, hosts = tool_rows.field_titles(groups), request.POST.get("redirect_hosts", "")

    def words(field: str, value: Any) -> str:
        return (
            tool_rows.option_title(groups, field, value) if field in tool_titles else in_words(field, value)
        )

    form = SettingsForm(
        request,
        stored=partial(_stored_values, admin),
        titles=_SWITCHES | _HOSTS | tool_titles,
        words=words,
        together=[_HOSTS.keys(), *tool_rows.family_and_tool_pairs()],
    )
    if request.method == "POST":
        try:
            listed, problem = parse_hosts(hosts), ""
        except ValueError as error:
            listed, problem = [hosts], str(error)
        posted = {
            **{name: name in request.POST for name in (*_SWITCHES, "only_these_hosts")},
            "redirect_hosts": listed,
            **tool_rows.posted_choices(request, groups),
        }
        # Merge even hosts with a mistake: the page that comes back starts from today's stored limits.
        if form.merge(posted):
            if form.changes.get("redirect_hosts") and not problem and not form.values["only_these_hosts"]:
                problem = "You listed hosts without ticking Allow only these. Check the box and save again."
            if problem:
                form.changes["only_these_hosts"] = True
                form.refuse(problem)
            elif form.save(
                posted, lock=f"limits:{admin.organization_id}", write=partial(_write, admin, form)
            ):
                messages.success(request, "Limits saved. They apply from the next request.")
                tool_rows.report_tools_taken_in(request, form)
                return redirect("limits")
    context = {
        # A form that comes back unsaved stays with its organization, even if another tab has switched.
        "membership": admin,
        "form": form,
        "groups": tool_rows.showing(groups, form.values),
        "hosts": hosts if "redirect_hosts" in form.changes else "\n".join(form.stored["redirect_hosts"]),
    }
    return render(request, "connectors/limits.html", context, status=form.status)
