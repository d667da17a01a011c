"""The demo's machine: a `ravi` that is logged in from any shell, and a real daemon with one agent."""

import os
import shlex
import socket
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings

from agents_directory.machines.logins import MachineDetails, log_in
from organizations.models import Membership
from ravi_cli.console.store import LoginStore, login_from_grant
from ravi_cli.runtime.machine import agents

_SCRIPT = """#!/bin/sh
# `ravi` for the demo. Settings that this shell has for a real Console do not apply.
for name in $(env | sed -n 's/^\\(RAVI_[A-Z0-9_]*\\)=.*/\\1/p'); do unset "$name"; done
export RAVI_STATE_DIR={state} RAVI_CONSOLE_URL={console}
exec {ravi} "$@"
"""


def logged_in_ravi(membership: Membership, folder: Path) -> str:
    """Log a machine in, write a script that runs `ravi` with that login, and return how to call it."""
    store = LoginStore()
    with store.locked():
        details = MachineDetails(
            name="Demo laptop",
            hostname=socket.gethostname(),
            platform=sys.platform,
            machine_fingerprint=store.machine_key(),
        )
        store.save(login_from_grant(log_in(membership, details), {"consoleUrl": settings.CONSOLE_URL}))
        store.activate(membership.user.pk)
    script = folder / "ravi"
    script.write_text(
        _SCRIPT.format(
            state=shlex.quote(str(store.root.parent)),
            console=shlex.quote(settings.CONSOLE_URL),
            ravi=shlex.quote(str(_installed_ravi())),
        )
    )
    script.chmod(0o700)
    # Some systems mount their temporary folder noexec.
    return shlex.join([str(script)] if os.access(script, os.X_OK) else ["sh", str(script)])


def _installed_ravi() -> Path:
    """Return the `ravi` that was installed with this Console. PATH may have none, or the upstream client."""
    beside_us = Path(sys.argv[0]).resolve().with_name("ravi")
    return beside_us if beside_us.is_file() else Path(sysconfig.get_path("scripts"), "ravi")


AGENT = "desk"
AGENT_COMMAND = shlex.join([sys.executable, "-I", str(Path(__file__).with_name("agent.py"))])


@contextmanager
def running_daemon() -> Iterator[None]:
    """Add the scripted agent, and run a daemon for it during the block."""
    agents.add(agents.Agent(AGENT, name="Desk", command=AGENT_COMMAND), instructions="")
    command = [sys.executable, "-P", "-m", "ravi_cli", "daemon", "run", "--quiet"]
    # In its own process session, so that Ctrl-C reaches the demo alone, which then stops it once.
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True) as daemon:
        try:
            yield
        finally:
            daemon.terminate()
