"""The hosts that an operator lists for an agent: how they are written, and which connections they allow."""

import ipaddress
import re
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from ravi_cli.errors import usage_error

WEB_PORTS = {"http": 80, "https": 443}
# The last label must start with a letter, or the name could be an IP address, as 127.1 and 0x7f000001 are.
_NAME = re.compile(r"([a-z0-9_-]{1,63}\.)*[a-z][a-z0-9_-]{0,62}")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")

Address = ipaddress.IPv4Address | ipaddress.IPv6Address


def clean(text: str) -> str:
    """Turn a host or URL, as a person types it, into `name`, `name:port` or `*.name`."""
    typed = text.strip()
    if (address := _parse_address(typed)) is not None:
        return join(str(address), None)
    try:
        scheme, _, rest = typed.partition("://") if "://" in typed else ("https", "", typed)
        if scheme.lower() not in WEB_PORTS or ("://" not in typed and "/" in typed.rstrip("/")):
            raise ValueError(text)
        name, port = split(re.split("[/?#]", rest)[0].removeprefix("*."))
        if rest.startswith("*."):
            if "." not in name or _parse_address(name) is not None:
                raise ValueError(text)
            name = f"*.{name}"
    except ValueError:
        hint = "Write it like api.example.com, api.example.com:8443 or *.example.com."
        raise usage_error(f"{text!r} is not a host.", hint) from None
    return join(name, port)


def split(authority: str) -> tuple[str, int | None]:
    """Split `name[:port]` into the canonical name and the port. Raises ValueError if it is malformed."""
    parts = urlsplit(f"//{authority}")
    if parts.netloc != authority or "@" in authority or parts.port == 0 or not parts.hostname:
        raise ValueError(authority)
    if (address := _parse_address(parts.hostname)) is not None:
        return str(address), parts.port
    name = parts.hostname.removesuffix(".")
    if not name.isascii():
        import idna

        name = idna.encode(name, uts46=True).decode()
    if len(name) > 253 or not _NAME.fullmatch(name):
        raise ValueError(authority)
    return name, parts.port


def join(name: str, port: int | None) -> str:
    """Return `name[:port]`, with an IPv6 address in brackets."""
    return (f"[{name}]" if ":" in name else name) + (f":{port}" if port else "")


def is_public(text: str) -> bool:
    """Return whether `text` is an IP address on the public internet.

    A NAT64 address is judged by the IPv4 address inside it.
    """
    address = _parse_address(text)
    if address is not None and address in _NAT64:
        address = ipaddress.IPv4Address(address.packed[-4:])
    return address is not None and address.is_global and not address.is_multicast


def is_loopback(name: str) -> bool:
    """Return whether a host name or IP address means this machine."""
    address = _parse_address(name)
    return name == "localhost" if address is None else address.is_loopback or address.is_unspecified


class HostList:
    """The hosts that one program may reach. A host listed without a port allows ports 80 and 443."""

    def __init__(self, hosts: Iterable[str]) -> None:
        self._entries: set[tuple[str, int]] = set()
        for host in map(clean, hosts):
            name, port = split(host.removeprefix("*."))
            name = f"*.{name}" if host.startswith("*.") else name
            self._entries.update((name, each) for each in ([port] if port else WEB_PORTS.values()))

    def has(self, name: str, port: int) -> bool:
        """Return whether this name and port are listed, exactly or by a `*.` pattern."""
        labels = name.split(".")
        patterns = [name, *("*." + ".".join(labels[start:]) for start in range(1, len(labels)))]
        return any((pattern, port) in self._entries for pattern in patterns)

    def allows_address(self, address: str, port: int) -> bool:
        """Return whether the program may connect to an IP address that a listed name resolved to.

        A private address must itself be listed. Otherwise whoever runs a listed name's DNS could point it at
        this machine or its network.
        """
        if is_public(address) or self.has(address, port):
            return True
        return is_loopback(address) and self.has("localhost", port)

    def on_loopback(self) -> dict[int, str]:
        """Return the listed ports of this machine's loopback, each with the name it was listed under."""
        return {port: name for name, port in sorted(self._entries) if name in ("localhost", "127.0.0.1")}


def _parse_address(text: str) -> Address | None:
    """Return `text` as an IP address, or None. An IPv4 address written as IPv6 comes back as IPv4."""
    with suppress(ValueError):
        if "%" not in text:
            address = ipaddress.ip_address(text)
            return getattr(address, "ipv4_mapped", None) or address
    return None
