"""Linking, consent, sharing and joining in Chromium, at a phone's width."""

from tests.chats import ChatTurn, ask_to_link, link, set_mode
from tests.factories import PASSWORD
from tests.journeys.pages import follow, press, shows


def test_linking_a_chat(sign_in, mia):
    url = ask_to_link(mia, "slack", expectedEmail=mia.email).json()["approveUrl"]
    page = sign_in(mia, at=url, heading="Link this chat")
    shows(page, "Whoever writes in that chat will count as you")
    press(page, "Approve")
    shows(page, "Chat linked")
    assert ChatTurn(mia, contact="slack").search().ok
    page.locator("header summary").click()
    follow(page, "Linked chats")
    page.get_by_role("button", name="Remove").click()
    shows(page, "No chat is linked.")
    assert ChatTurn(mia, contact="slack").search().code == "CONNECTOR_SPEAKER_NOT_OWNER"

    whatsapp = {"channel": "whatsapp", "platformUserId": "5511987654321@s.whatsapp.net"}
    page.goto(ask_to_link(mia, "phone", platformIdentities=whatsapp).json()["approveUrl"])
    number = page.get_by_label("Your own phone number")
    number.fill("+55 11 90000-0000")
    press(page, "Approve")
    shows(page, "That is not this chat's number.")
    assert "status of 400" in page.errors.pop()
    number.fill("(11) 98765-4321")
    number.press("Enter")
    shows(page, "Chat linked")
    assert ChatTurn(mia, contact="phone").search().ok


def test_consent_with_an_account_connected_on_the_way(sign_in, console, google, mia):
    ben = console.member("ben@acme.example").connected()
    other = google.add_account("sales@acme.example")
    other.add_message(subject="For Ben")
    assert set_mode(mia.machine, "person_asking").ok
    link(mia, "ben-chat", ben)
    turn = ChatTurn(mia, contact="ben-chat")
    page = sign_in(ben, javascript=False, at=turn.search().details["consentUrl"], heading="Let this agent")
    shows(page, "You are trusting mia@acme.example.")
    press(page, "Connect another account")
    page.get_by_label(other.email).check()
    press(page, "Allow")
    shows(page, "Let this agent use your Gmail?")
    page.get_by_role("radio", name=other.email).check()
    press(page, "Approve")
    shows(page, "Agent allowed")
    assert turn.subjects() == ["For Ben"]

    follow(page, "Connectors")
    shows(page, "Run by mia@acme.example")
    page.get_by_role("button", name="Remove desk").click()
    shows(page, "It can no longer use your account.")
    assert turn.search().code == "CONNECTOR_CONSENT_REQUIRED"


def test_sharing_an_account(sign_in, console, google, mia):
    ben, support = console.member("ben@acme.example"), google.add_account("support@acme.example")
    page = sign_in(mia, at="/limits", heading="Limits")
    page.get_by_label("Allow shared accounts").check()
    press(page, "Save limits")
    follow(page, "Shared")
    page.get_by_label("Its address").fill(support.email)
    page.get_by_label("Manager").select_option(label=ben.email)
    press(page, "Continue to Google")
    page.get_by_label(support.email).check()
    press(page, "Allow")
    shows(page, "Managed by ben@acme.example")
    page.get_by_label("The agent's id").fill("desk")
    press(page, "Share")
    shows(page, "ravi connectors mode desk google shared --execute")

    assert set_mode(mia.machine, "shared").ok
    turn = ChatTurn(mia, contact="stranger")
    assert turn.search().code == "CONNECTOR_TOOL_BLOCKED"
    asked, managers_page = turn.send(), sign_in(ben)
    follow(managers_page, "Review")
    shows(managers_page, support.email)
    press(managers_page, "Approve")
    shows(managers_page, "Approved.")
    assert turn.send(approval=asked.approval_id).ok and len(support.sent) == 1

    press(page, "Pause")
    shows(page, "Resume")
    assert not turn.send().ok and turn.chat_line == "I can't use the shared Gmail account right now."


def test_inviting_accepting_and_removing_a_member(sign_in, new_page, console):
    page = sign_in(console.member("olga@acme.example", role="owner"), at="/members", heading="Members")
    follow(page, "Invite people")
    page.get_by_label("Email addresses").fill("Ana <ana@acme.example>")
    press(page, "Invite")
    shows(page, "ana@acme.example")
    press(page, "Show links to copy")

    anas_page = new_page()
    anas_page.goto(page.get_by_label("Address and link").input_value().split()[1])
    shows(anas_page, "Join Acme")
    anas_page.get_by_label("Your name").fill("Ana")
    anas_page.get_by_label("Choose a password").fill(PASSWORD)
    press(anas_page, "Join")
    shows(anas_page, "Connect your Gmail")

    follow(page, "Members")
    follow(page, "Remove ana@acme.example")
    press(page, "Remove")
    shows(page, "ana@acme.example is removed.")
    assert "Your connections" not in anas_page.request.get("/connectors").text()
