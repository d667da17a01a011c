"""The routes of tools, connections, MCP's OAuth and their pages."""

from django.urls import path

import ravi_console.core.urls  # noqa: F401
from approvals import api as approvals_api
from approvals import views as approvals_views
from connectors.api import agents, connections, explain, tools
from connectors.mcp import oauth, pages
from connectors.pages import (
    accounts,
    approval_background,
    consents,
    explanation,
    limits,
    rules,
    shared_accounts,
    sign_in_mail,
)

urlpatterns = [
    *tools.routes,
    path("cli/exec/<str:connection_id>", tools.ExecView.as_view()),
    path("cli/agent-exec", tools.AgentExecView.as_view()),
    path("api/agents/<str:agent>/modes/google", agents.ModeView.as_view()),
    path("api/approvals/<id:approval_id>/run", tools.ResumeView.as_view()),
    path("cli/approvals/<id:approval_id>", approvals_api.StatusView.as_view()),
    path("cli/connect/list", connections.ListView.as_view()),
    path("cli/connect/status/<id:request_id>", connections.StatusView.as_view()),
    path("cli/connect/show/<str:wanted>", connections.ShowView.as_view()),
    path("cli/connect/revoke/<str:wanted>", connections.RevokeView.as_view()),
    path("api/cli/connectors/connect/start", connections.StartView.as_view()),
    path("api/connectors/<str:wanted>/restrict", connections.RestrictView.as_view()),
    path("api/explain", explain.ExplainView.as_view()),
    path("connect/<id:token>", accounts.connect_link, name="connect_link"),
    path("connectors", accounts.overview, name="connectors"),
    path("connectors/add", accounts.start_connecting, name="connect"),
    path("connectors/google/callback", accounts.google_callback),
    path("connectors/waiting", approvals_views.waiting_list, name="waiting"),
    path(
        "connectors/approvals/<id:approval_id>",
        approvals_views.decision,
        {"outcome_of": accounts.outcome_of},
        name="approval",
    ),
    path(
        "connectors/approvals/<id:approval_id>/background",
        approval_background.page,
        name="approval_background",
    ),
    path("connectors/<id:connection_id>/why", explanation.page, name="why"),
    path("connectors/<id:connection_id>/default", accounts.make_default, name="make_default"),
    path("connectors/<id:connection_id>/disconnect", accounts.disconnect, name="disconnect"),
    path("connectors/grants/<id:grant_id>/end", pages.end, name="end_grant"),
    path("connectors/grants/<id:grant_id>/remove", pages.remove, name="remove_grant"),
    path(".well-known/oauth-protected-resource", oauth.resource_metadata),
    path(".well-known/oauth-protected-resource/mcp", oauth.resource_metadata),
    path(".well-known/oauth-authorization-server", oauth.server_metadata),
    path("oauth/register", oauth.register, name="oauth_registration"),
    path("oauth/authorize", pages.authorize, name="oauth_authorization"),
    path("oauth/token", oauth.token, name="oauth_token"),
    path("oauth/revoke", oauth.revoke, name="oauth_revocation"),
    path("connectors/consent/<id:consent_id>", consents.page, name="consent"),
    path("connectors/consent/<id:consent_id>/remove", consents.remove, name="remove_consent"),
    path("shared", shared_accounts.overview, name="shared_accounts"),
    path("shared/<id:connection_id>", shared_accounts.change, name="change_sharing"),
    path("limits", limits.page, name="limits"),
]

# The same pages set a connection's rules, and narrow them for one agent.
for layer in ("connectors/<id:connection_id>", "connectors/<id:connection_id>/agents/<id:agent_id>"):
    urlpatterns += [
        path(layer, rules.tools_page, name="connection"),
        path(f"{layer}/labels", rules.labels_page, name="labels"),
        path(f"{layer}/recipients", rules.recipients_page, name="recipients"),
        path(f"{layer}/sign-in-mail", sign_in_mail.page, name="sign_in_mail"),
    ]
