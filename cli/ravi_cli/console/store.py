"""Stores this machine's logins under ~/.ravi/cloud-auth, in the layout that the upstream client also uses."""

import json
import re
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from ravi_cli import private_files, settings, times
from ravi_cli.console.replies import required
from ravi_cli.errors import CliError, Json

_USER_ID = re.compile(r"(?!\.\.?$)[A-Za-z0-9._:@-]{1,200}")  # It becomes a folder's name.
_ESSENTIAL = ("consoleUrl", "installationId", "accessToken", "refreshToken")


def login_from_grant(grant: Json, previous: Json) -> Json:
    """Build the login to store from the Console's answer to a login or a refresh.

    What the answer omits is taken from `previous`.
    """
    installation = grant.get("localInstallation") or grant.get("installation") or {}
    login = {
        "version": 1,
        "consoleUrl": previous["consoleUrl"],
        "installationId": installation.get("id") or previous["installationId"],
        "accessToken": required(grant, "accessToken"),
        "refreshToken": required(grant, "refreshToken"),
        "accessTokenExpiresAt": grant.get("accessTokenExpiresAt"),
        "refreshTokenExpiresAt": grant.get("refreshTokenExpiresAt"),
        "scopes": grant.get("scopes") or previous.get("scopes", []),
        "user": grant.get("user") or previous.get("user"),
        "organization": grant.get("organization") or previous.get("organization"),
        "createdAt": previous.get("createdAt") or times.now(),
        "updatedAt": times.now(),
    }
    if not _USER_ID.fullmatch(required(required(login, "user", dict), "id")):
        raise CliError("SERVER_UNAVAILABLE", "The Console sent a user id that cannot be stored.")
    return login


class LoginStore:
    """The stored logins, one per user, of which one is active.

    Reads need no lock, because writes are atomic. Make changes inside `locked()`.
    """

    def __init__(self) -> None:
        self.root = settings.state_dir() / "cloud-auth"
        self._active_file = self.root / "active.json"

    def active_user_id(self) -> str | None:
        pointer = self._read(self._active_file)
        user_id = pointer.get("activeUserId") if pointer else None
        if user_id is None or (isinstance(user_id, str) and _USER_ID.fullmatch(user_id)):
            return user_id
        raise private_files.invalid(self._active_file, "names no valid user")

    def active(self) -> Json | None:
        user_id = self.active_user_id()
        return self.load(user_id) if user_id else None

    def load(self, user_id: str) -> Json | None:
        path = self._login_file(user_id)
        login = self._read(path)
        if login is None:
            return None
        complete = all(isinstance(login.get(key), str) and login[key] for key in _ESSENTIAL)
        if not (complete and isinstance(login.get("user"), dict) and login["user"].get("id") == user_id):
            raise private_files.invalid(path, "is not a complete login")
        return login

    def user_ids(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob("users/*/credentials.json"))

    def installation_id_for(self, console_url: str) -> str | None:
        """Return the id that this machine has at that Console, if any stored login knows it."""
        for user_id in self.user_ids():
            # Skip a damaged login: `ravi login` calls this, and is how one is replaced.
            with suppress(CliError):
                if (login := self.load(user_id)) and login["consoleUrl"] == console_url:
                    return str(login["installationId"])
        return None

    def machine_key(self) -> str:
        """Return this machine's random key, creating it the first time.

        It survives a logout, so that the Console recognizes the machine at the next login.
        """
        import secrets

        path = self.root / "installation-key"
        key = (private_files.read(self.root, path) or b"").decode("ascii", "replace").strip()
        if not re.fullmatch("[A-Za-z0-9_-]{43}", key):
            key = secrets.token_urlsafe(32)
            private_files.write(self.root, path, key + "\n")
        return key

    def save(self, login: Json) -> None:
        self._write(self._login_file(login["user"]["id"]), login)

    def activate(self, user_id: str) -> None:
        self._write(self._active_file, {"version": 1, "activeUserId": user_id, "backend": "file"})

    def remove(self, user_id: str) -> None:
        """Delete a login.

        No other login becomes active, so that a command never reaches another person's mailbox by accident.
        """
        path = self._login_file(user_id)
        with private_files.explaining_failures(self.root):
            path.unlink(missing_ok=True)
            if self.active_user_id() == user_id:
                self._active_file.unlink()
        with suppress(OSError):
            path.parent.rmdir()

    def locked(self) -> AbstractContextManager[None]:
        return private_files.locked(self.root, "the login")

    def _login_file(self, user_id: str) -> Path:
        return self.root / "users" / user_id / "credentials.json"

    def _read(self, path: Path) -> Json | None:
        content = private_files.read(self.root, path)
        if content is None:
            return None
        with suppress(ValueError):
            if isinstance(data := json.loads(content), dict):
                return data
        raise private_files.invalid(path, "is damaged")

    def _write(self, path: Path, data: Json) -> None:
        private_files.write(self.root, path, json.dumps(data, indent=2) + "\n")
