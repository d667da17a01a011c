"""Authenticated calls to the Console, with a stored login or an agent's turn token."""

import os
from collections.abc import Callable, Mapping
from typing import TypeVar

from ravi_cli import settings, times
from ravi_cli.caller import context_header
from ravi_cli.console import transport
from ravi_cli.console.store import LoginStore, login_from_grant
from ravi_cli.errors import CliError, Json, ReplyLost, login_required

T = TypeVar("T")

_LOGIN_ENDED = {"AUTH_REQUIRED", "AUTH_EXPIRED", "INSTALLATION_REVOKED"}
_LOGIN_UNKNOWN = {"PAYLOAD_INVALID", "NOT_FOUND"}


class Console:
    """Calls the Console with a fixed bearer token, such as a turn token."""

    def __init__(self, url: str, bearer: str) -> None:
        self.url = settings.console_url(url)
        self.user: Json = {}
        self._headers = {"Authorization": f"Bearer {bearer}"}

    @property
    def public_url(self) -> str:
        """The Console's address for links that a person opens. In a sandbox, `url` is the sandbox's proxy."""
        return (settings.turn_token() and os.environ.get("RAVI_PUBLIC_URL")) or self.url

    def call(
        self,
        method: str,
        path: str,
        *,
        body: Json | None = None,
        query: Json | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = transport.TIMEOUT_SECONDS,
    ) -> Json:
        """Make an authenticated request and return its JSON object. Any failure is raised as a `CliError`."""
        return self.authorized(
            lambda own: transport.send(
                method,
                self.url,
                path,
                body=body,
                query=query,
                headers={**own, **(headers or {})},
                timeout=timeout,
            ).data()
        )

    def authorized(self, attempt: Callable[[Mapping[str, str]], T]) -> T:
        """Call `attempt` with the headers that authenticate this caller, and return its result."""
        return attempt(self._headers)


class LoggedInConsole(Console):
    """Calls the Console with a stored login, renewing its tokens when they expire."""

    def __init__(self, store: LoginStore, login: Json, agent: str | None = None) -> None:
        super().__init__(login["consoleUrl"], login["accessToken"])
        self.login = login
        self.user = login["user"]
        self._store = store
        self._headers["X-Ravi-Exec-Context"] = context_header(agent)

    def authorized(self, attempt: Callable[[Mapping[str, str]], T]) -> T:
        """Call `attempt` with the login's headers.

        If the Console says that the token has expired, renew it and try once more.
        """
        self.refresh_if_expired()
        try:
            return attempt(self._headers)
        except CliError as error:
            if error.code != "AUTH_EXPIRED":
                raise
        self._refresh()
        return attempt(self._headers)

    def refresh_if_expired(self) -> None:
        if _has_expired(self.login):
            self._refresh()

    def refresh_proof(self) -> Json:
        """Return the body that proves possession of this login, for a refresh or a logout."""
        return {key: self.login[key] for key in ("refreshToken", "installationId")}

    def _refresh(self) -> None:
        """Renew the login's tokens and store them, unless another process has just done so."""
        with self._store.locked():
            # Tokens rotate, so a command that waited for the lock must use the ones stored meanwhile.
            stored = self._store.load(self.user["id"])
            if stored is None or stored["consoleUrl"] != self.login["consoleUrl"]:
                raise login_required("This login has ended.")
            renewed_meanwhile = stored["accessToken"] != self.login["accessToken"]
            self.login = stored
            if not renewed_meanwhile or _has_expired(stored):
                self.login = login_from_grant(self._request_tokens(), stored)
                self._store.save(self.login)
                self._follow_hand_over()
        self._headers["Authorization"] = f"Bearer {self.login['accessToken']}"

    def _follow_hand_over(self) -> None:
        """Move the login to its new user if an admin has given this machine to another operator.

        Logins are stored by user id.
        """
        before, self.user = self.user["id"], self.login["user"]
        if before != self.user["id"]:
            if self._store.active_user_id() == before:
                self._store.activate(self.user["id"])
            self._store.remove(before)

    def _request_tokens(self) -> Json:
        """Exchange the refresh token for new tokens. If the Console says that the login has ended, remove it."""
        try:
            return transport.request("POST", self.url, "/api/cli/auth/refresh", body=self.refresh_proof())
        except ReplyLost as error:  # Only the refresh is in doubt, not the call that needed it.
            raise CliError(error.code, error.message, error.hint, status=error.status) from error
        except CliError as error:
            # A proxy's 404 or a captive portal's redirect is no reason to log anyone out.
            if not error.described or error.code not in _LOGIN_ENDED | _LOGIN_UNKNOWN:
                raise
            self._store.remove(self.user["id"])
            code = error.code if error.code in _LOGIN_ENDED else "CREDENTIALS_INVALID"
            message = f"Your login could not be renewed. {error.message}"
            hint = error.hint if code == "INSTALLATION_REVOKED" else None
            raise CliError(code, message, hint or "Run `ravi login`.", status=error.status) from error


def _has_expired(login: Json) -> bool:
    remaining = times.seconds_until(login.get("accessTokenExpiresAt"))
    return remaining is not None and remaining <= 0


def open_console(expected_url: str | None = None, *, agent: str | None = None) -> Console:
    """Return the `Console` for this command: with the turn token if there is one, else with the active login.

    It makes no request. `expected_url` is the value of --console, and `agent` names the agent that the calls
    count as.
    """
    console: Console
    if token := settings.turn_token():
        if not (url := os.environ.get("RAVI_CONSOLE_URL")):
            raise CliError("CONFIG_INVALID", "RAVI_TURN_TOKEN is set, but RAVI_CONSOLE_URL is not.")
        console = Console(url, token)
    else:
        store = LoginStore()
        if (login := store.active()) is None:
            raise login_required()
        console = LoggedInConsole(store, login, agent)
    require_same_console(console.url, expected_url)
    return console


def require_same_console(url: str, expected_url: str | None) -> None:
    """Raise if --console (`expected_url`) names another Console than the one that is logged in to."""
    if expected_url is not None and settings.console_url(expected_url) != url:
        message = f"You are logged in to {url}, not {expected_url}."
        raise CliError("AUTH_REQUIRED", message, f"Run `ravi login --console {expected_url}`.")
