"""A connected account, which its agent and its holder reach through any web process."""

from urllib.parse import urlsplit

from tests.people import MAIL, Answer, Browser, Http, context_header, hidden_field, text_of

_TURN = context_header(speaker={"kind": "owner"}, conversation="dm", agentId="desk", turnKey="a" * 64)


def _press(browser, page, decision):
    return browser.submit(page.url, {"digest": hidden_field(page, "digest"), "decision": decision})


class Mailbox:
    def __init__(self, install, email):
        self.install, self.person, self.email = install, install.person, email
        self.account = install.google.add_account(email)
        page = self.person.connect(email)
        assert page.ok, text_of(page)
        [self.connection_id] = [row["id"] for row in self.person.connections() if email in row.values()]

    def post(self, tool, parameters=None, *, web=0, approval=None, key=None):
        headers = {
            "Authorization": self.person.machine.headers["Authorization"],
            "X-Ravi-Exec-Context": _TURN,
            "X-Ravi-Approval": approval,
            "Idempotency-Key": key,
        }
        with Http(self.install.urls[web]) as http:
            query = {"connector": self.connection_id}
            return http.post(f"/api/tools/{tool}", json=parameters or {}, params=query, headers=headers)

    def call(self, tool, parameters=None, **options):
        return Answer.of(self.post(tool, parameters, **options))

    def labels(self, **options):
        return self.call("gmail.label.list", **options)

    def read(self, message, **options):
        return self.call("gmail.message.read", {"id": message.id}, **options)

    def send(self, mail=MAIL, **options):
        return self.call("gmail.message.send", mail, **options)

    def decide(self, asked, decision="approve", *, web=0):
        """Whether the approval's page ends up showing that decision."""
        shown = {"approve": "Approved.", "deny": "Denied."}[decision]
        with self._browser(web) as browser:
            page = browser.get(urlsplit(asked.details["approvalUrl"]).path)
            if 'value="approve"' in page.text:
                assert "Send again" not in page.text
                page = _press(browser, page, decision)
        return f"<strong>{shown}</strong>" in page.text

    def dismiss(self, link, web):
        """Denies it if it still waits. Returns whether that is settled."""
        with self._browser(web) as browser:
            if 'value="approve"' in (page := browser.get(urlsplit(link).path)).text:
                page = _press(browser, page, "deny")
        return page.ok

    def _browser(self, web):
        browser = Browser(self.install.urls[web])
        browser.cookies.update(self.person.browser.cookies)
        return browser

    def approval(self, mail=MAIL):
        asked = self.send(mail)
        assert asked.code == "CONNECTOR_APPROVAL_REQUIRED", asked
        assert self.decide(asked)
        return asked.approval_id

    def ledger_states(self):
        return [row.state for row in self.install.ledger() if row.connection_id == self.connection_id]
