"""Starts workspace-mcp so that it reaches the practice Google and nothing else.

The peer's own interpreter runs this file, with the practice Google's address and then the peer's arguments.
The peer has no setting for Google's address. Its API calls go through httplib2, and are redirected here.
Token refresh uses requests and downloads use httpx, so every socket is checked as well.
"""

import os
import socket
import sys
import webbrowser
from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Any
from urllib.parse import urlsplit

import httplib2

_LOOPBACK = "127.0.0.1"
_GOOGLE_HOSTS = {"gmail.googleapis.com", "www.googleapis.com"}


def _refuse_unless(allowed: bool, target: object) -> None:
    if not allowed:
        raise PermissionError(f"The peer may reach only the practice Google, not {target}.")


def _guard(owner: object, name: str, check: Callable[..., None]) -> None:
    original = getattr(owner, name)

    def guarded(*arguments: Any, **options: Any) -> Any:
        check(*arguments, **options)
        return original(*arguments, **options)

    setattr(owner, name, guarded)


def confine_sockets(ports: set[int]) -> None:
    """Refuse every other address by patching sockets. An audit hook would run on more events and slow the peer."""

    def check_address(_: socket.socket, *arguments: Any) -> None:
        address = arguments[-1]
        _refuse_unless(address[0] == _LOOPBACK and address[1] in ports, address)

    def check_name(host: object, *_: Any, **__: Any) -> None:
        _refuse_unless(host == _LOOPBACK, host)

    for method in ("connect", "connect_ex", "sendto"):
        _guard(socket.socket, method, check_address)
    for function in ("getaddrinfo", "gethostbyname", "gethostbyname_ex"):
        _guard(socket, function, check_name)
    # When a token fails, the peer opens Google's sign-in page.
    _guard(webbrowser, "open", lambda url, *_, **__: _refuse_unless(False, url))


def redirect_to(google: str) -> None:
    request, practice = httplib2.Http.request, urlsplit(google).netloc

    def redirected(http: httplib2.Http, uri: str, *arguments: Any, **options: Any) -> Any:
        parts = urlsplit(uri)
        _refuse_unless(parts.netloc in _GOOGLE_HOSTS or parts.netloc == practice, parts.netloc)
        return request(http, parts._replace(scheme="http", netloc=practice).geturl(), *arguments, **options)

    httplib2.Http.request = redirected  # type: ignore[method-assign, assignment]


def main() -> None:
    google = sys.argv.pop(1)
    # Before it listens, the peer connects to its own port to see whether that is free.
    confine_sockets({urlsplit(google).port or 80, int(os.environ["WORKSPACE_MCP_PORT"])})
    redirect_to(google)
    entry_points(group="console_scripts")["workspace-mcp"].load()()


if __name__ == "__main__":
    main()
