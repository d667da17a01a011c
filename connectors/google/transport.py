"""Pooled HTTP to Google, which sends each request exactly once.

It replaces httplib2, the transport of Google's client library, because that repeats a POST whose reply is lost.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import httplib2
import urllib3
from urllib3 import exceptions

from ravi_console.core import db

CONNECT_SECONDS = 5
_POOL_SIZE = 128


class NoReply(Exception):
    """No reply came, and Google may or may not have received the request."""


class NotReached(NoReply):
    """No connection was made, so Google surely did not receive the request."""


@cache
def _pool(scheme: str, host: str) -> urllib3.HTTPConnectionPool:
    """Return the connection pool for a host, through the environment's HTTPS proxy if one applies."""
    options: dict[str, Any] = {"maxsize": _POOL_SIZE, "retries": False}
    proxy = getproxies().get(scheme)
    if scheme != "https" or not proxy or proxy_bypass(host):
        return urllib3.PoolManager(**options).connection_from_url(f"{scheme}://{host}")
    login = urllib3.util.parse_url(proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=unquote(login)) if login else None
    return urllib3.ProxyManager(proxy, proxy_headers=headers, **options).connection_from_url(
        f"{scheme}://{host}"
    )


def send(
    method: str, url: str, *, body: str | bytes | None = None, headers: Mapping[str, str], seconds: float
) -> urllib3.BaseHTTPResponse:
    """Send one request and return the reply, whatever its status. Raises NoReply or NotReached."""
    timeout = urllib3.Timeout(connect=min(CONNECT_SECONDS, seconds), total=seconds)
    scheme, host, path, query, _ = urlsplit(url)
    target = f"{path}?{query}" if query else path
    db.release()
    try:
        return _pool(scheme, host).urlopen(
            method, target, body=body, headers=headers, timeout=timeout, redirect=False
        )
    # The causes are dropped because their text has the URL, and so the search terms.
    except exceptions.HTTPError as error:
        # urllib3 also says ProxyError when a tunnel closes after the request went through it.
        cause = error.original_error if isinstance(error, exceptions.ProxyError) else error
        raise (NotReached if isinstance(cause, exceptions.ConnectTimeoutError) else NoReply) from None


class Http:
    """The object that google-api-python-client takes as `http=`."""

    def __init__(self, access_token: str, seconds: float) -> None:
        self._authorization = {"authorization": f"Bearer {access_token}"}
        self._seconds = seconds

    def request(
        self, uri: str, method: str = "GET", body: str | None = None, headers: Mapping[str, str] | None = None
    ) -> tuple[httplib2.Response, bytes]:
        all_headers = {**(headers or {}), **self._authorization}
        reply = send(method, uri, body=body, headers=all_headers, seconds=self._seconds)
        return httplib2.Response({**reply.headers, "status": str(reply.status)}), reply.data
