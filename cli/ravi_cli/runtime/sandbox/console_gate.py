"""Filters a program's requests to the Console: only its API, and only with this turn's token.

If a program could use an attacker's token, or sign in as someone, it could upload what it has read to that
person's account at the Console.
"""

import hmac
import re
from urllib.parse import parse_qs, unquote, urlsplit

import h11

from ravi_cli.runtime.sandbox import hosts, http_relay
from ravi_cli.runtime.sandbox.program import ConsoleAccess

_ALLOWED_PATHS = re.compile(r"/(api|cli)/.+|/mcp/?")
_SIGN_IN_PATHS = re.compile(r"/api/cli/auth(/|$)|/cli/authorize", re.IGNORECASE)
_PLAIN_TARGET = re.compile(r"/[\w.~%:@+,=/-]*(\?[^#]*)?", re.ASCII)
# Parts of a decoded path that another server on the way might resolve to a different path.
_AMBIGUOUS = re.compile(r"//|/\.\.?(/|$)|[\\%;?#\x00-\x1f\x7f]")
# Every other header is dropped. That includes Cookie, which could carry someone's browser session.
_ALLOWED_HEADERS = re.compile(
    rb"accept(-encoding|-language)?|authorization|content-(length|type)|transfer-encoding|user-agent"
    rb"|idempotency-key|if-(none-)?match|last-event-id|mcp-[a-z-]+|x-ravi-[a-z-]+"
)


class ConsoleGate:
    """The Console's address and one turn's token, against which each request is checked."""

    def __init__(self, access: ConsoleAccess) -> None:
        parts = urlsplit(access.url)
        self.name, port = hosts.split(parts.netloc)
        self.port = port or hosts.WEB_PORTS[parts.scheme]
        self.secure = parts.scheme == "https"
        self._host, self._prefix = hosts.join(self.name, port), parts.path.rstrip("/")
        self._authorization = f"Bearer {access.token}".encode()

    def admit(self, request: h11.Request, target: str) -> h11.Request:
        """Check a program's request, and return a copy to send to the Console, with only the allowed headers.

        Raises Refused if the path is outside the API, is for signing in or is ambiguous, or if the request lacks
        the turn's token or carries another token.
        """
        raw_path, _, query = target.partition("?")
        path = unquote(raw_path)
        plain = _PLAIN_TARGET.fullmatch(target) and not _AMBIGUOUS.search(path)
        if not plain or not _ALLOWED_PATHS.fullmatch(path) or _SIGN_IN_PATHS.match(path):
            raise http_relay.Refused(
                403, "SANDBOX_REFUSED", "A turn may use only the Console's API, and may not sign in."
            )
        given = [value for name, value in request.headers if name == b"authorization"]
        is_own_token = len(given) == 1 and hmac.compare_digest(given[0], self._authorization)
        if not is_own_token or "access_token" in parse_qs(query):
            message = "A turn reaches the Console only with `Authorization: Bearer $RAVI_TURN_TOKEN`."
            raise http_relay.Refused(403, "SANDBOX_REFUSED", message)
        headers = [(name, value) for name, value in request.headers if _ALLOWED_HEADERS.fullmatch(name)]
        headers = [(b"host", self._host.encode()), *headers, (b"connection", b"close")]
        return h11.Request(method=request.method, target=self._prefix + target, headers=headers)
