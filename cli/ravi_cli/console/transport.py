"""Makes one HTTP request, with no redirects or retries.

If a failed request may have arrived, it raises `ReplyLost`.
"""

import json
import re
import urllib.request
from collections.abc import Mapping
from http.client import HTTPException, HTTPMessage
from typing import NamedTuple
from urllib.error import URLError
from urllib.parse import quote, urlencode, urlsplit

from ravi_cli import settings
from ravi_cli.console.replies import CHECK_ADDRESS, read_reply
from ravi_cli.errors import CliError, Json, ReplyLost, usage_error

TIMEOUT_SECONDS = 30
_HEADER_VALUE = re.compile("[ -~]+")


class Reply(NamedTuple):
    origin: str
    path: str
    status: int
    headers: HTTPMessage
    body: bytes

    def data(self) -> Json:
        """Return the JSON object of a successful reply. Any other reply is raised as a `CliError`."""
        return read_reply(
            origin=self.origin,
            is_link=self.path.startswith("/cli/"),
            status=self.status,
            body=self.body,
            retry_after=self.headers.get("Retry-After"),
        )


def path_part(value: str) -> str:
    """Quote an id for use as one segment of a URL's path."""
    if value in ("", ".", ".."):  # Quoting leaves these as they are, and they would name another route.
        raise usage_error(f"{value!r} is not an id.")
    return quote(value, safe="")


def request(
    method: str,
    base: str,
    path: str = "",
    *,
    body: Json | None = None,
    form: Json | None = None,
    query: Json | None = None,
    headers: Mapping[str, str] | None = None,
) -> Json:
    """Send a request and return its JSON object, raising a `CliError` for any failure."""
    return send(method, base, path, body=body, form=form, query=query, headers=headers).data()


def send(
    method: str,
    base: str,
    path: str,
    *,
    body: Json | None = None,
    form: Json | None = None,
    query: Json | None = None,
    headers: Mapping[str, str] | None = None,
    timeout: float = TIMEOUT_SECONDS,
) -> Reply:
    """Send a request and return the reply, whatever its status. Raise only if no whole reply arrives."""
    url = base + path + (f"?{urlencode(query)}" if query else "")
    origin = "{0.scheme}://{0.netloc}".format(urlsplit(base))
    outgoing = urllib.request.Request(url, method=method)
    for name, value in {"Accept": "application/json", "User-Agent": "ravi-cli", **(headers or {})}.items():
        if not _HEADER_VALUE.fullmatch(value):
            raise usage_error(f"The value for {name} has characters that cannot be sent.")
        outgoing.add_header(name, value)
    if form is not None:
        outgoing.data = urlencode(form, errors="replace").encode()
    elif body is not None:
        outgoing.data = json.dumps(body).encode()
        outgoing.add_header("Content-Type", "application/json")

    try:
        with _opener(url).open(outgoing, timeout=timeout) as reply:
            content = reply.read()
    except (URLError, UnicodeError) as error:  # urllib raises these only before the request is fully sent.
        message = f"Cannot reach the Console at {origin}: {_cause(getattr(error, 'reason', error))}."
        raise CliError("SERVER_UNAVAILABLE", message, CHECK_ADDRESS) from error
    except (OSError, HTTPException) as error:
        message = f"The Console at {origin} did not finish its answer: {_cause(error)}."
        raise ReplyLost("SERVER_UNAVAILABLE", message, CHECK_ADDRESS) from error
    return Reply(origin, path, reply.status, reply.headers, content)


def _opener(url: str) -> urllib.request.OpenerDirector:
    # Built by hand: the stock opener follows redirects, taking the Authorization header along.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.UnknownHandler())
    opener.add_handler(urllib.request.HTTPHandler())
    if url.startswith("https:"):  # Loading the trusted certificates is slow.
        opener.add_handler(urllib.request.HTTPSHandler())
    if not settings.is_loopback(url):  # Through a proxy, localhost would be the proxy's machine.
        opener.add_handler(urllib.request.ProxyHandler())
    return opener


def _cause(error: object) -> str:
    return str(getattr(error, "strerror", None) or error)[:200].rstrip(". \r\n")
