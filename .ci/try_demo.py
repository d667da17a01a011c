"""`try_demo.py RAVI_CONSOLE RAVI` tries an installed Console and an installed client together.

It starts the Console's demo, loads a page and its static files, and reads the mailbox with the demo's own `ravi`.
Then `RAVI`, the client that was installed alone, takes over the demo's machine and runs a turn in the sandbox.
"""

import os
import re
import shlex
import subprocess
import sys
import threading
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

PATIENCE = 120


def fetch(url: str) -> bytes:
    with build_opener(ProxyHandler({})).open(url, timeout=PATIENCE) as response:
        return bytes(response.read())


def check(printed: str) -> None:
    address = re.search(r"http://localhost:\d+", printed)
    assert address, f"The demo did not start:\n{printed}"
    page = fetch(f"{address[0]}/accounts/login/").decode()
    assert "for practice" in page, "The sign-in page has no practice banner."
    assets = set(re.findall(r'"(/static/[^"]+)"', page))
    assert "/static/console.css" in assets, "The sign-in page has no style sheet."
    for asset in assets:
        assert fetch(address[0] + asset), f"{asset} is empty."
    commands = re.findall(r"^ +(.*ravi gmail (?:list|read).*)$", printed, re.MULTILINE)
    assert len(commands) == 2, f"The demo did not print its commands:\n{printed}"
    for command in commands:
        subprocess.run(command, shell=True, check=True, stdout=subprocess.DEVNULL, timeout=PATIENCE)


def check_client(printed: str, executable: str) -> None:
    script = re.search(r"^ +(.*ravi) gmail list$", printed, re.MULTILINE)
    assert script, f"The demo did not print its commands:\n{printed}"
    words = shlex.split(Path(shlex.split(script[1])[-1]).read_text(), comments=True)
    login = dict(word.split("=", 1) for word in words if word.startswith("RAVI_STATE_DIR="))

    def ravi(*arguments: str) -> str:
        environment = {"PATH": os.defpath, **login}
        return subprocess.check_output([executable, *arguments], env=environment, text=True, timeout=PATIENCE)

    assert "mia@acme.example" in ravi("whoami"), "The client is not logged in."
    ravi("agents", "create", "reader", "--command", "ravi gmail labels")
    try:
        assert "Sandbox: on" in ravi("daemon", "restart"), "The client's daemon has no sandbox."
        assert "INBOX" in ravi("sessions", "send", "reader", "Hello"), "The turn did not read the mailbox."
    finally:
        ravi("daemon", "stop")


def main(executable: str, client: str) -> None:
    with subprocess.Popen([executable, "demo", "--port", "0"], stdout=subprocess.PIPE, text=True) as demo:
        watchdog = threading.Timer(PATIENCE, demo.kill)
        watchdog.start()
        try:
            printed = ""
            for line in demo.stdout or ():
                printed += line
                if "Ctrl-C" in line:
                    break
            check(printed)
            check_client(printed, client)
        finally:
            demo.terminate()
            demo.wait()
            watchdog.cancel()
    assert demo.returncode == 0, f"The demo ended with {demo.returncode}."
    print("Its demo serves pages, static files and mail, and the client alone runs a turn.")


if __name__ == "__main__":
    main(*sys.argv[1:])
