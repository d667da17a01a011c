"""`Assistant`: a minimal MCP client that speaks OAuth and JSON-RPC over plain HTTP.

It has the same methods for calling tools as `tests.people.Agent`. The official clients are in tests/mcp_clients.
"""

import base64
import hashlib
import re
import secrets
from urllib.parse import parse_qsl, urlsplit

from agents_directory.turns.models import ReadMark
from tests.people import Agent, Answer, Http, hidden_field

MODERN, LEGACY = "2026-07-28", "2025-11-25"


class Assistant(Agent):
    """An MCP client that has registered itself. Call `allowed()` to get it a grant from its person."""

    def __init__(self, person, name="desk", redirect="https://assistant.example/back", **metadata):
        self.person, self.name, self.redirect, self.url = person, name, redirect, person.console.url
        self.http, self.context, self.capabilities = Http(self.url), {"turnKey": None}, {}
        body = {
            "client_name": name,
            "redirect_uris": [redirect],
            "token_endpoint_auth_method": "none",
            **metadata,
        }
        self.registration = self.http.post("/oauth/register", json=body)

    @classmethod
    def unrestricted(cls, person):
        """Return an allowed assistant that only its connection's rules limit, like an agent on a machine."""
        assistant = cls(person).allowed()
        writing = dict.fromkeys(["family:send", "family:drafts"], "always_allow")
        person.set_tools(writing, page=assistant.settings_page)
        return assistant

    @property
    def client_id(self):
        return self.registration.json()["client_id"]

    def consent_page(self, **changes):
        """Start an authorization with these changes to its query, and return the page that the person gets."""
        self.verifier = secrets.token_urlsafe(40)
        challenge = (
            base64.urlsafe_b64encode(hashlib.sha256(self.verifier.encode()).digest()).rstrip(b"=").decode()
        )
        query = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": self.redirect,
            "state": "s1",
        }
        query |= {"code_challenge": challenge, "code_challenge_method": "S256", "resource": f"{self.url}/mcp"}
        page = self.person.browser.get("/oauth/authorize", params=query | changes, allow_redirects=False)
        # Follow our own redirect only: the client's address is nowhere.
        ours = page.headers.get("Location", "").startswith("/")
        return self.person.browser.get(page.headers["Location"], allow_redirects=False) if ours else page

    def consent_form(self, page, **changes):
        """Return the fields that grant access on this consent page, with these changes."""
        form = {name: hidden_field(page, name) for name in ("request", "scopes", "organization", "shown")}
        if "connections" not in changes:
            form["connections"] = [self.person.connection_id]
        return form | {"preset": "ask", "action": "grant"} | changes

    def consent(self, page=None, **changes):
        """Submit the consent page. Return the query of the redirect to the client, or the page if there is none."""
        page = page or self.consent_page()
        reply = self.person.browser.submit(
            page.url, self.consent_form(page, **changes), allow_redirects=False
        )
        return dict(parse_qsl(urlsplit(reply.headers["Location"]).query)) if reply.is_redirect else reply

    def _tokens(self, **form):
        reply = self.http.post("/oauth/token", {"client_id": self.client_id, **form})
        if reply.ok:
            self.tokens = reply.json()
        return reply

    def exchange(self, code, **changes):
        """Exchange an authorization code for tokens, and return the response."""
        form = {"code": code, "redirect_uri": self.redirect, "code_verifier": self.verifier}
        return self._tokens(grant_type="authorization_code", **form | changes)

    def refresh(self, token=None):
        return self._tokens(grant_type="refresh_token", refresh_token=token or self.tokens["refresh_token"])

    def sign_out(self):
        form = {"client_id": self.client_id, "token": self.tokens["refresh_token"]}
        assert self.http.post("/oauth/revoke", form).ok

    def defaults_of(self, page):
        """Return the preset and the connections that are selected when the consent page opens."""
        [preset] = re.findall(r'name="preset" value="(\w+)" checked', page.text)
        accounts = re.findall(r'name="connections" value="(\w+)" checked', page.text)
        return {"preset": preset, "connections": accounts}

    def allowed_with_defaults(self, **request):
        """Get a grant without changing anything on the consent page, and return the assistant."""
        page = self.consent_page(**request)
        return self.allowed(page=page, **self.defaults_of(page))

    def allowed(self, **choices):
        """Get a grant with these choices on the consent page, and return the assistant."""
        assert self.exchange(self.consent(**choices)["code"]).ok
        return self

    def rpc(self, method, params=None, *, version=MODERN, headers=None):
        """Send one JSON-RPC request to /mcp, and return the HTTP response."""
        params = dict(params or {})
        sent = {"Authorization": f"Bearer {self.tokens['access_token']}", "MCP-Protocol-Version": version}
        sent |= {"Accept": "application/json, text/event-stream"}
        if version == MODERN:
            sent |= {"Mcp-Method": method, "Mcp-Name": params.get("name")}
            envelope = {"protocolVersion": version, "clientCapabilities": self.capabilities}
            params["_meta"] = {f"io.modelcontextprotocol/{key}": value for key, value in envelope.items()}
        with Http(self.url) as http:
            body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            return http.post("/mcp", json=body, headers=sent | (headers or {}))

    def call(self, tool, parameters=None, *, approval=None, key=None, connector=None):
        arguments = (parameters or {}) | ({"account": connector} if connector else {})
        reply = self.rpc(
            "tools/call", {"name": tool.replace(".", "_"), "arguments": arguments, "requestState": approval}
        )
        if not reply.ok:
            return Answer.of(reply)
        result = reply.json()["result"]
        self.text = result["content"][0]["text"]
        if not result.get("isError"):
            return Answer(result["structuredContent"], account=result["structuredContent"].get("account"))
        error = result["_meta"]["ravi/error"]
        return Answer(None, error["code"], error["message"], error["details"])

    def wait(self, asked, seconds=0):
        """Call the `approval_wait` tool for the approval that an answer asks for."""
        return self.call("approval_wait", {"approvalId": asked.approval_id, "seconds": seconds})

    def new_turn(self):
        """Forget every read, as an hour without reading would. A grant has no turns."""
        ReadMark.objects.all().delete()

    @property
    def settings_page(self):
        """The path of the page where the holder limits this assistant's use of the connection."""
        page = self.person.browser.get("/connectors").text
        return re.search(rf'(?s)<bdi>{self.name}</bdi>.*?href="([^"]+/agents/[^"]+)"', page)[1]
