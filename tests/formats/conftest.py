"""The `old` fixture: today's `ravi-console` and `ravi`, started on the data that commit f0b1ca7 stored."""

import json
import math
import shutil
import subprocess
import sys
import tarfile
import threading
import time
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace

import pytest

from demo.google import PracticeGoogle
from demo.google.account import Token
from tests.assistants import Assistant
from tests.install.running import PATIENCE, environment
from tests.people import Browser, Console, Http, Machine, Person
from tests.services import free_port

ARCHIVE = Path(__file__).with_name("f0b1ca7.tar.xz")
AT_ANOTHER_TIME = (
    "import sys, time, time_machine; time_machine.travel(time.time() + {offset}).start(); "
    "from {package}.main import main; sys.exit(main())"
)


class OldInstall:
    """The unpacked archive. The Console keeps its old public address, but listens on a port that is free."""

    def __init__(self, folder, google, *, from_backup):
        with tarfile.open(ARCHIVE) as archive:
            archive.extractall(folder, filter="tar")
        self.folder, self.google, self.from_backup, self.port = folder, google, from_backup, free_port()
        self.facts = json.loads((folder / "facts.json").read_text())
        self.url = f"http://localhost:{self.port}"
        self._offset = self.facts["made_at"] + 60 - time.time()
        [self._login_file] = folder.glob(".ravi/cloud-auth/users/*/credentials.json")
        self.login = json.loads(self._login_file.read_text())
        for file in folder.glob(".ravi/cloud-*/**/*.json"):
            file.write_text(file.read_text().replace(self.facts["url"], self.url))
        for token, grant in self.facts["google_tokens"].items():
            account, scopes = google.add_account(grant["email"]), frozenset(grant["scopes"])
            account.granted_scopes |= scopes
            google.refresh_tokens[token] = Token(account, scopes, math.inf)

    def _start(self, package, arguments, **settings):
        program = AT_ANOTHER_TIME.format(offset=self._offset, package=package)
        return subprocess.Popen(
            [sys.executable, "-c", program, *arguments],
            cwd=self.folder,
            env=environment(
                self.folder, RAVI_GOOGLE_URL=self.google.url, RAVI_LOG_LEVEL="WARNING", **settings
            ),
            stdout=subprocess.PIPE,
            text=True,
        )

    def _run(self, package, *arguments):
        with self._start(package, arguments) as process:
            printed, _ = process.communicate(timeout=2 * PATIENCE)
        assert process.returncode == 0, printed
        return printed

    def ravi(self, *arguments):
        return json.loads(self._run("ravi_cli", *arguments, "--json"))

    @contextmanager
    def serving(self):
        if self.from_backup:
            shutil.rmtree(self.folder / "data")
            self._run("ravi_console", "restore", "console.backup")
        arguments = ["serve", "--port", str(self.port)]
        with self._start("ravi_console", arguments, RAVI_CONSOLE_URL=self.facts["url"]) as server:
            watchdog = threading.Timer(5 * PATIENCE, server.kill)
            watchdog.start()
            try:
                assert any("Ctrl-C" in line for line in server.stdout), "The Console did not start."
                yield self
            finally:
                server.kill()
                watchdog.cancel()

    def person(self, email):
        return Person(Console(self.url, self.google), SimpleNamespace(user=SimpleNamespace(email=email)))

    @cached_property
    def mia(self):
        """The first owner, now an admin, with the machine login from her old ~/.ravi."""
        mia = self.person("mia@acme.example")
        mia.machine = Machine(self.url)
        mia.machine.headers["Authorization"] = f"Bearer {self.login['accessToken']}"
        return mia

    @cached_property
    def assistant(self):
        """The MCP client that holds the "Read only" grant. It is registered already."""
        assistant = Assistant.__new__(Assistant)
        assistant.url, assistant.http, assistant.capabilities = self.url, Http(self.url), {}
        assistant.tokens = self.facts["assistant"]
        assistant.registration = SimpleNamespace(json=lambda: self.facts["assistant"])
        return assistant

    def browser_with(self, cookie):
        browser = Browser(self.url)
        browser.cookies["sessionid"] = self.facts[cookie]
        return browser


@pytest.fixture(scope="module", params=["data folder", "backup"])
def old(request, tmp_path_factory):
    """A running OldInstall. Each test runs twice: on the old data folder, and on a restore of the old backup."""
    with PracticeGoogle() as google:
        install = OldInstall(tmp_path_factory.mktemp("old"), google, from_backup=request.param == "backup")
        mailbox = google.find_account("mia@acme.example")
        # In the order in which they were made then, so that they get the ids that the rules hold.
        work, hr = mailbox.add_label("Work"), mailbox.add_label("HR")
        for subject, labels in {"Plans": [work], "Salary": [work, hr], "News": []}.items():
            mailbox.add_message(subject=subject, labels=["INBOX", *labels])
        google.find_account("support@acme.example").add_message(subject="Help")
        with install.serving():
            yield install
