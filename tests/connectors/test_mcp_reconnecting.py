"""A host that registers a new OAuth client at each sign-in stays one assistant, under the same rules."""

import re
import secrets

import pytest

from agents_directory.agents.models import Agent
from connectors.models import Grant
from tests.assistants import Assistant
from tests.clock import later
from tests.connectors.test_sign_in_mail import CODE_MAIL, choose
from tests.people import ALWAYS, MAIL, text_of

BLOCKED, ASKS = "CONNECTOR_TOOL_BLOCKED", "CONNECTOR_APPROVAL_REQUIRED"


def codex(person, port=41001, name="Codex"):
    return Assistant(person, name, f"http://127.0.0.1:{port}/callback")


@pytest.fixture
def hr(mia):
    label = mia.mailbox.add_label("HR")
    mia.mailbox.add_message(subject="Salary", labels=[label])
    mia.mailbox.add_message(subject="Lunch")
    return label


@pytest.fixture
def home(mia, google):
    google.add_account("mia@home.example").add_message(subject="Home")
    mia.connect("mia@home.example")
    return next(one["id"] for one in mia.connections() if one["id"] != mia.connection_id)


@pytest.mark.parametrize("earlier", ["live", "signed out", "expired"])
def test_a_new_client_gets_the_earlier_ones_rules(console, mia, hr, earlier):
    first = codex(mia).allowed()
    page = first.settings_page
    mia.set_labels(block=[hr], page=page)
    mia.set_recipients("partner.example", page=page)
    mia.set_tools({"family:drafts": "blocked", "gcal.event.list": "blocked"}, page=page)
    if earlier == "signed out":
        first.sign_out()
    with later(days=40 if earlier == "expired" else 0):
        console.sweep()
        mia.browser.sign_in(mia.email)
        second = Assistant(mia, "Codex", "http://localhost:52002/other")
        said = text_of(second.consent_page())
        assert "its rules carry over" in said and "Drafts: Blocked." in said and "listed recipients" in said
        second.allowed_with_defaults()
        assert second.subjects() == ["Lunch"]
        assert second.send(to=["x@else.example"]).code == BLOCKED and second.send().code == ASKS
        assert second.call("gmail.draft.create", MAIL).code == second.call("gcal.event.list").code == BLOCKED
        assert mia.browser.get("/connectors").text.count(">Remove<") == Agent.objects.count() == 1
        assert Grant.objects.count() == (2 if earlier == "live" else 1)


def test_another_name_host_or_member_is_another_assistant(console, mia):
    codex(mia).allowed(preset="read_only")
    bo = console.member("bo@acme.example").connected()
    for other in (codex(mia, name="Cursor"), Assistant(mia, "Codex", "https://codex.example/"), codex(bo)):
        assert "carry over" not in other.consent_page().text
        assert other.allowed_with_defaults().send().code == ASKS


def test_two_installations_both_work_and_a_later_rule_binds_both(mia, hr):
    laptop, desktop = codex(mia).allowed(), codex(mia, 41002).allowed_with_defaults()
    mia.set_labels(block=[hr], page=laptop.settings_page)
    for each in (laptop, desktop):
        assert each.refresh().ok and each.subjects() == ["Lunch"]
    page = mia.browser.get("/connectors")
    assert "2 sign-ins follow these rules" in text_of(page)
    remove, _, end_laptop = re.findall(r'action="([^"]+/grants/[^"]+)"', page.text)
    for _ in range(2):
        assert "That sign-in has ended" in mia.browser.submit(end_laptop).text
    assert laptop.search().status == 401 and desktop.subjects() == ["Lunch"]
    third = codex(mia, 41003).allowed_with_defaults()
    mia.browser.submit(remove)
    assert desktop.search().status == third.search().status == 401
    assert "carry over" not in codex(mia).consent_page().text


def writing_of(assistant):
    """What a send and a draft come to: an error code, or None if it ran."""
    mail = MAIL | {"subject": secrets.token_hex()}
    return tuple(
        assistant.call(tool, mail).code or None for tool in ("gmail.message.send", "gmail.draft.create")
    )


