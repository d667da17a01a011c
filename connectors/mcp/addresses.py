"""The Console's own MCP address, and the redirect addresses to which MCP clients have OAuth codes sent."""

import re
from urllib.parse import urlsplit

from django.conf import settings

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_HOST = r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?"
_SCHEME = r"[a-z][a-z0-9.+-]*"
_NOT_AN_APP = {
    "javascript",
    "data",
    "vbscript",
    "file",
    "blob",
    "about",
    "ftp",
    "ws",
    "wss",
    "intent",
    "view-source",
}


def resources() -> list[str]:
    """The addresses of `/mcp` that a token may be issued for. On loopback, one Console has several spellings."""
    url = urlsplit(settings.CONSOLE_URL)
    port = f":{url.port}" if url.port else ""
    aliases = _LOOPBACK if url.netloc.removesuffix(port) in _LOOPBACK else ()
    return [f"{settings.CONSOLE_URL}/mcp", *(f"{url.scheme}://{host}{port}/mcp" for host in aliases)]


def resource_for(host_header: str) -> str:
    """Our `/mcp` address in the spelling that the client used, which the client compares with its own."""
    ours = resources()
    return next((one for one in ours if urlsplit(one).netloc == host_header.lower()), ours[0])


def metadata_url(host_header: str) -> str:
    return resource_for(host_header).removesuffix("/mcp") + "/.well-known/oauth-protected-resource/mcp"


def redirect_host(uri: str) -> str:
    """Name who receives the code at this address: a host, `localhost`, or an app's `scheme://`.

    Raises ValueError for an address that we do not accept. After an app's own scheme the "host" is anything
    that the app likes, so it is never shown.
    """
    url = urlsplit(uri)
    if not re.fullmatch(r"[!-~]{1,2000}", uri) or "#" in uri or "\\" in uri or "@" in url.netloc:
        raise ValueError("A redirect address is plain ASCII, with no fragment or user name.")
    if url.scheme not in {"http", "https"}:
        if not re.fullmatch(_SCHEME, url.scheme) or url.scheme in _NOT_AN_APP or len(url.scheme) > 100:
            raise ValueError("A redirect address starts with https://, or with an app's own scheme.")
        return f"{url.scheme}://"
    host, _ = url.hostname or "", url.port  # Reading the port checks it.
    if host in {"localhost", "127.0.0.1", "::1"}:
        return "localhost"
    if url.scheme == "http" or not re.fullmatch(_HOST, host) or len(host) > 253:
        raise ValueError("A redirect address uses https and a host name, except on localhost.")
    return host


def parse_hosts(text: str) -> list[str]:
    """Parse an admin's list of allowed redirect hosts, typed as hosts or pasted as whole addresses."""
    hosts = []
    for word in re.findall(r"[^\s,;\ufeff\"']+", text.lower()):
        try:
            hosts.append(redirect_host(word if "://" in word else f"https://{word}"))
        except ValueError:
            raise ValueError(
                f"{word!r} is not a host. Write it like claude.ai, localhost or cursor://"
            ) from None
    return list(dict.fromkeys(hosts))
