"""What presets share: `Launch`, and finding an executable, a credential and a model's address."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from ravi_cli import settings
from ravi_cli.errors import CliError

# How long an agent waits for a call to `ravi mcp`, which can take 90 seconds.
TOOL_SECONDS = 120
# Shell code that makes $scratch, a folder for this turn alone, so that no settings or history reach the next.
# Its name is not fixed, because /tmp is shared where there is no sandbox.
WITH_SCRATCH = """scratch=$(mktemp -d) || exit; trap 'rm -rf "$scratch"' EXIT"""


@dataclass(frozen=True)
class Launch:
    """How to start an agent's program. Each field but `secrets` is the `Program` field of the same name."""

    command: str
    trusted_command: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    paths: Sequence[Path] = ()
    hosts: Sequence[str] = ()
    # Values that are masked in whatever the agent prints.
    secrets: Sequence[str] = ()


def find_executable(name: str, *, package: str) -> str:
    """Return the absolute path of `name` on the daemon's PATH, or raise an error that names its npm package."""
    found = shutil.which(name)
    if not found:
        raise CliError(
            "AGENT_PROGRAM_MISSING",
            f"`{name}` is not on the daemon's PATH.",
            f"Install it with `npm install -g {package}`, then run `ravi daemon restart`.",
        )
    return str(Path(found).absolute())


def credential(*variables: str, advice: str) -> tuple[str, str]:
    """Return the name and value of the first of `variables` that is set, or raise an error with `advice`."""
    for variable in variables:
        if value := os.environ.get(variable, "").strip():
            return variable, value
    raise CliError(
        "AGENT_CREDENTIALS_MISSING",
        f"The agent has no credentials for its model: the daemon has no {' or '.join(variables)}.",
        f"{advice} Put it in {settings.state_dir() / '.env'}, then run `ravi daemon restart`.",
    )


def model_address(variable: str, *, default: str) -> tuple[str, str]:
    """Return the model's base URL, from `variable` or the default, and its `host:port` for the sandbox."""
    url = os.environ.get(variable, "").strip() or default
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
        valid = parts.scheme in ("http", "https") and parts.username is None and port != 0
    except ValueError:
        raise _not_an_address(variable, default) from None
    if not (valid and host and all("!" <= char <= "~" and char != "*" for char in url)):
        raise _not_an_address(variable, default)
    host = f"[{host}]" if ":" in host else host
    return url, f"{host}:{port or (443 if parts.scheme == 'https' else 80)}"


def _not_an_address(variable: str, example: str) -> CliError:
    # The value stays out of the message, because it may hold a password.
    return CliError(
        "CONFIG_INVALID",
        f"{variable} is not an http or https address without a user name.",
        f"Write it like {example}, or unset it. Then run `ravi daemon restart`.",
    )
