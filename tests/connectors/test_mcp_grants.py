import re

import pytest
from django.utils import timezone

from connectors.mcp import grants
from connectors.models import Connection, Grant
from organizations.models import Membership
from tests.assistants import Assistant
from tests.clock import later
from tests.people import ALWAYS, MAIL, Http, text_of


def test_the_bare_address_leads_a_client_to_everything(console):
    http = Http(console.url)
    challenge = http.post("/mcp", json={})
    assert challenge.status_code == 401
    resource = http.get(
        re.search(r'resource_metadata="([^"]+)"', challenge.headers["WWW-Authenticate"])[1]
    ).json()
    assert resource["resource"] == f"{console.url}/mcp"
    server = http.get(f"{resource['authorization_servers'][0]}/.well-known/oauth-authorization-server").json()
    assert (server["issuer"], server["code_challenge_methods_supported"]) == (console.url, ["S256"])
    assert http.options(server["token_endpoint"]).headers["Access-Control-Allow-Origin"] == "*"
    by_name = console.url.replace("127.0.0.1", "localhost")
    assert http.get(f"{by_name}/.well-known/oauth-protected-resource").json()["resource"] == f"{by_name}/mcp"


def test_the_consent_page_does_not_vouch_for_a_name(mia):
    assistant = Assistant(mia, "Claude \u202e<b>", "evil://claude.ai/back", scope="openid anything")
    page = assistant.consent_page(scope="openid", prompt="none", resource=None)
    assert "Claude b Unverified Access goes to evil://" in text_of(page) and "claude.ai" not in text_of(page)
    back = assistant.consent(page)
    assert (back["state"], back["iss"]) == ("s1", assistant.url)
    assert assistant.exchange(back["code"]).ok
    assert "Agent “Claude b” (unverified name) at evil://" in mia.browser.read(
        assistant.send().details["approvalUrl"]
    )


@pytest.mark.parametrize(
    "metadata",
    [
        {"redirect_uris": ["http://assistant.example/back"]},
        {"redirect_uris": ["javascript:alert(1)"]},
        {"redirect_uris": ["https://claude.ai@evil.example/"]},
        {"redirect_uris": ["https://a.example/\nhttps://b.example/"]},
        {"redirect_uris": ["https://clаude.ai/"]},
        {"redirect_uris": "https://a.example/"},
        {"redirect_uris": [f"https://a.example/{n}" for n in range(11)]},
        {"grant_types": ["client_credentials"]},
        {"client_name": "x" * 30_000},
    ],
)
def test_a_bad_registration_is_refused(mia, metadata):
    reply = Assistant(mia, **metadata).registration
    assert reply.status_code == 400 and reply.json()["error"].startswith("invalid_")


def test_a_code_needs_its_verifier_and_works_once(mia):
    assistant = Assistant(mia)
    assert assistant.consent_page(code_challenge=None).status_code == 400
    assert "error=" in assistant.consent_page(code_challenge_method="plain").headers["Location"]
    assert "error=" in assistant.consent_page(response_type="token").headers["Location"]
    assert "not valid" in assistant.consent_page(redirect_uri="https://evil.example/").text
    code = assistant.consent()["code"]
    assert assistant.exchange(code, code_verifier="x" * 50).status_code == 400
    assert assistant.exchange(code).ok and assistant.search().ok
    assert assistant.exchange(code).status_code == 400


def test_a_client_with_a_secret_needs_it_and_pkce_too(mia):
    assistant = Assistant(mia, token_endpoint_auth_method="client_secret_post")
    assert assistant.consent_page(code_challenge=None).status_code == 400
    code = assistant.consent()["code"]
    assert assistant.exchange(code).status_code == 401
    assert assistant.exchange(code, client_secret=assistant.registration.json()["client_secret"]).ok


def test_denying_or_choosing_no_account_grants_nothing(mia):
    assistant = Assistant(mia)
    assert assistant.consent(action="deny")["error"] == "access_denied"
    assert "Choose at least one account" in assistant.consent(connections=[]).text
    assert "No assistant has been allowed" in mia.browser.read("/connectors")


