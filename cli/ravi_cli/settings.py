"""Settings from the environment, the state folder (~/.ravi), and the check of a Console's address."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from ravi_cli.errors import CliError

_LOOPBACK_HOSTS = {"localhost", "127.0.0.1", "::1"}


def state_dir() -> Path:
    return Path(os.environ.get("RAVI_STATE_DIR") or "~/.ravi").expanduser()


def turn_token() -> str | None:
    """Return the token that the daemon gave this agent's turn, or None outside such a turn."""
    return os.environ.get("RAVI_TURN_TOKEN") or None


def seconds_in(variable: str, default: int) -> int:
    """Read a variable that holds milliseconds, and return seconds, limited to between 10 seconds and 23 hours."""
    text = os.environ.get(variable, "").strip() or str(default * 1000)
    if not (text.isdecimal() and len(text) < 12):
        raise CliError("CONFIG_INVALID", f"{variable} must be a number of milliseconds, such as 60000.")
    return min(max(int(text) // 1000, 10), 23 * 3600)


def load_env_file() -> None:
    """Fill in, from the state folder's .env, whatever the real environment leaves unset."""
    if turn_token():  # An agent's turn must not read the operator's files.
        return
    path = state_dir() / ".env"
    try:
        if not path.is_file():
            return
        from dotenv import dotenv_values

        for name, value in dotenv_values(path, encoding="utf-8-sig").items():
            if value is not None and name != "RAVI_STATE_DIR":  # The file cannot move its own folder.
                os.environ.setdefault(name, value)
    except (OSError, ValueError) as error:
        raise CliError("CONFIG_INVALID", f"Cannot read {path}: {error}", "Fix or remove it.") from error


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in _LOOPBACK_HOSTS


def secure_url(url: str) -> str:
    """Return `url` if it is safe to send credentials to: https, loopback, or http that was allowed.

    Otherwise raise.
    """
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        valid = valid and parts.username is None and all("!" <= char <= "~" for char in url)
    except ValueError:
        valid = False
    if not valid:
        raise _not_an_address(url)
    insecure_allowed = os.environ.get("RAVI_ALLOW_INSECURE_CONSOLE_URL") == "true"
    if parts.scheme == "http" and not is_loopback(url) and not insecure_allowed:
        raise CliError(
            "PAYLOAD_INVALID",
            f"{url} would carry your login unencrypted.",
            "Use https, or set RAVI_ALLOW_INSECURE_CONSOLE_URL=true on a network that you trust.",
        )
    return url


def console_url(text: str) -> str:
    """Check a Console's address and return its canonical form, so that two spellings compare equal."""
    parts = urlsplit(secure_url(text.strip()))
    if parts.query or parts.fragment:
        raise _not_an_address(text)
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


def _not_an_address(text: str) -> CliError:
    return CliError(
        "PAYLOAD_INVALID",
        f"{text!r} is not a Console address.",
        "Write it like https://console.example.com or http://localhost:8000.",
    )
