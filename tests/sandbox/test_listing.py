"""What an operator may list, and what is said when there is no sandbox."""

import os
import sys
import tempfile
import threading
from pathlib import Path

import pytest

from ravi_cli.errors import CliError
from ravi_cli.runtime.sandbox import executables, hosts, paths, probe
from ravi_cli.runtime.sandbox.paths import Hidden


@pytest.mark.parametrize(
    ("typed", "cleaned"),
    [
        (" API.Example.com. ", "api.example.com"),
        ("https://api.example.com/v1?a=1", "api.example.com"),
        ("http://localhost:11434/", "localhost:11434"),
        ("*.Bücher.example:8443", "*.xn--bcher-kva.example:8443"),
        ("::1", "[::1]"),
        ("[::ffff:127.0.0.1]:81", "127.0.0.1:81"),
    ],
)
def test_a_host_is_cleaned(typed, cleaned):
    assert hosts.clean(typed) == hosts.clean(cleaned) == cleaned


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "*",
        "*.com",
        "a.*.test",
        "a b",
        "a.test:0",
        "a.test:x",
        "me@a.test",
        "127.1",
        "10.0.0.0/8",
        "ftp://a",
    ],
)
def test_what_is_not_a_host_is_misuse(typed):
    with pytest.raises(CliError, match="is not a host"):
        hosts.clean(typed)


def test_a_list_matches_whole_labels_and_exact_ports():
    listed = hosts.HostList(["a.test", "b.test:8443", "*.c.test"])
    for name, port in [("a.test", 80), ("a.test", 443), ("b.test", 8443), ("x.y.c.test", 443)]:
        assert listed.has(name, port)
    for name, port in [("a.test", 22), ("x.a.test", 443), ("b.test", 443), ("c.test", 443), ("xc.test", 443)]:
        assert not listed.has(name, port)


def test_a_private_address_must_be_listed_itself():
    listed = hosts.HostList(["a.test", "10.0.0.1"])
    assert listed.allows_address("10.0.0.1", 443)
    for address in ("10.0.0.2", "127.0.0.1", "fe80::1", "::ffff:10.0.0.2", "64:ff9b::a00:2", "0.0.0.0"):
        assert not listed.allows_address(address, 443)


def test_a_path_may_be_listed_unless_it_is_missing_or_hidden(home):
    assert paths.check("~/notes/") == home / "notes"
    (home / "shortcut").symlink_to("data")
    (home / "loop").symlink_to("loop")
    os.mkfifo(home / "pipe")
    control = Path(tempfile.mkdtemp(prefix="ravi-daemon-"))
    own = ["missing", "loop", "pipe", ".ravi", "state/login", "shortcut/key", ".local/share/ravi-console"]
    for path in [*(home / name for name in own), control, control.parent, "/", "/etc", "/dev", "/proc/self"]:
        with pytest.raises(CliError, match=r"may not see|Cannot show"):
            paths.check(path)


def test_a_command_needs_the_files_that_it_names(home):
    def needed_by(command):
        return paths.showable(executables.needed_by(command, Hidden().folders), Hidden())

    todo = home / "notes/todo"
    for command in (f"cat '{todo}'", f"true; cat --file={todo}", f"cat <{todo}", f"cat {todo} it's"):
        assert todo in needed_by(command)
    for command in (f"ls {home}/notes", f"echo >> {todo}", f"cat {home}/state/login", ""):
        assert not [path for path in needed_by(command) if path.is_relative_to(home)]


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """An empty PATH on a Linux machine that has not been probed."""
    monkeypatch.setattr(probe, "_worked", threading.Event())
    monkeypatch.setattr(probe, "SYSCTL", tmp_path / "sys")
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path


def test_without_bubblewrap_nothing_runs_and_the_probe_says_why(programs, sandboxed, monkeypatch):
    assert "apt install bubblewrap" in probe.problem().hint
    with pytest.raises(CliError, match="not installed"):
        sandboxed("true")
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "needs Linux" in probe.problem().message


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux gets as far as bubblewrap.")
@pytest.mark.parametrize(
    ("said", "sysctl", "hint"),
    [
        ("No permissions to create new namespace", "kernel/unprivileged_userns_clone=0", "userns_clone=1"),
        (
            "setting up uid map: Permission denied",
            "kernel/apparmor_restrict_unprivileged_userns=1",
            "AppArmor",
        ),
        ("No permissions to create new namespace", "user/max_user_namespaces=9", "seccomp=unconfined"),
        ("Can't mount proc on /newroot/proc: Operation not permitted", "a/b=0", "systempaths"),
    ],
)
def test_a_blocked_sandbox_is_explained(programs, said, sysctl, hint):
    (programs / "bwrap").write_text(f'#!/bin/sh\necho "bwrap: {said}" >&2; exit 1')
    (programs / "bwrap").chmod(0o755)
    name, value = sysctl.split("=")
    (probe.SYSCTL / name).parent.mkdir(parents=True)
    (probe.SYSCTL / name).write_text(value)
    assert hint in probe.problem().hint
