"""`ravi mcp install`, in a home folder of its own."""

import json
import os
import sys
from pathlib import Path

import pytest

from ravi_cli.caller import _CODING_AGENTS

DESKTOP = "Claude/claude_desktop_config.json"


@pytest.fixture
def file(tmp_path):
    return tmp_path / ".claude.json"


@pytest.fixture
def install(ravi):
    return lambda *args: ravi("mcp", "install", "claude-code", "--json", *args)


def entry(path):
    return json.loads(path.read_bytes())["mcpServers"]["ravi"]


@pytest.mark.parametrize(
    ("client", "platform", "variable", "expected"),
    [
        ("claude-code", "linux", None, ".claude.json"),
        ("claude-code", "linux", "CLAUDE_CONFIG_DIR", "moved/.claude.json"),
        ("cursor", "linux", None, ".cursor/mcp.json"),
        ("claude-desktop", "linux", None, f".config/{DESKTOP}"),
        ("claude-desktop", "linux", "XDG_CONFIG_HOME", f"moved/{DESKTOP}"),
        ("claude-desktop", "darwin", None, f"Library/Application Support/{DESKTOP}"),
        ("claude-desktop", "win32", "APPDATA", f"moved/{DESKTOP}"),
    ],
)
def test_each_client_has_its_file(ravi, monkeypatch, tmp_path, state, client, platform, variable, expected):
    monkeypatch.setattr(
        "ravi_cli.mcp.install.sys", type("sys", (), {"platform": platform, "argv": ["pytest"]})
    )
    if variable:
        os.environ[variable] = str(tmp_path / "moved")
    assert str(tmp_path / expected) in ravi("mcp", "install", client).out
    assert entry(tmp_path / expected) == {
        "type": "stdio",
        "command": str(Path(sys.executable).with_name("ravi")),
        "args": ["mcp", "--agent", client],
        "env": {"RAVI_STATE_DIR": str(state)},
    }
    assert (tmp_path / expected).stat().st_mode & 0o777 == 0o600
    assert client == "claude-desktop" or client in _CODING_AGENTS.values()


def test_relative_paths_become_absolute(install, file, tmp_path, monkeypatch):
    (tmp_path / "ravi").symlink_to(Path(sys.executable).with_name("ravi"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["./ravi"])
    os.environ["RAVI_STATE_DIR"] = "here"
    install()
    assert entry(file)["command"] == str(tmp_path / "ravi")
    assert entry(file)["env"] == {"RAVI_STATE_DIR": str(tmp_path / "here")}


def test_everything_else_is_kept(install, file, tmp_path):
    del os.environ["RAVI_STATE_DIR"]
    ours = {"type": "http", "url": "http://localhost:8000/mcp", "env": {"TZ": "UTC"}}
    before = {"name": "Zoë \ud83d", "mcpServers": {"other": {"command": "x"}, "ravi": ours}, "n": 2**70}
    real = tmp_path / "dotfiles.json"
    real.write_text(json.dumps(before))
    real.chmod(0o640)
    file.symlink_to(real)

    assert install("--agent", "work").json["changed"]
    written = entry(real)
    assert json.loads(real.read_bytes()) == before | {"mcpServers": before["mcpServers"] | {"ravi": written}}
    assert (written["type"], written["args"][-1], written["env"]) == ("stdio", "work", {"TZ": "UTC"})
    assert "url" not in written
    assert file.is_symlink() and real.stat().st_mode & 0o777 == 0o640

    inode = real.stat().st_ino
    assert not install("--agent", "work").json["changed"]
    assert real.stat().st_ino == inode


@pytest.mark.parametrize("content", [b"", b" \r\n", b"\xef\xbb\xbf", b'\xef\xbb\xbf{"mcpServers": null}'])
def test_empty_files_and_byte_order_marks(install, file, content):
    file.write_bytes(content)
    assert install().code == 0 and entry(file)["args"][0] == "mcp"


@pytest.mark.parametrize(
    "content", [b"{", b"// Mine\n{}", b"[]", b'{"mcpServers": []}', b"\xff", b'{"n": NaN}']
)
def test_an_invalid_file_is_left_alone(install, file, content):
    file.write_bytes(content)
    error = install().error
    assert error["code"] == "CONFIG_INVALID" and str(file) in error["message"]
    assert file.read_bytes() == content


def test_a_failed_write_leaves_the_old_file_and_no_litter(install, file, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    file.write_text("{}")
    monkeypatch.setattr(os, "fsync", full_disk)
    assert "No space left" in install().error["message"]
    assert file.read_text() == "{}" and list(tmp_path.iterdir()) == [file]
