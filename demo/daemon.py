"""The demo's agent, and a real daemon to run it."""

import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ravi_cli.runtime.machine import agents

AGENT = "desk"
AGENT_COMMAND = shlex.join([sys.executable, "-I", str(Path(__file__).with_name("agent.py"))])


@contextmanager
def running() -> Iterator[None]:
    agents.add(agents.Agent(AGENT, name="Desk", command=AGENT_COMMAND), instructions="")
    command = [sys.executable, "-P", "-m", "ravi_cli", "daemon", "run", "--quiet"]
    # In its own session, so that Ctrl-C reaches the demo alone, which then stops it once.
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True) as daemon:
        try:
            yield
        finally:
            daemon.terminate()
