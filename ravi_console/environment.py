"""The server's environment variables. `make docs` writes docs/settings.md's tables from these declarations."""

import re
from typing import NamedTuple

import environ
from django.core.exceptions import ImproperlyConfigured


class Variable(NamedTuple):
    about: str
    default: str = ""
    # For the docs: what happens when it is unset, where `default` does not say it.
    otherwise: str = ""


SERVER = {
    "RAVI_CONSOLE_URL": Variable(
        "The public address, with no path. The server answers only to its host name and loopback",
        "http://localhost:8000",
        otherwise="`http://localhost:PORT`",
    ),
    "RAVI_DATA_DIR": Variable("The [data folder](#the-data-folder)", "~/.local/share/ravi-console"),
    "RAVI_SECRET_KEY": Variable(
        "The key for sessions, digests, cursors, stored outgoing mail and what crosses Redis",
        otherwise="Generated",
    ),
    "RAVI_TOKEN_KEY": Variable(
        "The key for Google's tokens: 32 bytes in base64url. "
        "Of several, with commas between, the first seals and all open",
        otherwise="Generated",
    ),
    "GOOGLE_CLIENT_ID": Variable(
        "The connector's [OAuth client](google-setup.md#where-the-client-is-kept)",
        otherwise="From the set-up page",
    ),
    "GOOGLE_CLIENT_SECRET": Variable("That client's secret", otherwise="From the set-up page"),
    "RAVI_GMAIL_QUOTA_PER_MINUTE": Variable("[Quota units](api.md#gmail-quota) per mailbox", "6000"),
    "RAVI_RATE_LIMIT_PER_MINUTE": Variable("API calls per login, turn token or MCP grant", "1200"),
    "RAVI_SIGN_IN_GOOGLE_CLIENT_ID": Variable(
        "A separate OAuth client, for [signing in with Google](organizations.md#google-and-openid-connect)"
    ),
    "RAVI_SIGN_IN_GOOGLE_CLIENT_SECRET": Variable("That client's secret"),
    "RAVI_OIDC_ISSUER": Variable("An [OpenID Connect provider](organizations.md#google-and-openid-connect)"),
    "RAVI_OIDC_CLIENT_ID": Variable("The Console's client at that provider"),
    "RAVI_OIDC_CLIENT_SECRET": Variable("That client's secret"),
    "RAVI_OIDC_NAME": Variable('The provider\'s name, as in "Continue with Okta"', "single sign-on"),
    "RAVI_EMAIL_URL": Variable(
        "The [mail server](deployment.md#email), such as `smtp+tls://user:password@smtp.example.com:587`",
        otherwise="No email",
    ),
    "RAVI_EMAIL_FROM": Variable(
        "The Console's own address. Mail from it is hidden from agents, so never use a person's",
        otherwise="`ravi-console@` and the public host",
    ),
    "RAVI_WEB_THREADS": Variable("Requests that a process handles at once", "96"),
    "RAVI_METRICS_TOKEN": Variable(
        "The bearer token for [Prometheus](deployment.md#monitoring)", otherwise="`/metrics` is off"
    ),
    "RAVI_LOG_LEVEL": Variable(
        "`DEBUG`, `INFO` (a line for each request), `WARNING` or `ERROR`",
        otherwise="`WARNING`; in a fleet, `INFO`",
    ),
    "RAVI_GOOGLE_URL": Variable("For tests: one origin that stands in for all of Google", otherwise="Google"),
    "RAVI_PRACTICE_MAILBOX_URL": Variable(
        "The practice mailbox that every page links to", otherwise="Set by the demo"
    ),
}
FLEET = {
    "DATABASE_URL": Variable(
        "`postgresql://user:password@host:5432/name`. Without `REDIS_URL`, an embedded server on PostgreSQL",
        otherwise="SQLite",
    ),
    "REDIS_URL": Variable("`redis://:password@host:6379/0`, or `rediss://` for TLS"),
    "RAVI_DATABASE_CONNECTIONS": Variable("A process's connections to PostgreSQL", "10"),
    "RAVI_WORKER_THREADS": Variable("Calls that a worker runs at once", "96"),
}
_DECLARED = SERVER | FLEET


def text(name: str) -> str:
    """Return the variable's value, or the contents of the file that NAME_FILE names.

    A blank one counts as unset.
    """
    default = _DECLARED[name].default
    return str(environ.FileAwareEnv().str(name, "")).strip() or default


def origin(name: str) -> str:
    """Return the variable as an origin, such as https://ravi.example.com. Anything else is refused."""
    value = text(name).rstrip("/") or _DECLARED[name].default
    if value and not re.fullmatch(r"(?i)https?://([a-z0-9._-]+|\[[0-9a-f:]+\])(:\d{1,5})?", value):
        raise ImproperlyConfigured(f"{name} must look like https://ravi.example.com, not {value!r}.")
    return value.lower()


def count(name: str) -> int:
    """Return the variable as a whole number above 0."""
    value = text(name)
    if not value.isdecimal() or int(value) < 1:
        raise ImproperlyConfigured(f"{name} must be a whole number above 0, not {value!r}.")
    return int(value)


def together(*names: str) -> list[str]:
    """Return the values of variables that must be either all set or all unset."""
    values = [text(name) for name in names]
    if any(values) and not all(values):
        raise ImproperlyConfigured(f"Set all of {', '.join(names)}, or none.")
    return values
