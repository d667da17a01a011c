"""Runs a job to its end, in the sandbox or without one. Any number of threads may do so at once."""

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
from ravi_cli.runtime.sandbox import own_program, programs, supervision, view
from ravi_cli.runtime.sandbox.bubblewrap import Sandbox
from ravi_cli.runtime.sandbox.job import TURN_DIR, Job, Outcome
from ravi_cli.runtime.sandbox.places import CONTROL_PREFIX
from ravi_cli.runtime.sandbox.proxy import Proxy

_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")


def run(job: Job, stop: threading.Event | None = None) -> Outcome:
    """Raises CliError if the job cannot be started. It never falls back to `run_bare`."""
    try:
        _prepare(job)
        seen, proxy = view.View(job), Proxy(job.hosts, job.console)
        env = _environment(job, view.HOME, view.TURN, seen.search_path(), console_url=proxy.url)
        # Node ignores the proxy variables unless told.
        env |= dict.fromkeys(_PROXY_VARIABLES, proxy.url) | {"NODE_USE_ENV_PROXY": "1"}
        with closing(proxy), closing(Sandbox(seen, job.files, proxy.ports)) as sandbox:
            proxy.serve(sandbox.listeners())
            sandbox.begin(job.command, env)
            outcome = supervision.watch(sandbox.process, job, stop, sandbox.kill)
    except OSError as error:
        raise _failed(error) from error
    return replace(outcome, refused_hosts=proxy.refused_hosts())


def run_bare(job: Job, stop: threading.Event | None = None) -> Outcome:
    """As `run`, but the job can read and reach all that the daemon can. Only for the operator's own turns."""
    try:
        _prepare(job)
        # Named like a control folder, so that no sandboxed job can be shown it.
        with tempfile.TemporaryDirectory(prefix=f"{CONTROL_PREFIX}turn-", ignore_cleanup_errors=True) as name:
            env = _furnish(job, Path(name))
            with supervision.start(
                ["/bin/sh", "-c", job.command], env=env, cwd=job.folder / "work"
            ) as process:
                return supervision.watch(process, job, stop, lambda: _kill_group(process.pid))
    except OSError as error:
        raise _failed(error) from error


def _prepare(job: Job) -> None:
    names = [PurePosixPath(name) for name in (*job.files, *job.mounts)]
    for name in names:
        clashes = names.count(name) > 1 or any(parent in names for parent in name.parents)
        if clashes or name.is_absolute() or ".." in name.parts or not name.parts or "\0" in str(name):
            raise usage_error(f"{str(name)!r} cannot name one of a turn's files.")
    if "\0" in "".join([job.command, *job.env, *job.env.values()]) or any(not n or "=" in n for n in job.env):
        raise usage_error("The command or its environment has characters that cannot be passed on.")

    job.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for folder in (job.folder / "home", job.folder / "work"):
        with suppress(FileNotFoundError):  # An earlier job may have left a symlink in its place.
            if not stat.S_ISDIR(folder.lstat().st_mode):
                folder.unlink()
        folder.mkdir(mode=0o700, exist_ok=True)
        folder.chmod(0o700)


def _environment(
    job: Job, home: Path, turn: Path, path: Sequence[Path], *, console_url: str
) -> dict[str, str]:
    env = {"LANG": "C.UTF-8", **_inherited("TZ"), **job.env, "HOME": str(home), TURN_DIR: str(turn)}
    ravi_folder, *others = map(str, path)
    env["PATH"] = os.pathsep.join(filter(None, [ravi_folder, job.env.get("PATH"), *others]))
    if job.console:
        env |= {
            "RAVI_CONSOLE_URL": console_url,
            "RAVI_PUBLIC_URL": job.console.url,
            "RAVI_TURN_TOKEN": job.console.token,
        }
    return env


def _furnish(job: Job, folder: Path) -> Mapping[str, str]:
    """Puts in `folder` what the sandbox would have mounted, and returns the environment."""
    turn, ravi = folder / "turn", folder / "bin" / "ravi"
    for place in (turn, ravi.parent, folder / "state", folder / "tmp"):
        place.mkdir()
    ravi.write_bytes(own_program.script())
    ravi.chmod(0o500)
    for name in (*job.files, *job.mounts):
        (turn / name).parent.mkdir(parents=True, exist_ok=True)
    for name, content in job.files.items():
        (turn / name).write_bytes(content)
        (turn / name).chmod(0o400)
    for name, path in job.mounts.items():
        (turn / name).symlink_to(path.resolve(strict=True))

    home, search_path = job.folder.absolute() / "home", [ravi.parent, *programs.search_path()]
    env = _environment(job, home, turn, search_path, console_url=job.console.url if job.console else "")
    network = _inherited(*_PROXY_VARIABLES, "NO_PROXY", "no_proxy", "RAVI_ALLOW_INSECURE_CONSOLE_URL")
    return network | env | {"RAVI_STATE_DIR": str(folder / "state"), "TMPDIR": str(folder / "tmp")}


def _inherited(*names: str) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS says the second when only zombies are left.
        os.killpg(leader, signal.SIGKILL)


def _failed(error: OSError) -> CliError:
    return CliError("SANDBOX_UNAVAILABLE", f"The job could not be run: {error}.")
