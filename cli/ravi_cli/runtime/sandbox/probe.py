"""Whether this machine can make a sandbox, and if not, how to fix that."""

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
    message: str
    hint: str


def problem() -> Problem | None:
    """Only success is remembered, so a fix takes effect without a restart."""
    if _worked.is_set():
        return None
    found = _missing() or _trial()
    if not found:
        _worked.set()
    return found


def _missing() -> Problem | None:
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


def _trial() -> Problem | None:
    try:
        with tempfile.TemporaryDirectory() as folder:
            outcome = runner.run(Program("true", Path(folder), seconds=20))
    except NotStarted as error:
        return _explained(error.reason)
    except (CliError, OSError) as error:
        return _unexplained(str(error))
    return None if outcome.exit_code == 0 else _unexplained(outcome.stderr.strip() or "a trial job failed")


def _explained(said: str) -> Problem:
    if "mount proc" in said:
        return Problem(
            "The sandbox cannot mount its own /proc, as happens in a container.",
            "Start the container with `--security-opt systempaths=unconfined` (Podman: `unmask=ALL`).",
        )
    if "Unknown option" in said:
        return Problem("This bubblewrap is too old for the sandbox.", "Install version 0.5 or later.")
    if "execvp" in said or "first_step" in said or "shared libraries" in said:
        return Problem(
            f"The Python that runs ravi does not start in the sandbox: {said}",
            "Install ravi in a virtual environment outside its state folder and the Console's data folder.",
        )
    if not any(sign in said for sign in ("namespace", "uid map", "ermission", "not permitted")):
        return _unexplained(said)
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
        f"The sandbox is not allowed its namespaces: {said}",
        "In a container, use `--security-opt seccomp=unconfined --security-opt apparmor=unconfined`. "
        "In a systemd unit, remove RestrictNamespaces.",
    )


def _unexplained(said: str) -> Problem:
    hint = "See whether `bwrap --unshare-all --ro-bind / / --proc /proc true` works for this user."
    return Problem(f"The sandbox does not start: {said}", hint)


def _sysctl(name: str) -> str | None:
    with suppress(OSError):
        return SYSCTL.joinpath(*name.split(".")).read_text().strip()
    return None
