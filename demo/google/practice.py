"""`PracticeGoogle`, with which tests, benchmarks and the demo start and control the practice Google."""

from collections.abc import Iterable
from typing import Self
from urllib.parse import urlsplit

from demo.google import oauth
from demo.google.exchange import OPERATION_NAMES
from demo.google.faults import Fault, Faults, Odds
from demo.google.protocol import Json, Request
from demo.google.server import Server
from demo.google.state import State


class PracticeGoogle(State):
    """A Google on loopback. The settings listed in `State.reset` can be changed while it runs."""

    _server: Server | None = None

    def start(self, port: int = 0) -> Self:
        """Serves from a background thread. Raises OSError when the port is busy."""
        if self._server:
            raise RuntimeError("The practice Google is already running.")
        server = Server(self, port)
        server.start()
        self._server = server
        return self

    def stop(self) -> None:
        if self._server:
            self._server.stop()
            self._server = None

    def __enter__(self) -> Self:
        return self if self._server else self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def url(self) -> str:
        if not self._server:
            raise RuntimeError("The practice Google is not running.")
        return self._server.url

    def consent(
        self, auth_url: str, email: str, scopes: Iterable[str] | None = None, deny: bool = False
    ) -> str:
        """Answers the consent page, leaving `scopes` ticked, and returns the redirect address.

        Raises ValueError where the page would show an error.
        """
        parts = urlsplit(auth_url)
        return oauth.decide(self, Request("GET", parts.path, parts.query, {}), email, scopes, deny)

    def grant(self, email: str, scopes: Iterable[str]) -> Json:
        """Skips consent and returns what the token endpoint would, refresh token included."""
        account = self.find_account(email)
        if account is None:
            raise ValueError(f"There is no account for {email}.")
        granted = frozenset(oauth.full_scopes(scopes))
        account.granted_scopes |= granted
        return oauth.issue(self, account, granted, with_refresh_token=True)

    def fail(self, operation: str, fault: Fault, times: int | None = 1, after: int = 0) -> None:
        """Lets `after` calls through, then fails `times` calls, or all of them for None."""
        _check_names([operation])
        self.faults.plan(operation, fault, times, after)

    def chaos(self, seed: int | str, odds: Odds) -> None:
        """Fails each call of an operation with the given chances. Replaces any earlier odds."""
        _check_names(odds)
        self.faults.randomize(seed, odds)

    def clear_faults(self) -> None:
        self.faults = Faults()


def _check_names(names: Iterable[str]) -> None:
    # A misspelled name would make a test pass without its fault ever happening.
    if unknown := set(names) - OPERATION_NAMES:
        raise ValueError(
            f"Unknown operation {min(unknown)}. Use one of: {', '.join(sorted(OPERATION_NAMES))}."
        )