def test_a_token_is_for_this_mcp_and_works_nowhere_else(mia):
    assistant = Assistant(mia)
    assert "not valid" in assistant.consent_page(resource="https://other.example/mcp").text
    code = assistant.consent()["code"]
    assert assistant.exchange(code, resource="https://other.example/mcp").json()["error"] == "invalid_target"
    assistant.exchange(code)
    bearer = {"Authorization": f"Bearer {assistant.tokens['access_token']}"}
    assert assistant.http.post("/api/tools/gmail.message.list", headers=bearer).status_code == 401
    for other in (assistant.tokens["refresh_token"], mia.machine.login["refreshToken"], code):
        assert assistant.rpc("tools/list", headers={"Authorization": f"Bearer {other}"}).status_code == 401
    for origin in ("https://evil.example", "http://[", "null"):
        assert assistant.rpc("tools/list", headers={"Origin": origin}).status_code == 403
    assert assistant.rpc("tools/list", headers={"Host": "evil.example"}).status_code == 403


def test_a_grant_has_only_the_accounts_that_were_chosen(console, mia, google):
    google.add_account("mia@home.example").add_message(subject="home")
    mia.connect("mia@home.example")
    home = mia.connections()[0]["id"]
    foreign = console.member("bo@acme.example").connected().connection_id
    assistant = Assistant(mia).allowed(connections=[mia.connection_id, foreign])
    assert assistant.subjects() == []
    answers = [assistant.call("gmail.message.list", connector=one) for one in (home, foreign, "no@x.example")]
    assert answers[0].code == "NOT_FOUND" and answers[0] == answers[1] == answers[2]
    assert "home" not in assistant.rpc("server/discover").text
    assert (
        mia.browser.submit(assistant.settings_page.replace(mia.connection_id, home), ALWAYS).status_code
        == 404
    )


def test_the_page_picks_among_a_persons_organizations(console, mia):
    elsewhere = console.member(mia.email, org="globex")
    elsewhere.connect()
    assistant = Assistant(mia)
    link = re.search(r'href="(\?[^"]+)">Use Globex', assistant.consent_page().text)[1].replace("&amp;", "&")
    page = mia.browser.get(f"/oauth/authorize{link}")
    assert assistant.exchange(
        assistant.consent(page, connections=[elsewhere.connections()[0]["id"]])["code"]
    ).ok
    assistant.search()
    elsewhere.browser.submit("/organizations/switch", {"organization": elsewhere.membership.organization_id})
    assert "Search mail" in elsewhere.browser.read("/activity")
    assert "Search mail" not in mia.browser.read("/activity")


@pytest.mark.parametrize(
    ("preset", "send", "draft"),
    [
        ("read_only", "CONNECTOR_TOOL_BLOCKED", "CONNECTOR_TOOL_BLOCKED"),
        ("draft_only", "CONNECTOR_TOOL_BLOCKED", None),
        ("ask", "CONNECTOR_APPROVAL_REQUIRED", "CONNECTOR_APPROVAL_REQUIRED"),
    ],
)
def test_the_preset_narrows_the_account(mia, preset, send, draft):
    mia.set_tools(ALWAYS)
    assistant = Assistant(mia).allowed(preset=preset)
    assert (assistant.send().code, assistant.call("gmail.draft.create", MAIL).code) == (send, draft)


def test_asking_again_keeps_an_assistants_rules_and_ends_its_old_tokens(mia):
    assistant = Assistant(mia).allowed()
    mia.set_recipients("", page=assistant.settings_page)
    old = assistant.tokens
    assert assistant.allowed().send().code == "CONNECTOR_TOOL_BLOCKED"
    assert assistant.refresh(old["refresh_token"]).json()["error"] == "invalid_grant"
    assert mia.browser.get("/connectors").text.count(">Remove<") == 1