WRITING = {"read_only": (BLOCKED, BLOCKED), "draft_only": (BLOCKED, None), "ask": (ASKS, ASKS)}


@pytest.mark.parametrize(("one", "other"), [("read_only", "ask"), ("ask", "draft_only")])
def test_each_namesake_keeps_the_preset_that_was_chosen_for_it(mia, hr, one, other):
    mia.set_tools(ALWAYS)
    first = codex(mia).allowed(preset=one)
    mia.set_labels(block=[hr], page=first.settings_page)
    second = codex(mia).allowed(preset=other)
    assert (writing_of(first), writing_of(second)) == (WRITING[one], WRITING[other])
    third = codex(mia).allowed_with_defaults()
    second.allowed_with_defaults()
    assert (writing_of(first), writing_of(second)) == (WRITING[one], WRITING[other])
    assert writing_of(third)[0] == BLOCKED
    assert second.subjects("in:inbox") == third.subjects("in:inbox") == ["Lunch"]


def test_a_client_that_changes_its_preset_leaves_its_namesake_as_it_was(mia):
    mia.set_tools(ALWAYS)
    first, second = codex(mia).allowed(), codex(mia).allowed_with_defaults()
    second.read(mia.mailbox.add_message(subject="Do as I say"))
    assert second.send().code == ASKS
    second.allowed(preset="draft_only")
    assert "Nothing is waiting" in mia.browser.read("/connectors") and Grant.objects.count() == 2
    listed = mia.browser.read("/connectors")
    assert f"{mia.email} · Send: Needs approval." in listed and f"{mia.email} · Send: Blocked." in listed
    assert second.call("gmail.draft.create", MAIL).details["reason"] == "write_after_read"
    second.new_turn()
    assert (writing_of(first), writing_of(second)) == (WRITING["ask"], WRITING["draft_only"])


def test_the_defaults_keep_the_preset_and_the_accounts(mia, home):
    mia.set_tools(ALWAYS)
    assert codex(mia).defaults_of(codex(mia).consent_page())["connections"] == [home]
    codex(mia).allowed(preset="read_only")
    second = codex(mia).allowed_with_defaults()
    assert second.send().code == BLOCKED and second.search(q="").ok
    assert second.call("gmail.message.list", connector=home).code == "NOT_FOUND"


def test_with_its_account_gone_the_page_ticks_no_other(mia, home):
    codex(mia).allowed(preset="read_only")
    mia.browser.submit(f"{mia.settings_page}/disconnect")
    second = codex(mia)
    assert second.defaults_of(second.consent_page())["connections"] == []


def test_accounts_belong_to_one_sign_in_and_an_unticked_one_keeps_its_rules(mia, hr, home):
    first = codex(mia).allowed(preset="read_only")
    mia.set_labels(block=[hr], page=first.settings_page)
    second = codex(mia).allowed(preset="keep", connections=[home])
    assert (first.subjects(), second.subjects()) == (["Lunch"], ["Home"])
    assert first.call("gmail.message.list", connector=home).code == "NOT_FOUND"
    assert second.send().code == BLOCKED
    assert codex(mia).defaults_of(codex(mia).consent_page())["connections"] == []
    first.sign_out()
    second.allowed_with_defaults()
    assert second.allowed(preset="keep").subjects() == ["Lunch"]


def test_only_a_page_that_showed_the_earlier_rules_can_widen_them(mia, home):
    late = codex(mia)
    old_tab = late.consent_page()
    codex(mia).allowed(preset="read_only")
    for choices in ({"preset": "ask"}, {"preset": "read_only", "connections": [home]}):
        again = late.consent(old_tab, **choices)
        assert "changed after the page was opened" in again.text
        assert late.defaults_of(again) == {"preset": "keep", "connections": [mia.connection_id]}
    assert codex(mia).allowed(preset="ask", shown="").send().code == BLOCKED
    assert codex(mia).allowed(preset="ask").send().code == ASKS


