"""A machine with the real `ravi` and the real daemon."""

import json
import os
import re
import shlex
import shutil
import sys
import textwrap
from pathlib import Path

from demo.machine import AGENT_COMMAND
from ravi_cli.console.store import login_from_grant
from tests.journeys.terminal import Ravi, eventually

LINK = re.compile(r"http://\S+")
# Each message is a shell script, so a test can have its agent try anything.
OBEDIENT = shlex.join(
    [
        sys.executable,
        "-ISc",
        "import json, os; turn = json.load(open(os.environ['RAVI_TURN_DIR'] + '/turn.json')); "
        "script = turn.get('approval', {}).get('request') or turn['message']; "
        "os.dup2(1, 2); os.execv('/bin/sh', ['sh', '-c', script + '\\ntrue'])",
    ]
)


class Box(Ravi):
    daemon = None

    def __init__(self, folder):
        super().__init__(folder)
        # The one by which `needs_sandbox` decided, wherever it is installed.
        if bwrap := shutil.which("bwrap"):
            self.env["PATH"] += f"{os.pathsep}{Path(bwrap).parent}"

    @property
    def state(self):
        return self.folder / ".ravi"

    def take_login(self, person, machine=None):
        """What `ravi login` would store, without its wait."""
        machine = machine or person.machine
        login = login_from_grant(machine.login, {"consoleUrl": person.console.url})
        root, user_id = self.state / "cloud-auth", login["user"]["id"]
        files = {f"users/{user_id}/credentials.json": login, "active.json": {"activeUserId": user_id}}
        for name, content in files.items():
            for folder in (self.state, root, root / "users", (root / name).parent):
                folder.mkdir(mode=0o700, exist_ok=True)
            (root / "new").touch(0o600)
            (root / "new").write_text(json.dumps(content))
            (root / "new").replace(root / name)
        return self

    def agent(self, name="desk", command=AGENT_COMMAND, *options):
        self.ok("agents", "create", name, "--command", command, *options)
        return self

    def run_daemon(self, **env):
        self.daemon = daemon = self.start("daemon", "run", **env)
        self.callback(lambda: (daemon.process.terminate(), daemon.finish()))
        eventually(lambda: "The daemon is ready" in daemon.said or daemon.process.poll() is not None)
        assert daemon.process.poll() is None, daemon.said
        return self

    def logged(self, text, times=1):
        eventually(lambda: self.daemon.said.count(text) >= times)

    def send(self, text, agent="desk", *options):
        return self.ok("sessions", "send", agent, textwrap.dedent(text), *options).out.strip()

    def chat(self, name, text, *options, agent="desk"):
        return self.ok("chat", agent, "--as", name, textwrap.dedent(text), *options).out.strip()

    def arrives(self, name, *options, agent="desk"):
        """The next thing that reaches this person's chat."""
        return eventually(lambda: self.ok("chat", agent, "--as", name, *options).out.strip())

    def link_chat(self, name, person, agent="desk", words="link"):
        url = LINK.search(self.chat(name, words, agent=agent))[0]
        assert "Chat linked" in person.browser.submit(url, {"decision": "approve"}).text

    def transcript(self, session="main", agent="desk"):
        shown = self.ok("sessions", "show", agent, session, "--json").json
        return [entry["text"] for entry in shown["transcript"]]
