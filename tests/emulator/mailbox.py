"""The emulated account, as its holder uses it: straight at emulate, except for the consent page."""

import html
import re
from email import message_from_bytes, policy
from email.message import EmailMessage

from demo.google.protocol import from_base64url, to_base64url
from tests.people import Http

EMAIL = "mia@acme.example"
LABELS = {"Work": "Label_1", "Work/Clients": "Label_2", "Receipts": "Label_3", "HR": "Label_4"}


class EmulatedGoogle:
    def __init__(self, url, front):
        self.url, self.front = url, front
        self._gmail = Http(f"{front.emulator_url}/gmail/v1/users/{EMAIL}")
        self._gmail.headers["Authorization"] = "Bearer holder"
        self._added = 0

    def consent(self, page_url, email):
        """Press the account's button on emulate's page, and return where the browser goes next."""
        with Http(self.url) as browser:
            page = browser.get(page_url)
            assert page.ok, page.text
            form = next(form for form in re.findall(r"(?s)<form.*?</form>", page.text) if email in form)
            fields = {k: html.unescape(v) for k, v in re.findall(r'name="([^"]+)" value="([^"]*)"', form)}
            action = re.search(r'action="([^"]+)"', form)[1]
            return browser.post(action, fields, allow_redirects=False).headers["Location"]

    def add(self, subject, body="Hello.", *, labels=("INBOX",), as_html=False, attach=None, **headers):
        """Each mail is a minute newer than the last."""
        self._added += 1
        mail = EmailMessage()
        usual = {
            "From": "Ana Ribeiro <ana@partner.example>",
            "To": EMAIL,
            "Subject": subject,
            "Date": f"Mon, 05 Jan 2026 09:{self._added:02}:00 +0000",
            "Message-ID": f"<{self._added}@partner.example>",
        }
        for name, value in (usual | {k.replace("_", "-"): v for k, v in headers.items()}).items():
            mail[name] = value
        mail.set_content(body, subtype="html" if as_html else "plain")
        if attach:
            mail.add_attachment(b"%PDF", "application", "pdf", filename=attach)
        message = {"raw": to_base64url(mail.as_bytes()), "labelIds": [LABELS.get(n, n) for n in labels]}
        reply = self._gmail.post("/messages", json=message)
        assert reply.ok, reply.text
        return reply.json()

    def message(self, message_id, format="full"):
        return self._gmail.get(f"/messages/{message_id}", params={"format": format}).json()

    def mail(self, message_id):
        raw = from_base64url(self.message(message_id, "raw")["raw"])
        return message_from_bytes(raw, policy=policy.default)

    def sent_ids(self):
        return [row["id"] for row in self._gmail.get("/messages?labelIds=SENT").json()["messages"]]

    def drafts(self):
        return self._gmail.get("/drafts").json()["drafts"]
