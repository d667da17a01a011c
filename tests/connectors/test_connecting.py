from urllib.parse import parse_qs, urlsplit

import pytest

from connectors.google import scopes
from demo.google import Fault
from tests.clock import later
from tests.people import ALWAYS, at_once, text_of


@pytest.fixture
def ana(console, google):
    google.add_account("ana@acme.example")
    return console.member("ana@acme.example")


def start(person, **body):
    return person.machine.post(
        "/api/cli/connectors/connect/start", json={"provider": "google", **body}
    ).json()


def status(person, started):
    return person.machine.get(f"/cli/connect/status/{started['pendingGrantId']}").json()


def to_google(person, started):
    return person.browser.submit(started["connectUrl"], allow_redirects=False).headers["Location"]


def operations(google):
    return [name for request in google.requests for name in request.operations]


def test_connecting_from_the_terminal(ana, google):
    started = start(ana, displayName="Work mail")
    assert status(ana, started)["status"] == "pending"
    assert "Continue to Google" in ana.browser.read(started["connectUrl"])
    callback = google.consent(to_google(ana, started), ana.email)
    assert "is connected" in ana.browser.read(callback)

    [connection] = ana.connections()
    assert (status(ana, started)["status"], status(ana, started)["connectorId"]) == (
        "consumed",
        connection["id"],
    )
    expected = {
        "displayName": "Work mail",
        "externalAccountLogin": ana.email,
        "status": "active",
        "accessMode": "full",
    }
    assert expected.items() <= connection.items()
    shown = ana.machine.get(f"/cli/connect/show/{connection['id']}").json()["connection"]
    assert "gmail.message.send" in shown["capabilities"]
    assert ana.browser.get(callback).status_code == ana.browser.get(started["connectUrl"]).status_code == 400


def test_the_link_is_its_starters_alone(console, ana):
    started = start(ana)
    page = console.member("bo@acme.example").browser.get(started["connectUrl"])
    assert page.status_code == 403 and "not yours" in page.text and "Continue" not in page.text
    assert status(ana, started)["status"] == "rejected"
    assert ana.browser.get(started["connectUrl"]).status_code == 400


def test_googles_page_forwarded_to_someone_else_connects_nothing(console, ana, google):
    bo = console.member("bo@acme.example")
    google.add_account(bo.email)
    callback = google.consent(to_google(ana, start(ana)), bo.email)
    assert bo.browser.get(callback).status_code == 403
    assert not ana.browser.get(callback).ok
    assert ana.connections() == bo.connections() == []


def test_the_link_lasts_ten_minutes(ana, google):
    started = start(ana)
    callback = google.consent(to_google(ana, started), ana.email)
    with later(minutes=10, seconds=1):
        assert "expired" in ana.browser.read(started["connectUrl"])
        assert "expired" in ana.browser.read(callback)
        assert status(ana, started)["status"] == "expired"


def test_a_denied_consent_says_so(ana, google):
    started = start(ana)
    assert "You cancelled" in ana.browser.read(google.consent(to_google(ana, started), ana.email, deny=True))
    assert status(ana, started)["status"] == "rejected" and "You cancelled" in status(ana, started)["message"]


def test_unticked_scopes_are_named_and_respected(ana, google):
    assert "Every permission was unticked" in text_of(ana.connect(scopes=[]))
    assert ana.connections() == []
    page = ana.connect(scopes=[scopes.READ_MAIL, scopes.DRAFT_MAIL])
    assert "did not allow sending mail, reading the calendar" in text_of(page)
    google.requests.clear()
    refused = ana.agent().send()
    assert (refused.code, refused.details["missingScope"]) == (
        "CONNECTOR_PERMISSION_REQUIRED",
        scopes.SEND_MAIL,
    )
    assert not google.requests
    assert ana.agent().search().ok


def test_read_only_cannot_send_until_writing_is_allowed(ana, google):
    google_page = to_google(ana, start(ana, accessMode="read_only"))
    assert set(parse_qs(urlsplit(google_page).query)["scope"][0].split()) == set(scopes.READ_ONLY)
    ana.browser.get(google.consent(google_page, ana.email))
    refused, [connection] = ana.agent().send(), ana.connections()
    assert (refused.code, refused.details["accessMode"]) == ("CONNECTOR_PERMISSION_REQUIRED", "read_only")

    ana.browser.get(
        google.consent(to_google(ana, start(ana, reconnectConnectionId=connection["id"])), ana.email)
    )
    assert ana.connections()[0]["accessMode"] == "read_only"
    assert "Allow writing" in ana.browser.read("/connectors")
    ana.connect(reconnect=connection["id"], access_mode="full")
    assert [(c["id"], c["accessMode"]) for c in ana.connections()] == [(connection["id"], "full")]
    assert ana.agent().send().code == "CONNECTOR_APPROVAL_REQUIRED"


def test_reconnecting_with_another_account_adds_a_connection(mia, google):
    google.add_account("mia@home.example")
    mia.connect("mia@home.example", reconnect=mia.connection_id)
    accounts = {c["externalAccountLogin"]: c["id"] for c in mia.connections()}
    assert accounts[mia.email] == mia.connection_id != accounts["mia@home.example"]


