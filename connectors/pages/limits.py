from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from connectors import rules
from connectors.layers import limits_of
from connectors.policy.permission import ALWAYS_ALLOW, BLOCKED, NEEDS_APPROVAL
from connectors.tools.registry import TOOLS
from organizations.access import posted_membership, require_admin
from ravi_console.core.pages import posted_choice

_CHOICES = {ALWAYS_ALLOW: "Members choose", NEEDS_APPROVAL: "Require approval", BLOCKED: "Block"}


@require_http_methods(["GET", "POST"])
def page(request: HttpRequest) -> HttpResponse:
    admin = require_admin(posted_membership(request))
    if request.method == "POST":
        rules.set_limits(
            admin,
            google_enabled="google_enabled" in request.POST,
            writes_allowed="writes_allowed" in request.POST,
            ceilings={tool_id: posted_choice(request, tool_id, _CHOICES) for tool_id in TOOLS},
        )
        messages.success(request, "Limits saved. They apply from the next request.")
        return redirect("limits")
    limits = limits_of(admin)
    tools = [(tool, limits.ceilings.get(tool.id, ALWAYS_ALLOW)) for tool in TOOLS.values()]
    return render(request, "connectors/limits.html", {"limits": limits, "tools": tools, "choices": _CHOICES})
