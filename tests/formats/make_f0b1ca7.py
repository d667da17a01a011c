"""Makes f0b1ca7.tar.xz by using the Console of that commit. README.md says how to run it.

It imports that commit's test helpers, not today's.
"""

import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from connectors.tools.registry import TOOLS  # noqa: E402
from demo.google import PracticeGoogle  # noqa: E402
from tests.assistants import Assistant  # noqa: E402
from tests.chats import SharedAccount, set_mode  # noqa: E402
from tests.install.running import environment  # noqa: E402
from tests.operations.installs import Install  # noqa: E402
from tests.people import PASSWORD, Browser, Console, Machine, Person  # noqa: E402

CHECKOUT = Path.cwd()
PROGRAMS = Path(sys.executable).parent
RAVI = "import platform; platform.node = lambda: 'laptop'; from cli.main import main; main()"
ALLOW, ASK, BLOCK = "always_allow", "needs_approval", "blocked"


def person(install, email):
    [(pk, organization_id)] = install.sql(
        "SELECT m.id, organization_id FROM organizations_membership m"
        " JOIN organizations_user u ON u.id = user_id WHERE email = ?",
        email,
    )
    user = SimpleNamespace(email=email, name=email.split("@")[0].title())
    return Person(
        Console(install.url, install.google),
        SimpleNamespace(pk=pk, user=user, organization_id=organization_id),
    )


def start_ravi(install, *arguments):
    return subprocess.Popen(
        [sys.executable, "-c", RAVI, *arguments],
        cwd=install.folder,
        env=environment(install.folder, **install.settings),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def ravi(install, *arguments):
    process = start_ravi(install, *arguments)
    out, err = process.communicate()
    assert process.returncode == 0, out + err
    return out


def set_up(install, link):
    """Returns the cookie of the browser that used the set-up link."""
    browser, google = Browser(install.url), install.google
    browser.submit(
        link, {"name": "Mia", "email": "mia@acme.example", "password": PASSWORD, "organization": "Acme"}
    )
    client = {"client_id": google.client_id, "client_secret": google.client_secret}
    client["redirect_uris"] = [f"{install.url}/connectors/google/callback"]
    assert "is saved" in browser.submit("/setup/google", {"pasted": json.dumps({"web": client})}).text
    install.said("adduser", "ben@acme.example", "--org", "acme", "--role", "developer", stdin=PASSWORD)
    install.said("adduser", "olga@other.example", "--org", "other", "--role", "owner", stdin=PASSWORD)
    return browser.cookies["sessionid"]


def log_in(install, mia):
    process = start_ravi(install, "login", "--no-open", "--interval-seconds", "1")
    code = next(found[1] for line in process.stderr if (found := re.search(r"shows the code (\S+)\.", line)))
    form = {"user_code": code, "organization": mia.membership.organization_id, "decision": "approve"}
    mia.browser.submit("/cli/authorize", form)
    assert process.wait() == 0
    [file] = install.folder.glob(".ravi/cloud-auth/users/*/credentials.json")
    mia.machine = Machine(install.url)
    login = json.loads(file.read_text())
    mia.machine.login = {"installation": {"id": login["installationId"]}}
    mia.machine.headers["Authorization"] = f"Bearer {login['accessToken']}"


def use(install, link):
    """Returns what the test needs to know: made-up credentials, ids, and what this commit decided."""
    facts = {"url": install.url, "set_up_cookie": set_up(install, link)}
    mia, ben = person(install, "mia@acme.example"), person(install, "ben@acme.example")
    assert mia.browser.submit("/projects", {"name": "Website"}).ok
    log_in(install, mia)
    mia.connected()
    work, hr = mia.mailbox.add_label("Work"), mia.mailbox.add_label("HR")
    for name in ("desk", "sealed", "helpdesk"):
        ravi(install, "agents", "create", name, "--command", f"echo Hello from {name}")

    desk, sealed = mia.agent("desk"), mia.agent("sealed")
    desk_page, sealed_page = desk.settings_page, sealed.settings_page
    mia.set_tools({"gmail.thread.read": BLOCK, "gcal.event.list": ASK, "gmail.draft.reply": BLOCK})
    mia.set_tools({"gmail.message.send": ALLOW, "gmail.draft.create": ALLOW})
    mia.set_labels(block=[hr])
    mia.set_recipients("partner.example")
    mia.set_tools({"gmail.message.send": ASK, "gmail.message.reply": BLOCK}, page=desk_page)
    mia.set_labels(only=[work], page=desk_page)
    mia.set_recipients("ana@partner.example", page=desk_page)
    mia.set_tools(dict.fromkeys(TOOLS, BLOCK), page=sealed_page)
    assistant = Assistant(mia, "Reader").allowed(preset="read_only")

    SharedAccount(mia, ben).share(mia, "helpdesk", places=["private_chats"]).allow_reading()
    assert set_mode(mia.machine, "shared", "helpdesk").ok
    hosts = {"only_these_hosts": "on", "redirect_hosts": "assistant.example"}
    mia.set_limits(
        ceilings={"gmail.draft.create": ASK, "gcal.freebusy.query": BLOCK},
        more={"shared_allowed": "on", **hosts},
    )
    assert mia.browser.submit("/audit/retention", {"days": "366", "confirmed": "yes"}).ok
    assert mia.browser.submit(f"/members/{ben.membership.pk}", {"hand_over": ""}).ok

    schedule = ["--cron", "0 8 1 1 *", "--tz", "Europe/Lisbon"]
    ravi(install, "cron", "add", "Digest", *schedule, "--agent", "desk", "--message", "Sum up my mail")
    approval = mia.approve(desk.send(subject="Sent before", key="first-send"))
    facts["sent"] = desk.send(subject="Sent before", key="first-send", approval=approval).result
    facts["pending_approval"] = desk.send(subject="Asked before").approval_id
    facts["outcomes"] = {
        agent: {
            tool: mia.machine.get("/api/explain", params={"agent": agent, "tool": tool}).json()["outcome"]
            for tool in TOOLS
        }
        for agent in ("plain", "desk", "sealed")
    }
    facts["assistant"] = {"client_id": assistant.client_id, **assistant.tokens}
    facts["assistant_tools"] = [
        tool["name"] for tool in assistant.rpc("tools/list").json()["result"]["tools"]
    ]
    facts["google_tokens"] = {
        token: {"email": grant.account.email, "scopes": sorted(grant.scopes)}
        for token, grant in install.google.refresh_tokens.items()
    }
    facts["cookie"] = mia.browser.cookies["sessionid"]
    install.said("backup", install.folder / "console.backup")
    return facts | {"made_at": time.time()}


def anonymous(entry):
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def main(target):
    with tempfile.TemporaryDirectory() as temporary, PracticeGoogle() as google:
        install = Install(Path(temporary), google, PYTHONPATH=str(CHECKOUT))
        with subprocess.Popen(
            [PROGRAMS / "ravi-console", "serve", "--port", str(install.port)],
            cwd=install.folder,
            env=environment(install.folder, RAVI_LOG_LEVEL="WARNING", **install.settings),
            stdout=subprocess.PIPE,
            text=True,
        ) as server:
            try:
                link = next(line.strip() for line in server.stdout if "/setup/" in line)
                facts = use(install, link)
            finally:
                server.terminate()
        (install.folder / "facts.json").write_text(json.dumps(facts, indent=1))
        with tarfile.open(target, "w:xz") as archive:
            for name in ("facts.json", "data", "console.backup", ".ravi"):
                archive.add(install.folder / name, name, filter=anonymous)


if __name__ == "__main__":
    main(sys.argv[1])
