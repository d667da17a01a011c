"""From login to logout, with both real executables and the practice Google."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from demo.google import PracticeGoogle
from tests.factories import PASSWORD
from tests.install import running
from tests.journeys.terminal import eventually
from tests.people import Browser, Http, hidden_field, text_of

MIA, BEN = "mia@acme.example", "ben@acme.example"
SEND = ("gmail", "send", "--to", "ana@partner.example", "--subject")


@pytest.fixture
def google():
    with PracticeGoogle() as practice:
        yield practice


@pytest.fixture
def url(tmp_path, google):
    settings = {
        "RAVI_GOOGLE_URL": google.url,
        "GOOGLE_CLIENT_ID": google.client_id,
        "GOOGLE_CLIENT_SECRET": google.client_secret,
    }
    with running.started(tmp_path, "serve", **settings) as console:
        for email, role in ((MIA, "owner"), (BEN, "developer")):
            added = running.run(tmp_path, "adduser", email, "--org", "acme", "--role", role, stdin=PASSWORD)
            assert added.returncode == 0, added.stderr
        yield console.url


def signed_in(url, email):
    browser = Browser(url)
    assert browser.sign_in(email).status_code == 302
    return browser


def decide(browser, link, decision):
    page = browser.get(link)
    assert browser.submit(link, {"digest": hidden_field(page, "digest"), "decision": decision}).ok
    return text_of(page)


@contextmanager
def relayed(ravi, url):
    """Puts a relay between `ravi` and the Console, and yields the paths that were asked for."""
    paths = []

    class Relay(BaseHTTPRequestHandler):
        def relay(self):
            paths.append(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name: value for name, value in self.headers.items() if name != "Host"}
            reply = Http(url).request(self.command, self.path, data=body, headers=headers)
            self.send_response_only(reply.status_code)
            self.end_headers()
            self.wfile.write(reply.content)

        do_GET = do_POST = relay

    with HTTPServer(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        ravi.stored_login(consoleUrl=f"http://127.0.0.1:{server.server_port}")
        try:
            yield paths
        finally:
            server.shutdown()
            ravi.stored_login(consoleUrl=url)


def test_connect_read_and_send_with_approval(ravi, url, google):
    mailbox, mia = google.add_account(MIA), signed_in(url, MIA)
    log_in(ravi, url, mia)
    connection = connect(ravi, google, mia)
    read(ravi, url, mailbox)
    send_from_a_script(ravi, mailbox, mia)
    send_and_wait(ravi, mailbox, mia)
    send_at_a_terminal(ravi, mailbox, mia)
    refresh_twice_at_once(ravi)
    share_the_machine(ravi, url, connection)
    revoke_and_log_out(ravi, url, connection)
    stored = "".join(path.read_text() for path in ravi.folder.rglob("*") if path.is_file())
    assert not any(token in stored for token in google.issued_tokens)


def log_in(ravi, url, browser):
    assert ravi("whoami", "--json").refusal == (1, "AUTH_REQUIRED")
    page, outcome = ravi.log_in(url, browser)
    assert "desk-1" in page.text and "gives this machine your mailbox" in page.text
    assert hidden_field(page, "user_code") in outcome.err
    assert MIA in outcome.out and not ravi.opened
    assert {MIA, "desk-1", url} <= set(ravi.ok("whoami").out.split())


def connect(ravi, google, browser):
    assert ravi("gmail", "list", "--json").refusal == (1, "CONNECTOR_CONNECTION_REQUIRED")
    command = ravi.start("connectors", "connect", "google", "--name", "Work", "--json")
    consent_page = browser.submit(command.link(), allow_redirects=False).headers["Location"]
    assert f"{MIA} is connected" in browser.read(google.consent(consent_page, MIA))
    connection = command.finish().json["connectorId"]
    assert eventually(lambda: ravi.opened) == [command.link()]
    row = ravi.ok("connectors", "list").out.splitlines()[1]
    assert row.split() == [connection, MIA, "full", "active"]
    assert {"Work", "gmail.message.send"} <= set(ravi.ok("connectors", "show", connection).out.split())
    return connection


def read(ravi, url, mailbox):
    message = mailbox.add_message(subject="Figures", body="Revenue is up.")
    row = ravi.ok("gmail", "list").out.splitlines()[1]
    assert row.startswith(message.id) and row.endswith("Figures")
    with relayed(ravi, url) as paths:
        assert "Revenue is up." in ravi.ok("gmail", "read", message.id).out
    assert paths == ["/api/tools/gmail.message.read"]


def send_from_a_script(ravi, mailbox, browser):
    send, body = (*SEND, "Lunch", "--json"), "Café at noon?\n"
    assert ravi(*send, stdin=body).refusal == (3, "WRITE_REQUIRES_EXECUTE")
    assert "Nothing is waiting" in browser.read("/connectors")

    asked = ravi(*send, "--execute", stdin=body)
    assert asked.refusal == (3, "CONNECTOR_APPROVAL_REQUIRED")
    approval, link = (asked.json["error"][key] for key in ("approvalId", "approvalLink"))
    assert "Café at noon?" in decide(browser, link, "approve")
    assert not mailbox.sent

    approved = (*send, "--execute", "--approval", approval)
    assert ravi(*approved, stdin="Something else").refusal == (1, "CONNECTOR_APPROVAL_INVALID")
    assert ravi.ok(*approved, stdin=body).json["result"]["messageId"] == mailbox.sent[0].id
    assert ravi(*approved, stdin=body).refusal == (1, "CONNECTOR_APPROVAL_INVALID")
    assert [mail.parsed.get_content().strip() for mail in mailbox.sent] == ["Café at noon?"]


def send_and_wait(ravi, mailbox, browser):
    (ravi.folder / "notes.txt").write_text("From a file.")
    command = ravi.start(*SEND, "Notes", "--body-file", "notes.txt", "--execute", "--wait")
    decide(browser, command.link(), "approve")
    outcome = command.finish()
    assert outcome.code == 0 and mailbox.sent[1].id in outcome.out
    assert mailbox.sent[1].parsed.get_content().strip() == "From a file."
    assert command.link() not in ravi.opened


def send_at_a_terminal(ravi, mailbox, browser):
    for decision, code, words in (("deny", 3, "CONNECTOR_APPROVAL_DENIED"), ("approve", 0, "Sent message")):
        command = ravi.start_at_terminal(*SEND, decision, "--body", "Typed by hand.", "--execute")
        link = command.link()
        eventually(lambda link=link: link in ravi.opened)
        decide(browser, link, decision)
        assert command.finish().code == code and words in command.said
    assert [mail.parsed["Subject"] for mail in mailbox.sent] == ["Lunch", "Notes", "approve"]


def refresh_twice_at_once(ravi):
    before = ravi.stored_login(accessTokenExpiresAt="2020-01-01T00:00:00Z")
    commands = [ravi.start("whoami") for _ in range(2)]
    assert [command.finish().code for command in commands] == [0, 0]
    assert ravi.stored_login()["refreshToken"] != before["refreshToken"]


def share_the_machine(ravi, url, connection):
    ravi.log_in(url, signed_in(url, BEN))
    assert BEN in ravi.ok("whoami").out
    assert ravi("gmail", "list", "--connector", connection, "--json").refusal == (1, "NOT_FOUND")
    assert "Another login" in ravi.ok("logout").err
    assert MIA in ravi.ok("whoami").out


def revoke_and_log_out(ravi, url, connection):
    assert ravi("connectors", "revoke", connection, "--json").refusal == (3, "WRITE_REQUIRES_EXECUTE")
    assert "Disconnected" in ravi.ok("connectors", "revoke", connection, "--execute").out
    assert ravi("gmail", "list", "--json").refusal == (1, "CONNECTOR_CONNECTION_REQUIRED")
    bearer = {"Authorization": f"Bearer {ravi.stored_login()['accessToken']}"}
    assert ravi.ok("logout", "--json").json["revoked"]
    assert Http(url).get("/api/cli/me", headers=bearer).status_code == 401
    assert ravi("whoami", "--json").refusal == (1, "AUTH_REQUIRED")
