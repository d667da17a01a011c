"""`ROUTES`: every route of the Console, with a valid request for it and the answer that each caller must get.

Each request is aimed at something of Mia's, who is an owner of Acme. `rules.py` explains the notation.
"""

from connectors.tools.registry import TOOLS
from library.widgets import scaffold
from tests.factories import PASSWORD
from tests.library.wire import body as library_body
from tests.people import MAIL
from tests.routes.rules import (
    ACME,
    ACME_ADMINS,
    ADMINS,
    ASKS,
    HOLDER,
    IN_PROJECT,
    NOBODYS,
    OF_ACME,
    OF_ACME_ADMINS,
    OK,
    ONLY_OWNERS,
    SIGNED_IN,
    Route,
    api,
    endpoint,
    everyone,
    holder_form,
    login_only,
    page,
    upstream_api,
)


def tool(parameters, mia=OK):
    """Return the row for a tool's route, called with these parameters on Mia's connection."""
    return endpoint(post=api(others=404, mia=mia), json=parameters, query={"connector": "{connection_id}"})


_IN_ACME = {"organization": "{organization}"}
_REPLY = {"id": "{message}", "body": "Yes."}
_NEW_PASSWORD = dict.fromkeys(["password1", "password2"], "another long phrase")
_CODE = {"user_code": "{user_code}"}
_CLIENT = {"client_id": "{client_id}"}
_CONSENT = {
    "request": "{consent}",
    "scopes": "mail",
    "connections": "{connection_id}",
    "preset": "ask",
    "action": "grant",
}
_AUTHORIZE = _CLIENT | {
    "response_type": "code",
    "redirect_uri": "https://assistant.example/back",
    "scope": "mail",
}
_AUTHORIZE |= {"code_challenge": "c" * 43, "code_challenge_method": "S256", "resource": "{resource}"}
_TURN = {"agentId": "desk", "speaker": "operator", "conversation": "none", "sessionShared": False}
_NO_AGENT, _SENT = {"installationId": "none", "agentId": "none"}, {"request_id": "{sent_request}"}
_ITEM, _SKILL = (f"api/cli/library/{kind}/<id:scope>/<id:slug>" for kind in ("<kind:kind>", "skills"))
_READERS = api(others=OK, strangers=404) | {"outside owner's token": 404}
_PUBLISHERS = login_only(others=OK) | {"member's token": 403}
_ITEM_PAGE = "library/<id:kind>/<id:scope>/<id:slug>"
_REVIEWED = {"kind": "skills", "scope": "org", "slug": "{lib_slug}", "number": "1"}
_THEMES = "api/cli/library/themes"
_ANYONE = api(others=OK, strangers=OK)
_THEME = {"item_id": "{theme_id}", "digest": "{theme_hash}"}
_WIDGETS = "api/cli/library/widgets"
_PACKAGE = {"files": [{"path": path, "content": text} for path, text in scaffold.files("card").items()]}
_OPERATOR_AND_ADMINS = IN_PROJECT
_NEW_CODE = {"name": "Servers", "operator": "{heir_id}", "uses": "1", "hours": "1"}
_JOB = {"name": "New", "message": "Hello", "every": 3600, "agent": "another"}
_IN_A_CHAT = api(others=400, mia=400, turn=OK, strangers=OK)
_AGENT_EXEC = {"provider": "google", "capability": "gmail.message.list", "mode": "person_asking"}
_LAYERS = ["connectors/<id:connection_id>", "connectors/<id:connection_id>/agents/<id:agent_id>"]
_LAYER_FORMS = {
    "": {"preset": "draft_only"},
    "/labels": {"mode": "every", "preview": ""},
    "/sign-in-mail": {"sign_in_mail": "withhold"},
    "/recipients": {"mode": "only", "recipients": "acme.example"},
}

