"""Clients that use the Console over HTTP, as people, browsers, machines and agents do.

Start from the `console` fixture:

    mia = console.member("mia@acme.example").connected()    a Person with a Google account connected
    mia.browser.get("/connectors")                          her signed-in Browser
    mia.machine.get("/api/cli/me")                          her logged-in Machine
    asked = mia.agent().send()                              an Agent's tool call, which gives an Answer
    mia.approve(asked)

Only members are made by factories. Everything else goes through the product's own pages and API.
"""

import base64
import html
import json
import re
import secrets
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property

import requests
from django.db import transaction

from organizations.models import Organization, User
from ravi_console import sweeps
from tests.factories import PASSWORD, AuditEventFactory, MembershipFactory, UserFactory

# Tool settings under which no write asks for approval, unless the turn has read something.
ALWAYS = {"gmail.message.send": "always_allow", "gmail.message.reply": "always_allow"}
ALWAYS |= {"gmail.draft.create": "always_allow", "gmail.draft.reply": "always_allow"}


def at_once(count, action):
    """Run `action` in `count` threads at the same time, and return their results."""
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(lambda _: action(), range(count)))


class Console:
    """The running Console: its address, and the practice Google behind it."""

    def __init__(self, url, google):
        self.url, self.google = url, google

    @transaction.atomic
    def member(self, email, *, org="acme", role="developer"):
        """Add a person to an organization, creating either if it is new. The first organization runs the Console."""
        membership = MembershipFactory(
            user=User.objects.filter(email=email).first() or UserFactory(email=email),
            organization__slug=org,
            organization__runs_console=not Organization.objects.exists(),
            role=role,
        )
        AuditEventFactory(member=membership, member_added=True)
        return Person(self, membership)

    def sweep(self):
        """Run every periodic sweep once."""
        for group in sweeps.GROUPS:
            sweeps.run(group=group)


class Http(requests.Session):
    """An HTTP session that takes paths relative to `base`, and ignores the environment's proxies."""

    def __init__(self, base):
        super().__init__()
        self.base, self.trust_env = base, False

    def request(self, method, url, **options):
        return super().request(method, self.base + url if url.startswith("/") else url, timeout=40, **options)


class Browser(Http):
    """An HTTP session that keeps cookies and posts forms. It runs no JavaScript."""

    def submit(self, url, data=None, **options):
        """Post a form with a valid CSRF token."""
        if "csrftoken" not in self.cookies:
            self.get("/accounts/login/")
        return self.post(url, {"csrfmiddlewaretoken": self.cookies["csrftoken"], **(data or {})}, **options)

    def sign_in(self, email, password=PASSWORD):
        return self.submit("/accounts/login/", {"login": email, "password": password}, allow_redirects=False)

    def read(self, url):
        """Get a page and return its text, without markup."""
        return text_of(self.get(url))


def text_of(page):
    """Return the text of a response, without tags and with single spaces."""
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page.text)).split())


def hidden_field(page, name):
    """Return the value of the first form field with this name in a response."""
    return html.unescape(re.search(rf'name="{name}" value="([^"]*)"', page.text)[1])


def context_header(**context):
    """Return a value for the `X-Ravi-Exec-Context` header. By default, it describes a terminal."""
    whole = {"v": 1, "speaker": {"kind": "terminal"}, "conversation": "terminal", **context}
    return base64.urlsafe_b64encode(json.dumps(whole).encode()).rstrip(b"=").decode()