def test_remove_ends_tokens_and_waiting_approvals_at_once(mia):
    assistant = Assistant(mia).allowed()
    assert "not used yet" in mia.browser.read("/connectors").split("Agents that can use")[1]
    assistant.send()
    page = mia.browser.get("/connectors")
    assert "At assistant.example · used" in text_of(page)
    mia.browser.submit(re.search(r'action="([^"]+/remove)"', page.text)[1])
    assert assistant.search().status == 401 and assistant.refresh().status_code == 400
    assert "Nothing is waiting" in mia.browser.read("/connectors")


def test_a_grant_ends_with_its_membership(mia):
    assistant = Assistant(mia).allowed()
    Membership.objects.update(ended_at=timezone.now())
    assert assistant.search().status == 401 and assistant.refresh().status_code == 400


def test_a_client_that_signs_out_or_goes_quiet_leaves_the_list(console, mia):
    leaving, _quiet = Assistant(mia, "leaving").allowed(), Assistant(mia, "quiet").allowed()
    leaving.http.post(
        "/oauth/revoke", {"client_id": leaving.client_id, "token": leaving.tokens["refresh_token"]}
    )
    assert "leaving" not in mia.browser.read("/connectors") and leaving.search().status == 401
    with later(days=31):
        console.sweep()
        mia.browser.sign_in(mia.email)
        assert "No assistant has been allowed" in mia.browser.read("/connectors")


def test_admins_limit_redirect_hosts(mia):
    earlier = Assistant(mia).allowed()
    mia.set_limits(
        more={
            "only_these_hosts": "on",
            "redirect_hosts": "https://Claude.ai/api/callback, localhost;cursor://",
        }
    )
    assert earlier.search().status == 403
    for redirect in ("https://assistant.example/", "https://sub.claude.ai/", "evil://claude.ai/"):
        assistant = Assistant(mia, redirect=redirect)
        assert "does not allow assistants" in assistant.consent_page().text
        assert assistant.consent().status_code == 403
    for redirect in ("https://claude.ai/x", "http://127.0.0.1:4567/cb", "cursor://anysphere.cursor/oauth"):
        assert Assistant(mia, redirect=redirect).allowed().search().ok
    assert "assistants from claude.ai, localhost, cursor://" in mia.browser.read("/audit")


def test_signing_out_is_no_way_to_shed_rules(mia):
    assistant = Assistant(mia).allowed()
    mia.set_recipients("", page=assistant.settings_page)
    assistant.http.post(
        "/oauth/revoke", {"client_id": assistant.client_id, "token": assistant.tokens["refresh_token"]}
    )
    assert assistant.allowed().send().code == "CONNECTOR_TOOL_BLOCKED"


def test_a_grant_removed_in_the_middle_of_a_call_does_not_lose_its_limits(mia, monkeypatch):
    mia.set_tools(ALWAYS)
    assistant, pick = Assistant(mia).allowed(preset="read_only"), Connection.objects.in_order_of_choice

    def pick_then_remove(*arguments):
        connections = pick(*arguments)
        grants.remove(Grant.objects.get().agent)
        return connections

    monkeypatch.setattr(Connection.objects, "in_order_of_choice", pick_then_remove)
    assert assistant.send().code == "NOT_FOUND" and not mia.mailbox.sent


def test_broken_addresses_and_ids_get_an_oauth_error(mia):
    assistant = Assistant(mia)
    assert assistant.consent_page(resource="http://[x").status_code == 400
    assert assistant.consent_page(client_id="a\0b").status_code in {200, 400}
    assert assistant.exchange("code", resource="http://[x").json()["error"] == "invalid_request"
    form = {"grant_type": "refresh_token", "refresh_token": "x"}
    assert assistant.http.post("/oauth/token", form, auth=("a\0b", "secret")).status_code in {400, 401}


def test_the_why_page_explains_an_assistant_by_its_own_grant(mia):
    assistant = Assistant(mia).allowed(preset="read_only")
    why = f"{mia.settings_page}/why?agent={Grant.objects.get().agent_id}&tool="
    assert assistant.call("gmail.label.list").ok
    assert "It would run without asking." in mia.browser.read(why + "gmail.label.list")
    assert "This tool is blocked for this agent." in mia.browser.read(why + "gmail.message.send")
