"""Adds `ravi mcp` to an MCP client's own settings file, keeping everything else in it."""

import json
import os
import shutil
import stat
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path

from ravi_cli import private_files, settings
from ravi_cli.errors import CliError, Json
from ravi_cli.mcp.endpoint import object_at

SERVER_NAME = "ravi"
_URL_FORM_KEYS = {"url", "headers", "headersHelper", "oauth", "auth"}


def _folder(variable: str, default: Path) -> Path:
    """Return the folder that an environment variable names, or `default`."""
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def _application_settings() -> Path:
    return {
        "darwin": Path.home() / "Library/Application Support",
        "win32": _folder("APPDATA", Path.home() / "AppData/Roaming"),
    }.get(sys.platform) or _folder("XDG_CONFIG_HOME", Path.home() / ".config")


SETTINGS_FILES: dict[str, Callable[[], Path]] = {
    "claude-code": lambda: _folder("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json",
    "claude-desktop": lambda: _application_settings() / "Claude/claude_desktop_config.json",
    "cursor": lambda: Path.home() / ".cursor/mcp.json",
}


def install(path: Path, agent: str) -> bool:
    """Add or update our entry in the client's settings file at `path`. Return whether the file changed."""
    target = Path(os.path.realpath(path))  # Replacing a symlink itself would cut it off from its dotfiles.
    try:
        document = _read(target)
        servers = object_at(document, "mcpServers")
        entry = _entry(object_at(servers, SERVER_NAME), agent)
        if servers.get(SERVER_NAME) == entry:
            return False
        _write(target, document | {"mcpServers": servers | {SERVER_NAME: entry}})
    except (ValueError, RecursionError) as error:
        message = f"{path} is not valid JSON settings, so it was left as it is: {error}."
        raise CliError("CONFIG_INVALID", message, "Fix the file, then run this again.") from error
    except OSError as error:
        message = f"Cannot change {path}: {error.strerror or error}."
        raise CliError(
            "STATE_UNAVAILABLE", message, "Check that you can write to it and its folder."
        ) from error
    return True


def _entry(previous: Json, agent: str) -> Json:
    """Return our stdio entry, keeping the keys of the previous one except those that connect by URL."""
    entry = {key: value for key, value in previous.items() if key not in _URL_FORM_KEYS}
    entry |= {"type": "stdio", "command": _ravi_path(), "args": ["mcp", "--agent", agent]}
    if os.environ.get("RAVI_STATE_DIR"):
        entry["env"] = object_at(entry, "env") | {"RAVI_STATE_DIR": str(settings.state_dir().absolute())}
    return entry


def _ravi_path() -> str:
    """Return the absolute path of the `ravi` script, since a desktop application lacks the shell's PATH.

    A symbolic link is not resolved, because its target may change at an upgrade.
    """
    started_as = Path(sys.argv[0]).absolute()
    folders = [str(started_as.parent)] if started_as.stem == "ravi" else []
    for folder in (*folders, sysconfig.get_path("scripts")):
        if found := shutil.which("ravi", path=folder):
            return str(Path(found).absolute())
    raise CliError("CONFIG_INVALID", "Cannot find the `ravi` command's own file.", "Install it with pip.")


def _read(path: Path) -> Json:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return {}
    document = json.loads(text) if text.strip() else {}
    if not isinstance(document, dict):
        raise ValueError("it must hold an object")
    if not isinstance(document.get("mcpServers"), dict | None):
        raise ValueError("mcpServers must be an object")
    return document


def _write(path: Path, document: Json) -> None:
    text = json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o600
    path.parent.mkdir(parents=True, exist_ok=True)
    # Half of a surrogate pair goes back as the JSON escape that it came as.
    private_files.replace(path, text.encode(errors="backslashreplace"), mode)
