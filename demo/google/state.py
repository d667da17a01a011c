"""Everything one practice Google knows: settings, accounts, tokens and the request log."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from demo.google.account import Account, Token
from demo.google.faults import Faults
from demo.google.protocol import Request

SCOPE_PREFIX = "https://www.googleapis.com/auth/"


@dataclass
class RoundTrip:
    method: str
    path: str
    query: Mapping[str, list[str]]
    operations: list[str] = field(default_factory=list)


@dataclass
class Code:
    """An authorization code that has not been exchanged yet."""

    token: Token
    redirect_uri: str
    challenge: str
    with_refresh_token: bool
    nonce: str


class State:
    def __init__(self, latency: float = 0.0, quota_per_minute: int | None = None) -> None:
        self._first_settings = latency, quota_per_minute
        self.reset()

    def reset(self) -> None:
        """Forgets accounts, tokens, the log and faults, and restores the settings."""
        self.latency, self.quota_per_minute = self._first_settings
        self.quota_status = 403  # Gmail reports a spent quota as 403 or as 429.
        self.calendar_requests_per_minute: int | None = None
        self.client_id = "100000000001-practice.apps.googleusercontent.com"
        self.client_secret = "practice-client-secret"
        self.redirect_uris: list[str] | None = None  # None accepts any.
        self.token_lifetime: float = 3599
        self.refresh_token_lifetime: float | None = None  # Seven days for an app in Testing.
        self.large_body_bytes = 1_000_000
        self.accounts: list[Account] = []
        self.codes: dict[str, Code] = {}
        self.access_tokens: dict[str, Token] = {}
        self.refresh_tokens: dict[str, Token] = {}
        self.requests: list[RoundTrip] = []
        self.faults = Faults()

    @property
    def issued_tokens(self) -> list[str]:
        return [*self.access_tokens, *self.refresh_tokens]

    def add_account(
        self, email: str, name: str = "", aliases: Sequence[str] = (), time_zone: str = "UTC"
    ) -> Account:
        if self.find_account(email):
            raise ValueError(f"There is already an account for {email}.")
        account = Account(email, name or email.partition("@")[0].title(), aliases, time_zone)
        self.accounts.append(account)
        return account

    def find_account(self, email_or_sub: str) -> Account | None:
        wanted = email_or_sub.lower()
        return next((each for each in self.accounts if wanted in (each.email.lower(), each.sub)), None)


@dataclass(slots=True)
class Call:
    """An API request that has passed the token, scope and quota checks."""

    google: State
    token: Token
    request: Request
    args: dict[str, str]  # From the path.
    empty_page: bool

    @property
    def account(self) -> Account:
        return self.token.account
