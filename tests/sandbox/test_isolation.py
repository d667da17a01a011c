"""What a sandboxed program sees of the machine."""

import fcntl
import os
import socket
import subprocess
import sys
import time
import venv
from pathlib import Path

import pytest

import ravi_cli
from ravi_cli.errors import CliError
from ravi_cli.runtime.sandbox import bubblewrap, paths
from tests.sandbox.marks import needs_sandbox

pytestmark = needs_sandbox


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def test_a_folder_is_seen_only_when_listed_and_is_read_only(sandboxed, home):
    command = f"cd {home}/notes && cat todo && touch new"
    assert sandboxed(command).stdout == ""
    said = sandboxed(command, paths=[home / "notes"])
    assert said.stdout == "buy milk" and "Read-only" in said.stderr


def test_hidden_places_stay_hidden_under_a_listed_parent(sandboxed, home):
    (home / "notes/shortcut").symlink_to(home / "state")
    said = sandboxed(f"grep -Rh . {home} $RAVI_TURN_DIR/all", paths=[home], mounts={"all": home})
    assert said.stdout == "buy milk\n" * 2


def test_a_hidden_folder_made_during_the_program_is_covered_too(sandboxed, home, monkeypatch):
    monkeypatch.setenv("RAVI_DATA_DIR", str(home / "later"))
    assert sandboxed(f"grep -c {home}/later /proc/mounts", paths=[home]).stdout == "1\n"


def test_naming_a_hidden_file_in_the_command_does_not_show_it(sandboxed, home):
    (home / "shortcut").symlink_to(home / "data/key")
    assert sandboxed(f"cat {home}/notes/todo {home}/.ravi/login {home}/shortcut").stdout == "buy milk"


def test_a_listed_symlink_is_checked_again_for_each_program(sandboxed, home):
    (link := home / "link").symlink_to("notes")
    assert sandboxed(f"ls {link}/", paths=[paths.check(link)]).stdout == "todo\n"
    link.unlink()
    link.symlink_to("state")
    for given in ({"paths": [link]}, {"mounts": {"link": link}}):
        with pytest.raises(CliError, match="state folder"):
            sandboxed("true", **given)


def test_a_symlink_that_a_program_left_is_never_followed(sandboxed, home, tmp_path):
    folder = tmp_path / "program"
    sandboxed(f"ln -s {home}/notes/todo left", folder=folder)
    left = folder / "work/left"
    assert left.read_text() == "buy milk"
    assert sandboxed(f"cat left {left}", folder=folder).stdout == ""
    for given in ({"paths": [left]}, {"mounts": {"left": left}}):
        with pytest.raises(CliError, match="could have replaced"):
            sandboxed("true", folder=folder, **given)


def test_only_its_own_folders_can_be_written(sandboxed):
    places = "/ /usr /etc /dev /ravi /ravi/bin /ravi/turn /ravi/home /ravi/work /tmp /dev/shm"
    said = sandboxed(f"for each in {places}; do test -w $each && echo $each; done")
    assert said.stdout.split() == ["/ravi/home", "/ravi/work", "/tmp", "/dev/shm"]


def test_tmp_is_private_and_bounded(sandboxed, monkeypatch):
    sandboxed("echo left > /tmp/note")
    assert sandboxed("cat /tmp/note").stdout == ""
    if "--size" in subprocess.getoutput("bwrap --help"):
        monkeypatch.setattr(bubblewrap, "TMP_BYTES", 1 << 20)
        assert "No space" in sandboxed("head -c 2000000 /dev/zero > /tmp/big").stderr


def test_neither_the_checkout_nor_most_of_etc_is_seen(sandboxed):
    checkout = Path(ravi_cli.__file__).parents[2]
    seen = set(sandboxed(f"ls -A {checkout} /etc").stdout.split())
    assert {"cli", "passwd"} <= seen
    assert not seen & {"pyproject.toml", ".git", "shadow", "resolv.conf", "ssh"}


def test_it_has_no_privileges_and_sees_no_other_process(sandboxed, monkeypatch):
    monkeypatch.setenv("DAEMONS_KEY", "planted-secret")
    status = sandboxed("cat /proc/self/status").stdout
    assert "CapEff:\t0000000000000000" in status and "NoNewPrivs:\t1" in status
    assert sandboxed("whoami; echo /proc/[0-9]*").stdout == "agent\n/proc/1 /proc/2\n"
    said = sandboxed("cat /proc/1/environ /proc/[0-9]*/cmdline", env={"KEY": "planted-secret"})
    assert "bwrap" in said.stdout and "planted-secret" not in said.stdout


