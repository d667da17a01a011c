"""The mailbox's holder, who sets everything up through pages and commands."""

import os
import re
import secrets
from collections.abc import Iterable
from http.cookies import SimpleCookie

from benchmarks.console import Console
from benchmarks.google import Google
from benchmarks.processes import installed, run, started
from benchmarks.web import PATIENCE, Client, Json, Reply, expect


class Person:
    def __init__(self, console: Console) -> None:
        """A new owner of a new organization, so that one database can serve several runs."""
        self.console, self._browser, self._cookies = console, Client(console.url), SimpleCookie()
        slug, password = f"bench-{secrets.token_hex(4)}", secrets.token_urlsafe()
        email = f"mia@{slug}.example"
        adduser = [installed("ravi-console"), "adduser", email, "--org", slug, "--role", "owner"]
        run(adduser, console.environment, stdin=password)
        self.page("/accounts/login/")
        self.submit("/accounts/login/", {"login": email, "password": password})

    def _keep_cookies(self, reply: Reply) -> Reply:
        for header in reply.headers.get_all("Set-Cookie", []):
            self._cookies.load(header)
            pairs = (f"{name}={cookie.coded_value}" for name, cookie in self._cookies.items() if cookie.value)
            self._browser.headers["Cookie"] = "; ".join(pairs)
        return reply

    def _visit(self, target: str) -> Reply:
        return self._keep_cookies(self._browser.get(target))

    def _post(self, target: str, form: Json) -> Reply:
        token = {"csrfmiddlewaretoken": self._cookies["csrftoken"].value}
        return self._keep_cookies(self._browser.post_form(target, token | form))

    def page(self, target: str) -> str:
        reply = self._visit(target)
        expect(reply.status == 200, f"{target} to open", reply.status)
        return reply.body.decode()

    def submit(self, target: str, form: Json) -> str:
        """Returns where the form redirects to."""
        return self._post(target, form).location

    def _organization(self, page: str) -> str:
        return str(re.findall(r'(?s)name="organization".*?value="([^"]+)"', self.page(page))[0])

    def connect(self, google: Google) -> None:
        form = {"access_mode": "full", "organization": self._organization("/connectors")}
        self._visit(google.consent(self.submit("/connectors/add", form)))

    def _approve_machine(self, code: str) -> None:
        organization = self._organization(f"/cli/authorize?user_code={code}")
        self._post("/cli/authorize", {"user_code": code, "organization": organization, "decision": "approve"})

    def log_in_machine(self) -> dict[str, str]:
        """Returns the machine's Authorization header."""
        client = Client(self.console.url)
        codes = client.post("/api/cli/auth/device", {"client_id": "ravi-cli"}).json()
        machine = {"name": "bench", "hostname": "bench", "machineFingerprint": secrets.token_urlsafe(32)}
        exchange = {"installationId": "bench", "deviceCode": codes["device_code"], "installation": machine}
        client.post("/api/cli/auth/exchange", exchange)
        self._approve_machine(codes["user_code"])
        token = client.post("/api/cli/auth/exchange", exchange).json()["accessToken"]
        return {"Authorization": f"Bearer {token}"}

    def log_in_terminal(self, name: str = "ravi") -> dict[str, str]:
        """Runs `ravi login`, and returns the environment in which `ravi` is logged in."""
        environment = {key: value for key, value in os.environ.items() if not key.startswith("RAVI_")}
        environment |= {"RAVI_STATE_DIR": str(self.console.folder / name), "RAVI_CLI_INSTALLATION_NAME": name}
        command = [installed("ravi"), "login", "--console", self.console.url, "--no-open"]
        with started([*command, "--interval-seconds", "1"], environment, ready="shows the code") as login:
            self._approve_machine(re.findall(r"shows the code (\S+)\.", login.printed)[0])
            expect(login.process.wait(PATIENCE) == 0, "ravi login to succeed")
        return environment

    def always_allow(self, connection_id: str, tools: Iterable[str]) -> None:
        self.submit(f"/connectors/{connection_id}", dict.fromkeys(tools, "always_allow"))

    def set_labels(self, connection_id: str, allowed: Iterable[str], blocked: Iterable[str]) -> None:
        """Labels by id. With none allowed, every label is."""
        choices = {f"label:{i}": "allow" for i in allowed}
        form = {"mode": "only" if choices else "every", **choices, **{f"label:{i}": "block" for i in blocked}}
        self.submit(f"/connectors/{connection_id}/labels", form)
