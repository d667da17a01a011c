"""What a program may ask of the Console: its API, as this turn and as nobody else.

With another person's token, or a sign-in page, the Console would be a place to upload what the program has read.
"""

import hmac
import re
from urllib.parse import parse_qs, unquote, urlsplit

import h11

from ravi_cli.runtime.sandbox import hosts, http_relay
from ravi_cli.runtime.sandbox.program import ConsoleAccess

_OPEN = re.compile(r"/(api|cli)/.+|/mcp/?")
_CLOSED = re.compile(r"/api/cli/auth(/|$)|/cli/authorize", re.IGNORECASE)
_TARGET = re.compile(r"/[\w.~%:@+,=/-]*(\?[^#]*)?", re.ASCII)
# In a decoded path: whatever a server on the way might read as another path.
_AMBIGUOUS = re.compile(r"//|/\.\.?(/|$)|[\\%;?#\x00-\x1f\x7f]")
_HEADERS = re.compile(
    rb"accept(-encoding|-language)?|authorization|content-(length|type)|transfer-encoding|user-agent"
    rb"|idempotency-key|if-(none-)?match|last-event-id|mcp-[a-z-]+|x-ravi-[a-z-]+"
)


class ConsoleGate:
    def __init__(self, access: ConsoleAccess) -> None:
        parts = urlsplit(access.url)
        self.name, port = hosts.split(parts.netloc)
        self.port = port or hosts.WEB_PORTS[parts.scheme]
        self.secure = parts.scheme == "https"
        self._host, self._prefix = hosts.join(self.name, port), parts.path.rstrip("/")
        self._authorization = f"Bearer {access.token}".encode()

    def admit(self, request: h11.Request, target: str) -> h11.Request:
        """The request to send on. Raises Refused."""
        raw_path, _, query = target.partition("?")
        path = unquote(raw_path)
        plain = _TARGET.fullmatch(target) and not _AMBIGUOUS.search(path)
        if not plain or not _OPEN.fullmatch(path) or _CLOSED.match(path):
            raise http_relay.Refused(
                403, "SANDBOX_REFUSED", "A turn may use only the Console's API, and may not sign in."
            )
        given = [value for name, value in request.headers if name == b"authorization"]
        own = len(given) == 1 and hmac.compare_digest(given[0], self._authorization)
        if not own or "access_token" in parse_qs(query):
            message = "A turn reaches the Console only with `Authorization: Bearer $RAVI_TURN_TOKEN`."
            raise http_relay.Refused(403, "SANDBOX_REFUSED", message)
        headers = [(name, value) for name, value in request.headers if _HEADERS.fullmatch(name)]
        headers = [(b"host", self._host.encode()), *headers, (b"connection", b"close")]
        return h11.Request(method=request.method, target=self._prefix + target, headers=headers)