def test_no_descriptor_is_inherited(sandboxed):
    assert sandboxed("ls /proc/$$/fd").stdout.split() == ["0", "1", "2"]


@pytest.mark.parametrize("old", [False, True])
def test_no_user_namespace_can_be_made_even_with_an_old_bubblewrap(sandboxed, monkeypatch, old):
    if old:
        monkeypatch.setattr(bubblewrap, "_options", lambda program: [])
    assert sandboxed("unshare true").exit_code == 0
    assert "not permitted" in sandboxed("unshare --user true").stderr


def test_a_socket_in_a_listed_folder_cannot_be_used(sandboxed, home, monkeypatch):
    monkeypatch.chdir(home / "notes")
    script = f"""
import os, socket
socket.socketpair()
os.chdir("{home}/notes")
for make in (lambda: socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM), lambda: socket.socketpair(type=socket.SOCK_DGRAM)[0]):
    try:
        make().sendto(b"hi", "service")
    except PermissionError:
        print("denied")
"""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as service:
        service.bind("service")
        assert sandboxed("python3", stdin=script.encode(), paths=[home / "notes"]).stdout == "denied\n" * 2
    assert (
        sandboxed("python3", stdin=b"import socket; socket.socket(socket.AF_UNIX).bind('own')").exit_code == 0
    )


def test_a_program_dies_with_the_daemon(folder):
    command = "setsid flock lock sh -c 'touch held; sleep 30'"
    code = (
        "import sys, pathlib; from ravi_cli.runtime.sandbox import program, runner;"
        "runner.run(program.Program(sys.argv[1], pathlib.Path(sys.argv[2]), 30))"
    )
    with subprocess.Popen([sys.executable, "-c", code, command, folder]) as daemon:
        while not (folder / "work/held").exists():
            assert daemon.poll() is None
            time.sleep(0.01)
        daemon.kill()
    killed = time.monotonic()
    with (folder / "work/lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
    assert time.monotonic() - killed < 10


def test_a_venvs_program_runs_without_the_project_around_it(sandboxed, home, monkeypatch):
    project = home / "project"
    venv.create(project, symlinks=True)
    (project / ".env").write_text("planted-secret")
    (next(project.glob("lib/*/site-packages")) / "helper.py").write_text("print('helped')")
    program(project / "bin/agent", f"#!{project}/bin/python\nimport helper")
    (home / "bin").mkdir()
    (home / "bin/agent").symlink_to("../project/bin/agent")
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    assert sandboxed(f"A=1 timeout 9 agent && cd {project} && cat .env").stdout == "helped\n"


def test_an_nvm_program_finds_its_node_and_its_package(sandboxed, home, monkeypatch):
    prefix = home / ".nvm/versions/node/v22"
    program(prefix / "bin/node", '#!/bin/sh\ncd "$(dirname "$(realpath "$1")")/.."; cat data; ls ../..')
    program(prefix / "lib/node_modules/@maker/agent/bin/cli.js", "#!/usr/bin/env -S node\n")
    program(prefix / "lib/node_modules/@maker/agent/data", "data\n")
    program(prefix / "lib/node_modules/other/data", "")
    (prefix / "bin/agent").symlink_to("../lib/node_modules/@maker/agent/bin/cli.js")
    monkeypatch.setenv("PATH", f"{prefix}/bin:{os.environ['PATH']}")
    assert sandboxed("agent").stdout == "data\n@maker\n"


def test_a_pyenv_shim_gives_way_to_its_version(sandboxed, home, monkeypatch):
    program(home / ".pyenv/shims/tool", "#!/bin/sh\necho shim")
    for version in ("3.12.9", "3.12.10", "3.13.0"):
        program(home / f".pyenv/versions/{version}/bin/tool", f"#!/bin/sh\necho {version}")
    (home / ".pyenv/version").write_text("3.12\n")
    monkeypatch.delenv("PYENV_VERSION", raising=False)
    monkeypatch.setenv("PATH", f"{home}/.pyenv/shims:{os.environ['PATH']}")
    assert sandboxed("tool").stdout == "3.12.10\n"
