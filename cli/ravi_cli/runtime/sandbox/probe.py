"""Finds out whether this machine can make a sandbox and, if it cannot, how the operator can fix that."""

import platform
import shutil
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ravi_cli.errors import CliError
from ravi_cli.runtime.sandbox import runner, seccomp
from ravi_cli.runtime.sandbox.bubblewrap import NotStarted
from ravi_cli.runtime.sandbox.program import Program

SYSCTL = Path("/proc/sys")
_worked = threading.Event()


@dataclass(frozen=True)
class Problem:
    """Why there is no sandbox, and what to do about it."""

    message: str
    hint: str


def problem() -> Problem | None:
    """Return why this machine cannot make a sandbox, or None if it can.

    Only success is cached, so that a fix takes effect without restarting the daemon.
    """
    if _worked.is_set():
        return None
    found = _missing_requirement() or _try_sandbox()
    if not found:
        _worked.set()
    return found


def _missing_requirement() -> Problem | None:
    if sys.platform != "linux" or platform.machine() not in seccomp.MACHINES:
        return Problem(
            "The sandbox needs Linux on x86-64 or ARM64.",
            "Run the daemon on such a machine, or in a virtual one. Here only your own turns run.",
        )
    if not shutil.which("bwrap"):
        return Problem(
            "The sandbox needs bubblewrap, which is not installed.",
            "Run `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`.",
        )
    return None


def _try_sandbox() -> Problem | None:
    """Run `true` in a real sandbox, and return the problem if that fails."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            outcome = runner.run(Program("true", Path(folder), seconds=20))
    except NotStarted as error:
        return _diagnose(error.reason)
    except (CliError, OSError) as error:
        return _unknown_problem(str(error))
    return (
        None if outcome.exit_code == 0 else _unknown_problem(outcome.stderr.strip() or "a trial job failed")
    )


def _diagnose(error_text: str) -> Problem:
    """Work out the likely cause and its fix from bubblewrap's error text and the kernel's settings."""
    if "mount proc" in error_text:
        return Problem(
            "The sandbox cannot mount its own /proc, as happens in a container.",
            "Start the container with `--security-opt systempaths=unconfined` (Podman: `unmask=ALL`).",
        )
    if "Unknown option" in error_text:
        return Problem("This bubblewrap is too old for the sandbox.", "Install version 0.5 or later.")
    if "execvp" in error_text or "first_step" in error_text or "shared libraries" in error_text:
        return Problem(
            f"The Python that runs ravi does not start in the sandbox: {error_text}",
            "Install ravi in a virtual environment outside its state folder and the Console's data folder.",
        )
    if not any(sign in error_text for sign in ("namespace", "uid map", "ermission", "not permitted")):
        return _unknown_problem(error_text)
    for name, value in (("kernel.unprivileged_userns_clone", 1), ("user.max_user_namespaces", 15000)):
        if _sysctl(name) == "0":
            return Problem(
                f"The sandbox needs user namespaces, which {name} turns off.",
                f"Run `sudo sysctl {name}={value}`, and keep that in a file in /etc/sysctl.d.",
            )
    if _sysctl("kernel.apparmor_restrict_unprivileged_userns") == "1":
        return Problem(
            "The sandbox needs user namespaces, which AppArmor denies to bubblewrap.",
            "Give /usr/bin/bwrap an AppArmor profile with the rule `userns,`. docs/daemon.md has one to copy.",
        )
    return Problem(
        f"The sandbox is not allowed its namespaces: {error_text}",
        "In a container, use `--security-opt seccomp=unconfined --security-opt apparmor=unconfined`. "
        "In a systemd unit, remove RestrictNamespaces.",
    )


def _unknown_problem(error_text: str) -> Problem:
    hint = "See whether `bwrap --unshare-all --ro-bind / / --proc /proc true` works for this user."
    return Problem(f"The sandbox does not start: {error_text}", hint)


def _sysctl(name: str) -> str | None:
    with suppress(OSError):
        return SYSCTL.joinpath(*name.split(".")).read_text().strip()
    return None