ROUTES = {
    "": Route(SIGNED_IN),
    **{verb: Route(post=SIGNED_IN, form={}) for verb in ("pause", "resume")},
    **{f"organization/{verb}": Route(post=ACME_ADMINS, form=_IN_ACME) for verb in ("pause", "resume")},
    "api/explain": endpoint(get=api(others=OK), query={"tool": "gmail.message.send"}),
    "connectors/<id:connection_id>/why": Route(HOLDER),
    "healthz": Route(everyone(OK)),
    "metrics": Route(everyone(404), everyone(405), {}),
    "api/schema": endpoint(get=everyone(OK)),
    "setup/<id:token>": Route(everyone(404), everyone(404), {"email": "eve@x.example", "password": PASSWORD}),
    "setup/google": Route(page(others=403), page(others=403, mia=409), {}),
    # People
    "accounts/login/": Route(everyone(OK), everyone(OK), {"login": "mia@acme.example", "password": PASSWORD}),
    "accounts/logout/": Route(everyone(OK), everyone(OK), {}),
    "accounts/password/change/": Route(SIGNED_IN, SIGNED_IN, {"oldpassword": PASSWORD, **_NEW_PASSWORD}),
    "accounts/security": Route(SIGNED_IN),
    "accounts/sessions/end": Route(post=SIGNED_IN, form={"session": "others"}),
    "accounts/confirm-email": Route(post=page(others=409, mia=409), form={}),  # No email is set up.
    "accounts/confirm-email/<id:token>": Route(NOBODYS, NOBODYS, {}),
    "accounts/password/set/": Route(SIGNED_IN, SIGNED_IN, _NEW_PASSWORD),
    "accounts/password/reset/": Route(everyone(OK), everyone(OK), {"email": "mia@acme.example"}),
    "accounts/password/reset/done/": Route(everyone(OK)),
    "accounts/password/reset/key/<id:token>/": Route(everyone(404), everyone(404), _NEW_PASSWORD),
    "accounts/reauthenticate/": Route(SIGNED_IN, SIGNED_IN, {"password": PASSWORD}),
    "accounts/reauthenticate/code/": Route(SIGNED_IN, SIGNED_IN, {}),
    "accounts/reauthenticate/passkey/": Route(SIGNED_IN, SIGNED_IN, {}),
    "accounts/reauthenticate/outside/": Route(SIGNED_IN),
    "accounts/2fa/authenticate/": Route(everyone(OK), everyone(OK), {}),  # Nobody is halfway in: sent on.
    "accounts/2fa/required/": Route(SIGNED_IN),
    "accounts/2fa/app/": Route(SIGNED_IN, SIGNED_IN, {}),
    "accounts/2fa/passkey/": Route(SIGNED_IN, SIGNED_IN, {}),
    "accounts/2fa/remove/": Route(NOBODYS, NOBODYS, {}, query={"factor": "1"}),
    "accounts/2fa/codes/": Route(NOBODYS),
    "accounts/2fa/codes/new/": Route(SIGNED_IN, SIGNED_IN, {}),
    "accounts/passkey/login/": Route(everyone(OK), everyone(OK), {}),
    # No provider is set up: see sign_in/test_outside.py.
    **{f"accounts/{slug}/login/": Route(post=everyone(404), form={}) for slug in ("google", "oidc")},
    **{f"accounts/{slug}/login/callback/": Route(everyone(404)) for slug in ("google", "oidc")},
    "accounts/identities/remove": Route(post=NOBODYS, form={"identity": "1"}),
    "organizations/switch": Route(post=ACME, form=_IN_ACME),
    "accounts/invitation/<id:token>": Route(
        everyone(404), everyone(404), {}
    ),  # Not the link of this invitation.
    "accounts/machines": Route(SIGNED_IN),
    "accounts/machines/<id:login_id>/end": Route(post=HOLDER, form={}),
    "members": Route(SIGNED_IN),
    "members/invite": Route(
        ADMINS, ACME_ADMINS, _IN_ACME | {"addresses": "new@acme.example", "role": "viewer"}
    ),
    "members/invitations": Route(ADMINS, ACME_ADMINS, _IN_ACME),
    "members/invitations/<id:invitation_id>/withdraw": Route(post=OF_ACME | {"member": 403}, form={}),
    "members/<id:membership_id>": Route(ONLY_OWNERS, ONLY_OWNERS, {"role": "owner"}),
    "members/<id:membership_id>/remove": Route(
        ONLY_OWNERS, ONLY_OWNERS | {"mia": 409}, {}
    ),  # The last owner.
    "organization": Route(SIGNED_IN, ACME_ADMINS, _IN_ACME | {"name": "Acme"}),
    "organization/domains": Route(post=ACME_ADMINS, form=_IN_ACME | {"close": "jr_1"}),
    "organization/leave": Route(SIGNED_IN, ACME | {"mia": 409}, _IN_ACME),
    "projects": Route(SIGNED_IN, ACME, _IN_ACME | {"name": "New"}),
    "projects/<id:project_id>": Route(IN_PROJECT, IN_PROJECT, {"name": "Renamed"}),
    "projects/<id:project_id>/members": Route(
        post=IN_PROJECT, form={"addresses": "ben@acme.example", "role": "admin"}
    ),
    "projects/<id:project_id>/delete": Route(IN_PROJECT, IN_PROJECT, {}),
    "activity": Route(SIGNED_IN),
    "audit": Route(ADMINS),
    "limits": Route(ADMINS, ACME_ADMINS, _IN_ACME | dict.fromkeys(TOOLS, "blocked")),
    # Machines
    "api/cli/auth/install": endpoint(post=everyone(OK), json={"installCode": "{install_code}"}),
    "machines": Route(SIGNED_IN),
    "machines/joining": Route(ADMINS, ACME_ADMINS, _IN_ACME | _NEW_CODE),
    "machines/approval": Route(None, ACME_ADMINS, _IN_ACME | {"approval": "on"}),
    "machines/codes/<id:code_id>/revoke": Route(None, OF_ACME_ADMINS),
    "machines/holds/<id:membership_id>/lift": Route(None, OF_ACME_ADMINS),
    "machines/<id:machine_id>": Route(_OPERATOR_AND_ADMINS),
    "machines/<id:machine_id>/approve": Route(
        None, _OPERATOR_AND_ADMINS, path={"machine_id": "{waiting_id}"}
    ),
    "machines/<id:machine_id>/remove": Route(_OPERATOR_AND_ADMINS, _OPERATOR_AND_ADMINS),
    "machines/<id:machine_id>/hand-over": Route(
        _OPERATOR_AND_ADMINS, _OPERATOR_AND_ADMINS, {"operator": "{heir_id}"}
    ),
    "cli/authorize": Route(SIGNED_IN, ACME, _IN_ACME | _CODE | {"decision": "approve"}, query=_CODE),
    "api/cli/auth/config": endpoint(get=everyone(OK)),
    "api/cli/auth/device": endpoint(post=everyone(OK), form={"client_id": "ravi-cli"}),
    "api/cli/auth/exchange": endpoint(post=everyone(409), json={"deviceCode": "{device_code}"}),
    "api/cli/auth/refresh": endpoint(
        post={...: 401, "mia's refresh token": OK}, json={"refreshToken": "{own_token}"}
    ),
    "api/cli/auth/logout": endpoint(
        post=api(others=OK, ended=OK, turn=401, strangers=401) | {"mia's refresh token": OK},
        json={"refreshToken": "{own_token}"},
    ),
    "api/cli/me": endpoint(get=login_only(others=OK)),
    "api/cli/projects": endpoint(get=api(others=OK), post=api(others=OK), json={"slug": "new"}),
    # MCP. /mcp itself is outside Django: see connectors/test_mcp_grants.py.
    ".well-known/oauth-protected-resource": endpoint(get=everyone(OK)),
    ".well-known/oauth-protected-resource/mcp": endpoint(get=everyone(OK)),
    ".well-known/oauth-authorization-server": endpoint(get=everyone(OK)),
    "oauth/register": endpoint(post=everyone(OK), json={"redirect_uris": ["https://a.example/"]}),
    # Others may open the page for themselves, but Mia's account is not theirs to give.
    "oauth/authorize": Route(SIGNED_IN, ACME, _IN_ACME | _CONSENT, query=_AUTHORIZE),
    "oauth/token": endpoint(
        post=everyone(400), form=_CLIENT | {"grant_type": "refresh_token", "refresh_token": "{own_token}"}
    ),
    "oauth/revoke": endpoint(post=everyone(OK), form=_CLIENT | {"token": "{own_token}"}),
    "connectors/grants/<id:grant_id>/end": Route(post=HOLDER, form={}),
    "connectors/grants/<id:grant_id>/remove": Route(post=HOLDER, form={}),
    # Turns, chats and other people's accounts
    "api/turns": endpoint(post=login_only(others=OK), json=_TURN),
    "api/turns/<id:turn_id>": endpoint(get=login_only(others=404), delete=login_only(others=OK)),
    "api/sessions": endpoint(post=login_only(others=OK), json={"sessions": []}),
    "api/operator/chats": endpoint(get=login_only(others=OK)),
    "api/work/poll": endpoint(post=login_only(others=OK), json={"daemon": "d", "kinds": ["approval"]}),
    "api/work/<id:work_id>/start": endpoint(post=login_only(others=404), json={"daemon": "d"}),
    "api/work/<id:work_id>/finish": endpoint(post=login_only(others=OK), json={"ok": True}),
    "api/turn/link": endpoint(post=_IN_A_CHAT, delete=_IN_A_CHAT),
    "api/cli/link": endpoint(get=login_only(others=OK), query={"contactId": "ct_mia"}),
    "api/cli/link/requests": endpoint(post=login_only(others=OK), json={"contactId": "ct_new"}),
    "api/cli/link/requests/<id:request_id>": endpoint(
        get=login_only(others=404), delete=login_only(others=404), path={"request_id": "{link_request}"}
    ),
    "api/cli/link/unlink": endpoint(post=login_only(others=OK), json={"contactId": "ct_mia"}),
    "link": Route(SIGNED_IN),
    "link/<id:token>": Route(
        page(others=403), page(others=403), {"decision": "approve"}, path={"token": "{link_token}"}
    ),
    "link/<id:link_id>/remove": Route(post=HOLDER, form={}),
    "api/agents/<str:agent>": endpoint(get=login_only(others=OK), delete=login_only(others=OK)),
    "api/agents/<str:agent>/modes/google": endpoint(
        get=api(others=OK), post=api(others=OK), json={"mode": "owner"}
    ),
    "cli/agent-exec": endpoint(post=upstream_api(others=400, mia=400, turn=OK), json=_AGENT_EXEC),
    "connectors/consent/<id:consent_id>": Route(
        HOLDER, HOLDER, {"decision": "approve", "connection": "{connection_id}"}
    ),
    "connectors/consent/<id:consent_id>/remove": Route(
        post=HOLDER, form={}, path={"consent_id": "{given_consent}"}
    ),
    "shared": Route(
        ADMINS,
        ACME_ADMINS,
        _IN_ACME | {"address": "x@acme.example", "manager": "{membership_id}", "access_mode": "full"},
    ),
    "shared/<id:connection_id>": Route(
        post=HOLDER | {"admin": OK}, form={"action": "pause"}, path={"connection_id": "{shared_id}"}
    ),
    # The directory and requests
    "api/cli/library/pins": endpoint(get=login_only(others=OK)),
    "api/cli/library/pins/sync": endpoint(post=login_only(others=OK), json={"agents": []}),
    "api/cli/library/directory": endpoint(get=api(others=OK)),
    "api/cli/library/requests": endpoint(
        get=api(others=OK), post=api(others=404, mia=404), json={"to": _NO_AGENT, "message": "Hello"}
    ),
    "api/cli/library/requests/pull": endpoint(post=login_only(others=OK)),
    "api/cli/library/requests/replies/pull": endpoint(post=login_only(others=OK)),
    "api/cli/library/requests/<id:request_id>": endpoint(get=api(others=404), path=_SENT),
    "api/cli/library/requests/<id:request_id>/cancel": endpoint(post=api(others=404), path=_SENT),
    "api/cli/library/requests/<id:request_id>/reply": endpoint(
        post=login_only(others=404), json={"reply": "Yes"}, path={"request_id": "{received_request}"}
    ),
    "agents": Route(SIGNED_IN),
    "requests": Route(SIGNED_IN),
    "requests/<id:request_id>/cancel": Route(post=HOLDER, form={}, path=_SENT),
    # The Library's pages
    "library": Route(SIGNED_IN),
    _ITEM_PAGE: Route(OF_ACME, OF_ACME_ADMINS, {"action": "archive"}, path=_REVIEWED),
    f"{_ITEM_PAGE}/compare": Route(OF_ACME, path=_REVIEWED),
    f"{_ITEM_PAGE}/proposals/<int:number>": Route(
        OF_ACME, OF_ACME_ADMINS, {"action": "reject", "reason": "No"}, path=_REVIEWED
    ),
    # Themes
    f"{_THEMES}/default": endpoint(get=_ANYONE),
    f"{_THEMES}/check": endpoint(post=_ANYONE, json={"files": [{"path": "theme.json", "content": "{}"}]}),
    f"{_THEMES}/active": endpoint(
        get=_ANYONE,
        post=api(others=OK, turn=403) | {"member's token": 403, "outside owner's token": 404},
        json={"scope": "org", "ref": "org/brand"},
    ),
    "theme/<id:item_id>/<id:digest>.css": Route(OF_ACME, path=_THEME),
    "theme/<id:item_id>/<id:digest>.svg": Route(OF_ACME, path=_THEME),
    # Widgets
    f"{_WIDGETS}/catalog": endpoint(get=_ANYONE),
    f"{_WIDGETS}/check": endpoint(post=_ANYONE, json=_PACKAGE),
    f"{_WIDGETS}/preview": endpoint(post=_ANYONE, json=_PACKAGE),
    f"{_WIDGETS}/scaffold": endpoint(post=_ANYONE, json={"slug": "card"}),
    # Deciding on approvals
    "approvals/drafts": Route(SIGNED_IN, SIGNED_IN, {"decision": "approve"}),
    "connectors/approvals/<id:approval_id>/background": Route(HOLDER),
    # Notifications
    "notifications": Route(SIGNED_IN),
    # With no subscription in the form, those who are let in are told that it is not valid.
    "notifications/devices": Route(None, page(mia=400, others=400) | {"outside owner": 403}, _IN_ACME),
    "notifications/devices/<id:device_id>": Route(None, HOLDER, {"action": "remove"}),
    "notifications/email": Route(None, ACME, _IN_ACME | {"email": "off"}),
    "service-worker.js": Route(everyone(OK)),
    # The log's exports and retention
    "activity/export": Route(None, ACME, _IN_ACME | {"format": "jsonl"}),
    "audit/export": Route(None, ACME_ADMINS, _IN_ACME | {"format": "jsonl"}),
    "audit/retention": Route(None, ACME_ADMINS | {"admin": 403}, _IN_ACME | {"days": "90"}),
    # The Library
    "api/cli/library/<kind:kind>": endpoint(
        get=api(others=OK, strangers=OK), post=_PUBLISHERS, json=library_body("new")
    ),
    "api/cli/library/<kind:kind>/proposals": endpoint(
        get=api(others=OK), post=api(others=OK), json=library_body("new")
    ),
    "api/cli/library/<kind:kind>/<id:slug>": endpoint(get=_READERS),
    _ITEM: endpoint(get=_READERS),
    f"{_ITEM}/proposals": endpoint(get=_READERS | {"stranger's turn": 403}),
    f"{_ITEM}/proposals/<int:number>": endpoint(get=_READERS | {"stranger's turn": 403}),
    f"{_ITEM}/proposals/<int:number>/update": endpoint(
        post=api(others=403) | {"outside owner's token": 404},
        json=library_body(files={"SKILL.md": "Newer"}, base=1),
    ),
    f"{_SKILL}/pins": endpoint(get=login_only(others=OK) | {"outside owner's token": 404}),
    f"{_SKILL}/pin": endpoint(
        post=login_only(others=404) | {"member's token": 403}, json={"agentId": "billing"}
    ),
    f"{_SKILL}/unpin": endpoint(
        post=login_only(others=OK) | {"outside owner's token": 404}, json={"agentId": "billing"}
    ),
    # Cron jobs
    "api/crons": endpoint(
        get=api(others=OK, strangers=OK), post=api(others=OK, turn=ASKS, strangers=403), json=_JOB
    ),
    "api/crons/<id:job_id>": endpoint(
        get=api(others=404, strangers=OK),
        post=api(others=404, strangers=OK),
        json={"description": "Anyone may change this."},
        delete=api(others=404),
    ),
    **{
        f"api/crons/<id:job_id>/{verb}": endpoint(post=api(others=404))
        for verb in ("enable", "disable", "run")
    },
    "api/crons/<id:job_id>/kept": endpoint(
        get=api(others=404, strangers=404), delete=api(others=404, strangers=404)
    ),
    "api/crons/<id:job_id>/restore": endpoint(post=api(others=404, strangers=404)),
    "api/heartbeats": endpoint(get=api(others=OK)),
    "api/heartbeats/<str:agent>": endpoint(get=api(others=OK), post=api(others=OK), json={"enabled": False}),
    "api/heartbeats/<str:agent>/trigger": endpoint(post=api(others=OK)),
    "crons": Route(SIGNED_IN),
    "crons/<id:job_id>": holder_form(action="pause"),
    "crons/kept/<id:version_id>": Route(post=HOLDER, form={"action": "restore"}),
    # Connections
    "connectors": Route(SIGNED_IN),
    "connectors/add": Route(
        post=HOLDER | {"outside owner": 403},
        form=_IN_ACME | {"access_mode": "full", "reconnect": "{connection_id}"},
    ),
    "connect/<id:token>": Route(page(others=403), page(others=403), {}),
    "connectors/google/callback": Route(page(others=403), query={"state": "{state}", "code": "{code}"}),
    "connectors/<id:connection_id>/default": Route(post=HOLDER, form={}),
    "connectors/<id:connection_id>/disconnect": holder_form(),
    **{layer + rest: holder_form(**form) for layer in _LAYERS for rest, form in _LAYER_FORMS.items()},
    "api/cli/connectors/connect/start": endpoint(
        post=api(others=404), json={"provider": "google", "reconnectConnectionId": "{connection_id}"}
    ),
    "api/connectors/<str:wanted>/restrict": endpoint(post=api(others=404), json={"onlyTo": ["acme.example"]}),
    "cli/connect/list": endpoint(get=upstream_api(others=OK)),
    "cli/connect/status/<id:request_id>": endpoint(get=upstream_api(others=404)),
    "cli/connect/show/<str:wanted>": endpoint(get=upstream_api(others=404)),
    "cli/connect/revoke/<str:wanted>": endpoint(post=upstream_api(others=404), json={}),
    # Approvals
    "connectors/waiting": Route(SIGNED_IN),
    "connectors/approvals/<id:approval_id>": holder_form(digest="{digest}", decision="approve"),
    "cli/approvals/<id:approval_id>": endpoint(get=upstream_api(others=404, turn=404, strangers=404)),
    "api/approvals/<id:approval_id>/run": endpoint(post=api(others=400, mia=400, strangers=400)),
    # Tools
    "cli/exec/<str:connection_id>": endpoint(
        post=upstream_api(others=503), json={"capability": "gmail.message.list", "parameters": {}}
    ),
    "api/tools/gmail.label.list": tool({}),
    "api/tools/gmail.message.list": tool({}),
    "api/tools/gmail.message.read": tool({"id": "{message}"}),
    "api/tools/gmail.thread.read": tool({"id": "{message}"}),
    "api/tools/gmail.message.send": tool(MAIL, ASKS),
    "api/tools/gmail.message.reply": tool(_REPLY, ASKS),
    "api/tools/gmail.draft.create": tool(MAIL, ASKS),
    "api/tools/gmail.draft.reply": tool(_REPLY, ASKS),
    "api/tools/gcal.event.list": tool({}),
    "api/tools/gcal.freebusy.query": tool({}),
}
# The pages that list colleagues' addresses, such as the members, or each machine's operator.
DIRECTORIES = {"agents", "audit", "audit/export", "shared", "members", "projects/<id:project_id>"}
DIRECTORIES |= {route for route in ROUTES if route.startswith("machines")}
