"""The closest peer, workspace-mcp, installed in its own environment and run against the practice Google."""

import json
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.google import CLIENT_ID, CLIENT_SECRET, Google
from benchmarks.processes import installed, started
from benchmarks.web import expect
from connectors.google.scopes import FULL
from demo.sample import SAMPLE_EMAIL

PACKAGE, VERSION = "workspace-mcp", "2.2.1"
API_WORKERS = 64
_HOME = Path(sys.prefix, "peer")
_PYTHON = str(_HOME / "bin/python")
_ARGUMENTS = ("--single-user", "--transport", "streamable-http", "--tools", "gmail", "calendar")


@dataclass(frozen=True)
class Peer:
    url: str
    pid: int


def _succeeds(*command: str) -> bool:
    return Path(command[0]).exists() and subprocess.run(command, stdout=sys.stderr).returncode == 0


def install() -> None:
    """Install the peer with uv, or else with pip, which reads its own mirror and certificate settings."""
    wanted, stamp = f"{PACKAGE}=={VERSION}", _HOME / ".installed"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing {wanted} into {_HOME}", file=sys.stderr)
    done = _succeeds(sys.executable, "-m", "venv", "--clear", str(_HOME)) and (
        _succeeds(installed("uv"), "pip", "install", "--quiet", "--python", _PYTHON, wanted)
        or _succeeds(_PYTHON, "-m", "pip", "install", "--quiet", wanted)
    )
    expect(done, f"{wanted} to install", "--no-peer runs without it.")
    stamp.write_text(wanted)


def _seed_credentials(folder: Path, google: Google) -> None:
    tokens = google.tokens(FULL)
    expiry = datetime.now(UTC) + timedelta(seconds=tokens["expires_in"])
    credentials = {
        "token": tokens["access_token"],
        "refresh_token": tokens["refresh_token"],
        "token_uri": f"{google.url}/oauth2/token",
        "client_id": CLIENT_ID,
        "client_secret": CLIENT_SECRET,
        "scopes": FULL,
        "expiry": expiry.replace(tzinfo=None).isoformat(),
    }
    folder.mkdir(mode=0o700)
    (folder / f"{SAMPLE_EMAIL}.json").write_text(json.dumps(credentials))


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def serving_peer(google: Google) -> Iterator[Peer]:
    """Run the peer in a clean environment: a proxy, a Google login or a `.env` file would change what it reaches."""
    with tempfile.TemporaryDirectory(prefix="ravi-bench-peer-") as folder:
        credentials, port = Path(folder, "credentials"), _free_port()
        _seed_credentials(credentials, google)
        environment = {
            "HOME": folder,
            "GOOGLE_OAUTH_CLIENT_ID": CLIENT_ID,
            "GOOGLE_OAUTH_CLIENT_SECRET": CLIENT_SECRET,
            "WORKSPACE_MCP_CREDENTIALS_DIR": str(credentials),
            "WORKSPACE_MCP_HOST": "127.0.0.1",
            "WORKSPACE_MCP_PORT": str(port),
            "WORKSPACE_MCP_GOOGLE_API_WORKERS": str(API_WORKERS),
            "WORKSPACE_MCP_LOG_LEVEL": "WARNING",  # By default it spends time on several lines a call.
            "FASTMCP_CHECK_FOR_UPDATES": "off",
            "FASTMCP_TELEMETRY_MODE": "off",
        }
        # Without -I, benchmarks/google.py would hide the peer's `google` package.
        command = [_PYTHON, "-I", str(Path(__file__).with_name("peer_launcher.py")), google.url, *_ARGUMENTS]
        with started(command, environment, ready="Uvicorn running", folder=folder) as running:
            yield Peer(f"http://127.0.0.1:{port}", running.process.pid)