def test_the_default_is_used_while_active_and_otherwise_the_newest(mia, google):
    mia.mailbox.add_message(subject="work")
    google.add_account("mia@home.example").add_message(subject="home")
    mia.connect("mia@home.example")
    agent = mia.agent()
    assert agent.subjects() == ["home"]
    mia.browser.submit(f"{mia.settings_page}/default")
    assert agent.subjects() == ["work"]
    mia.mailbox.revoke_grant()
    assert agent.search().code == "CONNECTOR_REAUTH_REQUIRED"
    assert agent.subjects() == ["home"]


def test_with_no_connection_the_agent_is_told_where_to_add_one(console, ana):
    answer = ana.agent().search()
    assert (answer.code, answer.details["connectorsUrl"]) == (
        "CONNECTOR_CONNECTION_REQUIRED",
        f"{console.url}/connectors",
    )


def test_a_dead_grant_asks_to_reconnect(mia, agent):
    mia.mailbox.revoke_grant()
    answer = agent.search()
    assert answer.code == "CONNECTOR_REAUTH_REQUIRED" and mia.connection_id in answer.details["reconnectLink"]
    assert mia.connections()[0]["requiresReauth"]
    assert agent.send().code == "CONNECTOR_REAUTH_REQUIRED"
    mia.connect(reconnect=mia.connection_id)
    assert agent.search().ok


def test_the_wrong_client_for_a_while_loses_no_token(mia, google):
    mia.mailbox.expire_access_tokens()
    google.fail("token", Fault(status=401, reason="unauthorized_client"))
    assert mia.agent().search().code == "CONNECTOR_REAUTH_REQUIRED"
    assert mia.agent().search().ok


@pytest.mark.parametrize("fault", [Fault(drop="before"), Fault(status=500), Fault(status=429)])
def test_a_network_error_never_kills_a_connection(mia, google, fault):
    mia.mailbox.expire_access_tokens()
    google.fail("token", fault)
    assert mia.agent().search().code == "SERVER_UNAVAILABLE"
    assert mia.connections()[0]["status"] == "active"
    assert mia.agent().search().ok


def test_a_wrong_client_secret_or_token_key_kills_no_connection(mia, google, settings):
    mia.mailbox.expire_access_tokens()
    settings.GOOGLE_CLIENT_SECRET = "wrong"
    assert mia.agent().search().code == "CONNECTOR_NOT_CONFIGURED"
    settings.GOOGLE_CLIENT_SECRET = google.client_secret
    right, settings.TOKEN_KEY = settings.TOKEN_KEY, "A" * 43
    assert "RAVI_TOKEN_KEY" in mia.agent().search().message
    settings.TOKEN_KEY = right
    assert mia.agent().search().ok


def test_one_refresh_runs_at_a_time(mia, google):
    agent = mia.agent()
    mia.mailbox.expire_access_tokens()
    google.requests.clear()
    google.latency = 0.05
    assert all(answer.ok for answer in at_once(10, agent.search))
    assert operations(google).count("token") == 1


def test_the_refresh_token_outlives_refreshes_that_do_not_repeat_it(mia):
    for _ in range(2):
        mia.mailbox.expire_access_tokens()
        assert mia.machine.post("/api/tools/gmail.message.list").json()["refreshed"]
    assert not mia.machine.post("/api/tools/gmail.message.list").json()["refreshed"]


def test_revoking_stops_everything_at_once(mia, google):
    agent = mia.agent(via="upstream")
    asked = agent.send()
    assert mia.machine.post(f"/cli/connect/revoke/{mia.connection_id}").json() == {"revoked": True}
    assert "revoke" in operations(google) and mia.connections() == []
    assert (
        mia.machine.get(f"/cli/connect/show/{mia.connection_id}").json()["connection"]["status"]
        == "revoked_by_user"
    )
    assert mia.machine.get(f"/cli/approvals/{asked.approval_id}").json()["status"] == "expired"
    reply = mia.machine.post(f"/cli/exec/{mia.connection_id}", json={"capability": "gmail.message.list"})
    assert (reply.status_code, reply.json()["error"]) == (503, "connector_unavailable")


def test_google_is_told_only_when_an_accounts_last_connection_goes(console, mia, google):
    elsewhere = console.member(mia.email, org="globex")
    elsewhere.connect()
    mia.browser.submit(f"{mia.settings_page}/disconnect")
    assert "revoke" not in operations(google)
    assert elsewhere.agent().search().ok

    google.fail("revoke", Fault(status=503))
    last = elsewhere.connections()[0]["id"]
    elsewhere.machine.post(f"/cli/connect/revoke/{last}")
    assert (
        elsewhere.machine.get(f"/cli/connect/show/{last}").json()["connection"]["status"] == "revoke_pending"
    )
    console.sweep()
    assert (
        elsewhere.machine.get(f"/cli/connect/show/{last}").json()["connection"]["status"] == "revoked_by_user"
    )


def test_revoking_with_a_token_is_no_way_to_shed_rules(mia):
    mia.set_tools(ALWAYS | {"gmail.message.list": "blocked"})
    mia.machine.post(f"/cli/connect/revoke/{mia.connection_id}")
    mia.connect()
    assert mia.agent().search().code == "CONNECTOR_TOOL_BLOCKED"
    mia.browser.submit(f"{mia.settings_page}/disconnect")
    mia.connect()
    assert mia.agent().send().code == "CONNECTOR_APPROVAL_REQUIRED" and mia.agent().search().ok