class Machine(Http):
    """An API client that logs in as `ravi login` does, and then sends its access token with every request."""

    def start_login(self, name="desk-1", key=None):
        """Ask for a device code and describe this machine. The login then waits for a person to approve it."""
        self.codes = self.post("/api/cli/auth/device", {"client_id": "ravi-cli"}).json()
        self.details = {"name": name, "hostname": name, "platform": "linux-x64"}
        self.details["machineFingerprint"] = key or secrets.token_urlsafe(32)
        return self.exchange()

    def exchange(self):
        """Try to exchange the device code for tokens, and return the response."""
        body = {"installationId": "x", "deviceCode": self.codes["device_code"], "installation": self.details}
        return self._keep(self.post("/api/cli/auth/exchange", json=body))

    def refresh(self):
        return self._keep(
            self.post("/api/cli/auth/refresh", json={"refreshToken": self.login["refreshToken"]})
        )

    def _keep(self, reply):
        if reply.ok:
            self.login = reply.json()
            self.headers["Authorization"] = f"Bearer {self.login['accessToken']}"
        return reply


class Person:
    """A member, with a browser and a machine that sign in when they are first used."""

    def __init__(self, console, membership):
        self.console, self.membership, self.email = console, membership, membership.user.email

    @cached_property
    def browser(self):
        browser = Browser(self.console.url)
        assert browser.sign_in(self.email).status_code == 302
        return browser

    def log_in(self, name="desk-1", key=None):
        """Log in a new machine, approve it in the browser, and return it."""
        machine = Machine(self.console.url)
        machine.start_login(name, key)
        form = {"user_code": machine.codes["user_code"], "organization": self.membership.organization_id}
        self.browser.submit("/cli/authorize", {**form, "decision": "approve"})
        assert machine.exchange().ok
        return machine

    @cached_property
    def machine(self):
        return self.log_in()

    def connect(self, email=None, *, access_mode="full", reconnect="", **consent):
        """Connect a Google account through Google's consent page, and return the Console's next page."""
        form = {
            "access_mode": access_mode,
            "reconnect": reconnect,
            "organization": self.membership.organization_id,
        }
        google_page = self.browser.submit("/connectors/add", form, allow_redirects=False).headers["Location"]
        return self.browser.get(self.console.google.consent(google_page, email or self.email, **consent))

    def connections(self):
        return self.machine.get("/cli/connect/list").json()["connections"]

    def connected(self, **options):
        """Create this person's mailbox at the practice Google, connect it, and return the person.

        This sets `mailbox`, `connection_id` and `settings_page`.
        """
        self.mailbox = self.console.google.add_account(
            self.email, name=self.membership.user.name, aliases=options.pop("aliases", ())
        )
        assert self.connect(**options).ok
        self.connection_id = self.connections()[0]["id"]
        self.settings_page = f"/connectors/{self.connection_id}"
        return self

    def agent(self, name="desk", *, via="rest", machine=None):
        return Agent(self, name, via, machine or self.machine)

    def decide(self, answer, decision="approve"):
        """Open the approval that an answer asks for, submit a decision, and return the next page."""
        page = self.browser.get(answer.details["approvalUrl"])
        return self.browser.submit(page.url, {"digest": hidden_field(page, "digest"), "decision": decision})

    def approve(self, answer):
        """Approve what an answer asks for, and return the approval's id."""
        assert answer.code == "CONNECTOR_APPROVAL_REQUIRED", answer
        assert "Approved" in self.decide(answer).text
        return answer.approval_id

    def save_form(self, page, form):
        """Submit a settings form, and assert that the next page says it was saved."""
        reply = self.browser.submit(page, form)
        assert reply.ok and "saved." in reply.text, text_of(reply)

    def set_tools(self, settings, page=None):
        """Save settings by tool or family id, for the connection or on an agent's settings `page`."""
        self.save_form(page or self.settings_page, settings)

    def set_labels(self, *, only=None, block=(), page=None):
        """Save a label rule. `only` and `block` hold label ids."""
        choices = {f"label:{i}": "allow" for i in only or ()} | {f"label:{i}": "block" for i in block}
        self.save_form(
            f"{page or self.settings_page}/labels", {"mode": "every" if only is None else "only", **choices}
        )

    def set_recipients(self, text, page=None):
        """Allow sending only to the addresses and domains in `text`."""
        self.save_form(f"{page or self.settings_page}/recipients", {"mode": "only", "recipients": text})

    def set_limits(self, *, google=True, writing=True, ceilings=(), more=()):
        """Save the organization's limits. Tools that `ceilings` does not name are left unlimited."""
        tools = re.findall(r'<select id="([^"]+)"', self.browser.get("/limits").text)
        switches = {
            name: "on" for name, on in {"google_enabled": google, "writes_allowed": writing}.items() if on
        }
        unlimited = {
            name: "always_allow" if name.startswith("family:") else "same_as_family" for name in tools
        }
        self.save_form("/limits", unlimited | dict(ceilings) | switches | dict(more))


