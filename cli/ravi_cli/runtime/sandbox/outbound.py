"""Opens the connections from the daemon's network to the servers that a program is allowed to reach."""

import base64
import socket
import ssl
from collections.abc import Sequence
from functools import cache
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import h11

from ravi_cli.runtime.sandbox import hosts, http_relay

_CONNECT_SECONDS = 10


def resolve(name: str, port: int) -> list[str]:
    """Return the IP addresses of a host name, or an empty list if the name is unknown."""
    try:
        found = socket.getaddrinfo(name, port, type=socket.SOCK_STREAM)
    except OSError:
        return []
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def connect(name: str, port: int, addresses: Sequence[str], *, for_tls: bool) -> socket.socket:
    """Connect to the first of `addresses` that answers. TLS goes through the daemon's HTTPS_PROXY, if set.

    The caller has checked these addresses. Connecting by name would look it up again, and DNS could then
    answer with a private address.
    """
    if for_tls and (proxy := _daemons_proxy(name, port)):
        return _connect_through(proxy, hosts.join(name, port))
    failure = OSError("its name is not known")
    for address in addresses:
        try:
            sock = socket.create_connection((address, port), _CONNECT_SECONDS)
        except OSError as error:
            failure = error
        else:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return sock
    raise failure


@cache
def tls() -> ssl.SSLContext:
    """Return the shared TLS settings for connections to the Console."""
    return ssl.create_default_context()


def _daemons_proxy(name: str, port: int) -> SplitResult | None:
    """Return the HTTPS proxy that the daemon's environment sets for this host, if any."""
    url = getproxies().get("https")
    if not url or hosts.is_loopback(name) or proxy_bypass(hosts.join(name, port)):
        return None
    return urlsplit(url if "://" in url else f"http://{url}")


def _connect_through(proxy: SplitResult, authority: str) -> socket.socket:
    """Open a CONNECT tunnel to `authority` (host:port) through the daemon's own proxy."""
    if proxy.scheme != "http":
        raise OSError("the daemon's HTTPS_PROXY is not an http:// address")
    headers = [("Host", authority)]
    if proxy.username:
        secret = base64.b64encode(unquote(f"{proxy.username}:{proxy.password or ''}").encode()).decode()
        headers.append(("Proxy-Authorization", f"Basic {secret}"))
    with socket.create_connection((proxy.hostname, proxy.port or 80), _CONNECT_SECONDS) as sock:
        peer = http_relay.Peer(sock, h11.CLIENT)
        peer.send(h11.Request(method="CONNECT", target=authority, headers=headers))
        peer.send(h11.EndOfMessage())
        if (status := peer.reply().status_code) != 200:
            raise OSError(f"the daemon's own proxy answered {status}")
        return sock.dup()