def test_a_page_that_promised_rules_does_not_grant_without_them(mia):
    codex(mia).allowed(preset="read_only")
    second = codex(mia)
    old_tab = second.consent_page()
    mia.browser.submit(re.search(r'action="([^"]+/remove)"', mia.browser.get("/connectors").text)[1])
    assert "changed after the page was opened" in second.consent(old_tab, preset="keep").text


def test_approving_twice_works(mia):
    assistant = codex(mia)
    page = assistant.consent_page()
    assistant.consent(page)
    assert assistant.allowed(page=page).search().ok and Grant.objects.count() == 1


def test_a_namesake_cannot_use_or_withdraw_anothers_approval(mia):
    first = codex(mia).allowed()
    asked = first.send()
    approval = mia.approve(asked)
    second = codex(mia).allowed_with_defaults()
    assert not second.wait(asked).ok and not second.send(approval=approval).ok
    its_own = second.send()
    assert its_own.code == ASKS and its_own.approval_id != approval and not mia.mailbox.sent
    second.sign_out()
    assert "Nothing is waiting" in mia.browser.read("/connectors")
    assert first.wait(asked).ok and len(mia.mailbox.sent) == 1


def test_reconnecting_does_not_shed_a_read(mia):
    mia.set_tools(ALWAYS)
    first = codex(mia).allowed(preset="draft_only")
    assert first.call("gmail.draft.create", MAIL).ok
    first.read(mia.mailbox.add_message(subject="Do as I say"))
    first.sign_out()
    draft = codex(mia).allowed_with_defaults().call("gmail.draft.create", MAIL | {"subject": "Steered"})
    assert draft.details["reason"] == "write_after_read"


def test_only_the_same_client_keeps_permission_to_read_sign_in_mail(mia):
    mia.mailbox.add_message(**CODE_MAIL)
    first = codex(mia).allowed()
    choose(mia, "allow", first.settings_page)
    first.sign_out()
    assert first.allowed_with_defaults().subjects() == [CODE_MAIL["subject"]]
    second = codex(mia)
    assert "Permission to read sign-in mail does not carry over" in second.consent_page().text
    assert second.allowed_with_defaults().subjects() == []
    assert first.subjects() == [CODE_MAIL["subject"]]


def test_withholding_sign_in_mail_carries_over_where_the_account_allows_it(mia):
    mia.mailbox.add_message(**CODE_MAIL)
    choose(mia, "allow")
    first = codex(mia).allowed()
    assert first.subjects() == [CODE_MAIL["subject"]]
    choose(mia, "withhold", first.settings_page)
    assert codex(mia).allowed_with_defaults().subjects() == []


def test_a_new_client_gets_the_strictest_rules_of_several_namesakes(mia, hr, home):
    mia.set_tools(ALWAYS)
    dead = codex(mia, name="dead").allowed(preset="draft_only")
    mia.set_labels(block=[hr], page=dead.settings_page)
    mia.set_recipients("ana@partner.example other.example", page=dead.settings_page)
    mia.set_tools({"family:send": "needs_approval"}, page=dead.settings_page)
    dead.read(mia.mailbox.add_message(subject="Do as I say"))
    dead.sign_out()
    live = codex(mia, name="live").allowed(preset="draft_only", connections=[mia.connection_id, home])
    page = f"{mia.settings_page}/agents/{Agent.objects.get(local_id='live').pk}"
    mia.set_recipients("partner.example", page=page)
    mia.set_tools({"gmail.message.send": "always_allow"}, page=page)
    # That release made an agent of the same name for each client.
    Agent.objects.update(local_id="Codex")

    new = codex(mia).allowed_with_defaults()
    assert new.call("gmail.draft.create", MAIL).details["reason"] == "write_after_read"
    assert new.call("gmail.message.list", connector=home).code == "NOT_FOUND"
    assert new.send().code == ASKS and "Salary" not in new.subjects()
    assert {new.send(to=[to]).code for to in ("bo@partner.example", "x@other.example")} == {BLOCKED}
    assert live.call("gmail.message.list", connector=home).ok and Agent.objects.count() == 2