@dataclass
class Answer:
    """A tool's result or error, whichever interface it came through."""

    result: dict | None = None
    code: str | None = None
    message: str = ""
    details: dict = field(default_factory=dict)
    status: int | None = field(default=None, compare=False)
    # The address that a result names, when the person has several accounts.
    account: str | None = field(default=None, compare=False)

    @property
    def ok(self):
        return self.code is None

    @property
    def approval_id(self):
        return self.details["approvalId"]

    @classmethod
    def of(cls, reply):
        """Read a response of the REST API or of the upstream client's routes."""
        body = reply.json()
        if reply.ok:
            return cls(body["result"], status=reply.status_code, account=body.get("account"))
        error = body["error"] if isinstance(body["error"], dict) else body
        return cls(None, error["code"], error["message"], error["details"], reply.status_code)


MAIL = {"to": ["ana@partner.example"], "subject": "Lunch", "body": "Noon on Friday?"}


class Agent:
    """An agent in a private chat with its operator. It calls tools with the machine's login.

    `via` chooses the routes: "rest" for our own API, or "upstream" for those of the upstream client.
    """

    def __init__(self, person, name, via, machine):
        self.person, self.name, self.via, self.machine = person, name, via, machine
        self.new_turn()

    def new_turn(self):
        """Start a turn in which nothing has been read yet."""
        self.context = {"speaker": {"kind": "owner"}, "conversation": "dm", "agentId": self.name}
        self.context["turnKey"] = secrets.token_hex(32)

    def call(self, tool, parameters=None, *, approval=None, key=None, connector=None):
        headers = {
            "Authorization": self.machine.headers["Authorization"],
            "X-Ravi-Exec-Context": context_header(**self.context),
            "X-Ravi-Approval": approval,
            "Idempotency-Key": key,
        }
        # A session of its own, because tests call from several threads.
        with Http(self.machine.base) as http:
            if self.via == "upstream":
                body = {"capability": tool, "parameters": parameters or {}}
                reply = http.post(
                    f"/cli/exec/{connector or self.person.connection_id}", json=body, headers=headers
                )
            else:
                reply = http.post(
                    f"/api/tools/{tool}",
                    json=parameters or {},
                    params={"connector": connector},
                    headers=headers,
                )
        return Answer.of(reply)

    def send(self, *, approval=None, key=None, **changes):
        """Ask to send `MAIL`, with these changes to its fields."""
        return self.call("gmail.message.send", MAIL | changes, approval=approval, key=key)

    def read(self, message, **more):
        return self.call("gmail.message.read", {"id": getattr(message, "id", message), **more})

    def search(self, q="", **more):
        return self.call("gmail.message.list", {"q": q, **more})

    def subjects(self, q="", **more):
        """Search, and return the subjects of the messages found. The search must succeed."""
        answer = self.search(q, **more)
        assert answer.ok, answer
        return [row["subject"] for row in answer.result["messages"]]

    @property
    def settings_page(self):
        """The path of the page where the holder limits this agent's use of the connection.

        The Console lists only agents that it has seen, so this makes a call and then starts a new turn.
        """
        self.call("gmail.label.list")
        self.new_turn()
        page = self.person.browser.get(self.person.settings_page).text
        return re.search(rf'(?s)<strong>{self.name}\b.*?href="([^"]+/agents/[^"]+)"', page)[1]
