"""Starts `RAVI_CONSOLE demo`, loads a page and its static files, reads the mailbox, and stops it."""

import re
import subprocess
import sys
import threading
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


def main(executable: str) -> None:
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
        finally:
            demo.terminate()
            demo.wait()
            watchdog.cancel()
    assert demo.returncode == 0, f"The demo ended with {demo.returncode}."
    print("Its demo serves pages, static files and mail.")


if __name__ == "__main__":
    main(sys.argv[1])
