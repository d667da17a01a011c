"""Turns opened from chats, and the steps that let an agent use other accounts: links, modes, consent and sharing."""

import re

from tests.people import Agent, Answer, Http


class ChatTurn(Agent):
    """An agent in a turn that the operator's machine has opened, as a daemon would. It holds only the turn token."""

    def __init__(
        self, operator, speaker="contact", conversation="dm", contact=None, *, agent="desk", **facts
    ):
        self.person, self.machine = operator, operator.machine
        contact = {"id": contact} if isinstance(contact, str) else contact
        facts = {
            "agentId": agent,
            "speaker": speaker,
            "conversation": conversation,
            "sessionShared": False,
            **facts,
        }
        self.opened = self.machine.post("/api/turns", json=facts | {"contact": contact}).json()
        self.http = Http(self.machine.base)
        self.http.headers["Authorization"] = f"Bearer {self.opened['token']}"

    def call(self, tool, parameters=None, *, approval=None, key=None, connector=None, shared=None):
        query = {"connector": connector, "shared": shared}
        headers = {"X-Ravi-Approval": approval, "Idempotency-Key": key}
        self.reply = self.http.post(
            f"/api/tools/{tool}", json=parameters or {}, params=query, headers=headers
        )
        return Answer.of(self.reply)

    @property
    def chat_line(self):
        """The sentence that the last refusal gave the agent to say in the chat."""
        return self.reply.json()["error"]["chatLine"]

    def close(self):
        return self.machine.delete(f"/api/turns/{self.opened['id']}").json()


def ask_to_link(operator, contact_id, **known):
    """Ask from the operator's machine to link a chat contact to a member, and return the response."""
    return operator.machine.post("/api/cli/link/requests", json={"contactId": contact_id, **known})


def link(operator, contact_id, person):
    """Link a chat contact on the operator's machine to `person`, who approves it in their browser."""
    url = ask_to_link(operator, contact_id).json()["approveUrl"]
    assert "Chat linked" in person.browser.submit(url, {"decision": "approve"}).text


def set_mode(caller, mode, agent="desk", *, execute=True, **options):
    """Ask to set whose Google account an agent uses, and return the response. `caller` is an HTTP client."""
    return caller.post(
        f"/api/agents/{agent}/modes/google", json={"mode": mode, "execute": execute}, **options
    )


def consent(person, asked, connection=None):
    """Allow the agent to use the person's connection, on the consent page that the answer `asked` links to."""
    form = {"decision": "approve", "connection": connection or person.connection_id}
    assert "Agent allowed" in person.browser.submit(asked.details["consentUrl"], form).text


class SharedAccount:
    """A Google account that an admin has connected for the organization, with a member as its manager."""

    def __init__(self, admin, manager, address="support@acme.example"):
        self.admin, self.mailbox = admin, admin.console.google.add_account(address, name="Support")
        admin.set_limits(more={"shared_allowed": "on"})
        page = self.connect(address, manager)
        self.id = re.search(r'action="/shared/(\w+)"', page.text)[1]
        self.settings_page = f"/connectors/{self.id}"

    def connect(self, address, manager, signing_in_as=None):
        form = {"address": address, "manager": manager.membership.pk, "access_mode": "full"}
        google_page = self.admin.browser.submit("/shared", form, allow_redirects=False).headers["Location"]
        return self.admin.browser.get(
            self.admin.console.google.consent(google_page, signing_in_as or address)
        )

    def change(self, action, **form):
        """Submit one of the admin's actions for this account, and return the next page."""
        return self.admin.browser.submit(f"/shared/{self.id}", {"action": action, **form})

    def share(self, operator, agent="desk", places=("private_chats", "groups")):
        """Let an agent on the operator's machine use this account in these kinds of chat."""
        machine = operator.machine.login["installation"]["id"]
        assert self.change("share", machine=machine, agent=agent, **dict.fromkeys(places, "on")).ok
        return self

    def allow_reading(self):
        """Allow searching the account's mail, which is blocked at first."""
        self.admin.set_tools({"gmail.message.list": "always_allow"}, page=self.settings_page)
        return self
