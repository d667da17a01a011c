import re

import pytest
from allauth.account.models import EmailAddress

from tests.chats import ChatTurn, ask_to_link, link
from tests.clock import later
from tests.people import text_of

APPROVE = {"decision": "approve"}
WHATSAPP = {"platformIdentities": {"channel": "whatsapp", "platformUserId": "5511987654321@s.whatsapp.net"}}


def binding(mia, contact="ct_1"):
    return mia.machine.get("/api/cli/link", params={"contactId": contact}).json()["binding"]


def test_the_upstream_clients_calls(mia):
    made = ask_to_link(mia, "ct_1", requester={"displayName": "Mia"}, platformIdentities={"channel": "slack"})
    request, url = f"/api/cli/link/requests/{made.json()['request']['id']}", made.json()["approveUrl"]
    assert (made.status_code, made.json()["version"], made.json()["status"], binding(mia)) == (
        201,
        1,
        "pending",
        None,
    )
    assert mia.log_in("laptop").get(request).status_code == 404
    mia.browser.submit(url, APPROVE)
    polled, login = mia.machine.get(request).json(), mia.machine.login
    assert polled["request"]["status"] == "approved" and polled["binding"] == binding(mia)
    ids = [polled["binding"][key] for key in ("consoleUserId", "organizationId", "installationId")]
    assert ids == [login[key]["id"] for key in ("user", "organization", "installation")]
    assert mia.browser.get(url).status_code == 404
    assert ask_to_link(mia, "ct_1").json()["status"] == "already_linked"
    unlinks = [
        mia.machine.post("/api/cli/link/unlink", json={"contactId": "ct_1"}).json()["binding"]
        for _ in range(2)
    ]
    assert unlinks == [polled["binding"], None]


def test_a_request_can_be_replaced_cancelled_denied_or_expire(mia):
    replaced, cancelled, denied, late = (ask_to_link(mia, contact).json() for contact in ("a", "a", "b", "c"))
    mia.machine.delete(f"/api/cli/link/requests/{cancelled['request']['id']}")
    mia.browser.submit(denied["approveUrl"], {"decision": "deny"})
    with later(minutes=10, seconds=1):
        for made, status in (
            (replaced, "cancelled"),
            (cancelled, "cancelled"),
            (denied, "denied"),
            (late, "expired"),
        ):
            assert (
                mia.machine.get(f"/api/cli/link/requests/{made['request']['id']}").json()["request"]["status"]
                == status
            )
            assert mia.browser.submit(made["approveUrl"], APPROVE).status_code == 404


def test_only_a_member_can_link(console, mia):
    outsider = console.member("zed@globex.example", org="globex")
    page = outsider.browser.submit(ask_to_link(mia, "ct_1").json()["approveUrl"], APPROVE)
    assert page.status_code == 403 and mia.email not in page.text and not binding(mia)


def test_a_forwarded_link_needs_the_chats_own_verified_email(mia, bo):
    url = ask_to_link(mia, "ct_1", expectedEmail="BO@acme.example").json()["approveUrl"]
    assert "someone else's chat" in text_of(mia.browser.submit(url, APPROVE))
    EmailAddress.objects.filter(email=bo.email).update(verified=False)
    assert "Verify your address" in bo.browser.submit(url, APPROVE).text and not binding(mia)
    EmailAddress.objects.update(verified=True)
    assert "Chat linked" in bo.browser.submit(url, APPROVE).text


@pytest.mark.parametrize("typed", ["+55 11 98765-4321", "(011) 98765 4321", "005511987654321"])
def test_a_whatsapp_link_needs_the_chats_number_which_the_page_never_shows(mia, typed):
    url = ask_to_link(mia, "ct_1", requester={"displayName": "+55 11 98765-4321"}, **WHATSAPP).json()[
        "approveUrl"
    ]
    assert "4321" not in text_of(mia.browser.get(url))
    for wrong in ("", "4321"):
        assert mia.browser.submit(url, APPROVE | {"number": wrong}).status_code == 400 and not binding(mia)
    assert "Chat linked" in mia.browser.submit(url, APPROVE | {"number": typed}).text


def test_three_wrong_numbers_end_the_link(mia):
    url = ask_to_link(mia, "ct_1", **WHATSAPP).json()["approveUrl"]
    tries = ["+351 912 345 678"] * 3 + ["5511987654321"]
    assert [mia.browser.submit(url, APPROVE | {"number": number}).status_code for number in tries] == [
        400,
        400,
        403,
        404,
    ]


def test_in_a_turn_the_machine_gets_the_link_and_the_agent_never_does(mia, bo):
    turn = ChatTurn(mia, contact={"id": "ct_mia", "email": mia.email})
    assert turn.search().code == "CONNECTOR_SPEAKER_NOT_OWNER"
    asked = turn.http.post("/api/turn/link", json={"contactId": "ct_other"})
    assert asked.json()["status"] == "awaiting_dm" and "http" not in asked.text
    assert turn.http.post("/api/cli/link/requests", json={"contactId": "ct_mia"}).status_code == 403
    [message] = mia.machine.get(f"/api/turns/{turn.opened['id']}").json()["privateMessages"]
    url = re.search(r"http\S+", message["text"])[0]
    assert message["contactId"] == "ct_mia" and bo.browser.submit(url, APPROVE).status_code == 403
    mia.browser.submit(url, APPROVE)
    assert turn.search().ok and turn.http.post("/api/turn/link").json()["status"] == "already_linked"
    assert [turn.http.delete("/api/turn/link").json()["status"] for _ in range(2)] == [
        "unlinked",
        "not_linked",
    ]
    assert not turn.search().ok and binding(mia, "ct_bo")
    for no_chat in (mia.machine, ChatTurn(mia, "operator", "dm", "ct_bo").http):
        assert no_chat.delete("/api/turn/link").json()["error"]["code"] == "CONTACT_REQUIRED"


def test_a_link_holds_on_its_own_machine_and_can_be_removed(mia):
    link(mia, "ct_mia", mia)
    turn = ChatTurn(mia, contact="ct_mia")
    mia.machine = mia.log_in("laptop")
    assert turn.search().ok and not ChatTurn(mia, contact="ct_mia").search().ok
    mia.browser.submit(re.search(r'action="(/link/[^"]+)"', mia.browser.get("/link").text)[1])
    assert not turn.search().ok


def test_a_write_in_someone_elses_turn_is_theirs(mia, bo):
    def create(contact):
        return mia.machine.post(
            "/api/cli/projects", json={"slug": "site"}, headers={"x-ravi-actor-contact": contact}
        )

    assert create("ct_x").json()["error"]["code"] == "ACTOR_NOT_LINKED"
    assert create("ct_bo").ok and bo.machine.get("/api/cli/projects").json()["projects"]
