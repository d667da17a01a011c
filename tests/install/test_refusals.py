"""What stops the Console from starting is said in one line."""

import socket

import pytest

from tests.install.running import refusal, run


@pytest.mark.parametrize("command", ["serve", "demo"])
def test_a_busy_port_is_explained_and_nothing_is_created(tmp_path, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        said = refusal(run(tmp_path, command, "--port", str(port)))
    assert f"Port {port} is already in use" in said
    assert "PORT=" in said
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("RAVI_CONSOLE_URL", "ravi.example.com"),
        ("RAVI_LOG_LEVEL", "loud"),
        ("RAVI_TOKEN_KEY", "short"),
        ("RAVI_DATA_DIR", "/dev/null/data"),
        ("GOOGLE_CLIENT_ID", "without-a-secret"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, name, value):
    assert name in refusal(run(tmp_path, "serve", "--port", "0", **{name: value}))


def test_help_lists_only_our_commands_and_creates_nothing(tmp_path):
    shown = run(tmp_path).stdout
    assert "adduser" in shown
    assert "migrate" not in shown
    assert "no command 'srve'" in refusal(run(tmp_path, "srve"))
    assert list(tmp_path.iterdir()) == []
