"""With the real `ravi` and Chromium."""

from tests.journeys.conftest import ravi  # noqa: F401
from tests.journeys.pages import chromium, follow, new_page, press, shows, sign_in  # noqa: F401
from tests.machines.fleet import act


def test_a_server_joins_changes_hands_and_is_removed(console, ravi, sign_in):
    ada, ben = console.member("ada@acme.example", role="admin"), console.member("ben@acme.example")
    page = sign_in(ada, javascript=False, at="/machines", heading="Machines")
    follow(page, "Add machines")
    press(page, "Turn on")
    page.get_by_label("What it is for").fill("Servers")
    page.get_by_label("Operator").select_option(label=ben.email)
    page.get_by_label("Logins").fill("2")
    press(page, "Make code")
    shows(page, "shown only once")
    code, log_in = page.get_by_label("Install code").input_value(), ("login", "--console", console.url)

    assert ravi(*log_in, "--install-code", "-", "--json").refusal == (2, "USAGE_ERROR")
    waiting = ravi.start(*log_in, "--interval-seconds", "0.1", RAVI_INSTALL_CODE=code)
    page.goto(waiting.link())
    shows(page, "Waits for an admin")
    press(page, "Approve")
    assert ben.email in waiting.finish().out

    follow(page, "Hand over")
    page.get_by_label("New operator").select_option(label=ada.email)
    press(page, "Hand over")
    shows(page, "now operates")
    session = ravi.ok("whoami", "--json").json["session"]
    assert (session["user"]["email"], session["ownAccounts"]) == (ada.email, False)
    assert ravi.stored_login()["user"]["email"] == ada.email
    assert len(list(ravi.folder.glob(".ravi/cloud-auth/users/*"))) == 1

    follow(page, "Remove")
    shows(page, "cannot be undone")
    press(page, "Remove")
    shows(page, "desk-1 is removed")
    assert ravi("whoami", "--json").refusal == (1, "INSTALLATION_REVOKED")
    again = ravi(*log_in, "--install-code", "-", "--no-poll", stdin=f"{code}\n")
    assert again.code == 1 and "Ask an admin" in again.err and "The login is saved" in again.err


def test_the_page_is_live_and_no_link_moves(console, sign_in):
    ada = console.member("ada@acme.example", role="admin")
    first, _ = ada.log_in("b"), ada.log_in("c")
    page = sign_in(ada, at="/machines", heading="Machines")
    page.clock.install()
    page.reload()
    last = page.get_by_role("link", name="c", exact=True)
    last.focus()
    place = last.bounding_box()
    ada.log_in("a")
    act(ada, "remove", first)
    page.clock.run_for(5000)
    shows(page, "The list has changed")
    assert "Removed" in page.locator(".rows").inner_text()
    assert last.bounding_box() == place and last.evaluate("link => link === document.activeElement")
