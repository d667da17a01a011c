"""Runs a program to its end, in the sandbox or without one. Any number of threads may do so at once."""

import os
import signal
import stat
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ravi_cli.errors import CliError, usage_error
from ravi_cli.runtime.sandbox import executables, filesystem, supervision
from ravi_cli.runtime.sandbox.bubblewrap import Sandbox
from ravi_cli.runtime.sandbox.paths import CONTROL_PREFIX
from ravi_cli.runtime.sandbox.program import TURN_DIR, Outcome, Program
from ravi_cli.runtime.sandbox.proxy import Proxy

_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")


def run(program: Program, stop: threading.Event | None = None) -> Outcome:
    """Run a program in the sandbox until it exits, reaches a limit, or `stop` is set.

    Raises CliError if it cannot be started. This never falls back to `run_bare`.
    """
    try:
        _prepare(program)
        visible, proxy = filesystem.Filesystem(program), Proxy(program.hosts, program.console)
        env = _environment(
            program, filesystem.HOME, filesystem.TURN, visible.search_path(), console_url=proxy.url
        )
        # Node ignores the proxy variables unless NODE_USE_ENV_PROXY is set.
        env |= dict.fromkeys(_PROXY_VARIABLES, proxy.url) | {"NODE_USE_ENV_PROXY": "1"}
        with closing(proxy), closing(Sandbox(visible, program.files, proxy.ports)) as sandbox:
            proxy.serve(sandbox.listeners())
            sandbox.begin(program.command, env)
            outcome = supervision.watch(sandbox.process, program, stop, sandbox.kill)
    except OSError as error:
        raise _could_not_run(error) from error
    return replace(outcome, refused_hosts=proxy.refused_hosts())


def run_bare(program: Program, stop: threading.Event | None = None) -> Outcome:
    """Run a program as `run` does, but with no sandbox: it can read and reach all that the daemon can.

    Use this only for the operator's own turns.
    """
    try:
        _prepare(program)
        # The prefix makes `Hidden` refuse to show this folder to any sandboxed program.
        with tempfile.TemporaryDirectory(prefix=f"{CONTROL_PREFIX}turn-", ignore_cleanup_errors=True) as name:
            env = _imitate_sandbox(program, Path(name))
            with supervision.start(
                ["/bin/sh", "-c", program.command], env=env, cwd=program.folder / "work"
            ) as process:
                return supervision.watch(process, program, stop, lambda: _kill_group(process.pid))
    except OSError as error:
        raise _could_not_run(error) from error


def _prepare(program: Program) -> None:
    """Check the program's file names and environment, and make its private `home` and `work` folders.

    Raises a usage error for a bad environment, or a file name that leaves $RAVI_TURN_DIR or clashes with another.
    A file or symlink in the place of either folder is deleted.
    """
    names = [PurePosixPath(name) for name in (*program.files, *program.mounts)]
    for name in names:
        clashes = names.count(name) > 1 or any(parent in names for parent in name.parents)
        if clashes or name.is_absolute() or ".." in name.parts or not name.parts or "\0" in str(name):
            raise usage_error(f"{str(name)!r} cannot name one of a turn's files.")
    if "\0" in "".join([program.command, *program.env, *program.env.values()]) or any(
        not n or "=" in n for n in program.env
    ):
        raise usage_error("The command or its environment has characters that cannot be passed on.")

    program.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for folder in (program.folder / "home", program.folder / "work"):
        # An earlier program may have left a symlink here, which would give this one write access to its target.
        with suppress(FileNotFoundError):
            if not stat.S_ISDIR(folder.lstat().st_mode):
                folder.unlink()
        folder.mkdir(mode=0o700, exist_ok=True)
        folder.chmod(0o700)


def _environment(
    program: Program, home: Path, turn: Path, path: Sequence[Path], *, console_url: str
) -> dict[str, str]:
    """Build the program's environment from scratch, so that the daemon's secrets are not inherited.

    The first folder of `path` holds `ravi`, and stays ahead of any PATH that the program brings.
    """
    env = {"LANG": "C.UTF-8", **_inherited("TZ"), **program.env, "HOME": str(home), TURN_DIR: str(turn)}
    ravi_folder, *others = map(str, path)
    env["PATH"] = os.pathsep.join(filter(None, [ravi_folder, program.env.get("PATH"), *others]))
    if program.console:
        env |= {
            "RAVI_CONSOLE_URL": console_url,
            "RAVI_PUBLIC_URL": program.console.url,
            "RAVI_TURN_TOKEN": program.console.token,
        }
    return env


def _imitate_sandbox(program: Program, folder: Path) -> Mapping[str, str]:
    """Write into `folder` the files that the sandbox would have mounted, and return the environment.

    The program gets an empty state folder, so its `ravi` does not pick up the operator's login.
    """
    turn, ravi = folder / "turn", folder / "bin" / "ravi"
    for place in (turn, ravi.parent, folder / "state", folder / "tmp"):
        place.mkdir()
    ravi.write_bytes(executables.ravi_script())
    ravi.chmod(0o500)
    for name in (*program.files, *program.mounts):
        (turn / name).parent.mkdir(parents=True, exist_ok=True)
    for name, content in program.files.items():
        (turn / name).write_bytes(content)
        (turn / name).chmod(0o400)
    for name, path in program.mounts.items():
        (turn / name).symlink_to(path.resolve(strict=True))

    home, search_path = program.folder.absolute() / "home", [ravi.parent, *executables.search_path()]
    env = _environment(
        program, home, turn, search_path, console_url=program.console.url if program.console else ""
    )
    network = _inherited(*_PROXY_VARIABLES, "NO_PROXY", "no_proxy", "RAVI_ALLOW_INSECURE_CONSOLE_URL")
    return network | env | {"RAVI_STATE_DIR": str(folder / "state"), "TMPDIR": str(folder / "tmp")}


def _inherited(*names: str) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


def _kill_group(leader: int) -> None:
    # macOS raises PermissionError when only zombies are left in the group.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def _could_not_run(error: OSError) -> CliError:
    return CliError("SANDBOX_UNAVAILABLE", f"The job could not be run: {error}.")
