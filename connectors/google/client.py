"""The Google OAuth client that this Console connects accounts with, and the file it comes in."""

import ipaddress
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from ravi_console.core.errors import PayloadInvalid
from ravi_console.core.private_files import write_private
from ravi_console.core.text import label

CALLBACK_PATH = "/connectors/google/callback"
MAX_FILE_BYTES = 64 * 1024

_CREDENTIAL = re.compile(r"[!-~]{1,300}")
# Google wants a public suffix. These are the private ones that people actually use.
_PRIVATE_SUFFIXES = {"local", "localhost", "localdomain", "internal", "lan", "home", "corp", "test"}
_MAKE_ONE = "Create an OAuth client of type Web application and download its JSON."
_DOWNLOAD_AGAIN = "Then download the JSON again, or make the same change in this copy."


@dataclass(frozen=True)
class Client:
    id: str
    secret: str = field(repr=False)


def redirect_uri() -> str:
    return f"{settings.CONSOLE_URL}{CALLBACK_PATH}"


def _saved_client_path() -> Path:
    return Path(f"{settings.DATA_DIR}/google-client.json")


def from_environment() -> Client | None:
    # A fleet's web processes have the id alone.
    if settings.GOOGLE_CLIENT_ID and (settings.GOOGLE_CLIENT_SECRET or settings.FLEET):
        return Client(settings.GOOGLE_CLIENT_ID, settings.GOOGLE_CLIENT_SECRET)
    return None


def current() -> Client | None:
    """Return the OAuth client from the environment, or else the one saved on the set-up page, if there is one."""
    if (client := from_environment()) or settings.FLEET:
        return client
    try:
        saved = json.loads(_saved_client_path().read_bytes())["web"]
        return Client(saved["client_id"], saved["client_secret"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        # A damaged file counts as none, so that the set-up page can replace it.
        return None


def save(client: Client) -> None:
    """Store the client's id and secret, and nothing else: an endpoint named in an upload must never get a token."""
    write_private(
        _saved_client_path(), json.dumps({"web": {"client_id": client.id, "client_secret": client.secret}})
    )


def address_problem(console_url: str) -> str:
    """Return why Google would refuse to redirect to a Console at this address, or "" if it would not."""
    url = urlsplit(console_url)
    host = url.hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        address = None
    if host == "localhost" or (address and address.is_loopback):
        return ""
    if address:
        reason = "a raw IP address"
    elif url.scheme != "https":
        reason = "plain http, except on localhost"
    elif "." not in host or host.rpartition(".")[2] in _PRIVATE_SUFFIXES:
        reason = "a name outside the public domains"
    else:
        return ""
    return (
        f"This Console's address is {console_url}, and Google does not redirect to {reason}. "
        "Set RAVI_CONSOLE_URL to an https address with a domain name, or to a localhost one, and restart."
    )


def parse(download: bytes) -> Client:
    """Return the client in Google's downloaded JSON. Raises PayloadInvalid, which never quotes the secret."""
    web = _web_section(_parse_client_file(download))
    client_id, secret = web.get("client_id"), web.get("client_secret")
    if not _is_credential(client_id):
        raise PayloadInvalid("The file has no usable client_id. Download it from Google again.")
    if not _is_credential(secret):
        raise PayloadInvalid(
            "The file has no usable client_secret. Google shows a secret only when it is made: "
            "open the client, choose Add secret, and download the JSON then."
        )
    if problem := address_problem(settings.CONSOLE_URL) or _redirect_problem(web, redirect_uri()):
        raise PayloadInvalid(problem)
    return Client(str(client_id), str(secret))


def _is_credential(value: object) -> bool:
    return isinstance(value, str) and bool(_CREDENTIAL.fullmatch(value))


def _parse_client_file(download: bytes) -> dict[str, Any]:
    """Parse an uploaded OAuth client file. Raises PayloadInvalid if it is too large or is not a JSON object."""
    if len(download) > MAX_FILE_BYTES:
        raise PayloadInvalid("That is too large to be Google's client file, which is under 2 KB.")
    try:
        # Given bytes, json recognizes a byte order mark and UTF-16, which Windows editors produce.
        document = json.loads(download)
    except (ValueError, RecursionError):
        raise PayloadInvalid(
            "That is not JSON. Use the whole file that Google gave you, from the first { to the last }."
        ) from None
    if not isinstance(document, dict):
        raise PayloadInvalid(f"That JSON is not an OAuth client. {_MAKE_ONE}")
    return document


def _web_section(document: dict[str, Any]) -> dict[str, Any]:
    """Return the file's "web" section, or raise an error that says what kind of file it is instead."""
    if isinstance(web := document.get("web"), dict):
        return web
    if document.get("type") == "service_account" or "private_key" in document:
        found = "That is a service account key, not an OAuth client."
    elif "installed" in document:
        found = "That is a Desktop client, which cannot redirect to a server."
    elif document.get("type") == "authorized_user" or {"refresh_token", "access_token", "token"} & {
        *document
    }:
        found = "That is a token file, which holds one person's sign-in, not an OAuth client."
    else:
        found = 'That JSON is not an OAuth client: it has no "web" section.'
    raise PayloadInvalid(f"{found} {_MAKE_ONE}")


def _redirect_problem(web: dict[str, Any], wanted: str) -> str:
    """Return what is wrong with the client's redirect addresses, or "" if ours is among them."""
    listed = web.get("redirect_uris")
    addresses = [uri for uri in listed if isinstance(uri, str)] if isinstance(listed, list) else []
    if wanted in addresses:
        return ""
    for uri in addresses:
        if difference := _near_miss(uri, wanted):
            return (
                f"The client's redirect address {label(uri, 200)} is nearly right, but {difference}. "
                f"At Google, change it to exactly {wanted}. {_DOWNLOAD_AGAIN}"
            )
    return (
        "The client does not list this Console's redirect address. At Google, add "
        f"{wanted} under Authorized redirect URIs (not JavaScript origins). {_DOWNLOAD_AGAIN}"
    )


def _near_miss(uri: str, wanted: str) -> str:
    """Say how an address that was meant for this Console differs from the right one. Return "" for any other."""
    try:
        theirs, ours = urlsplit(uri.strip()), urlsplit(wanted)
        same_port = theirs.port == ours.port
    except ValueError:
        return ""
    same_path = theirs.path.rstrip("/") == ours.path
    if not same_path and theirs.netloc != ours.netloc:
        return ""
    differences = {
        f"it starts with {theirs.scheme}, not {ours.scheme}": theirs.scheme != ours.scheme,
        f"its host is not {ours.hostname}": theirs.hostname != ours.hostname,
        "its port differs": not same_port,
        "it ends with a slash": same_path and theirs.path != ours.path,
        "its path differs": not same_path,
    }
    return (
        " and ".join(text for text, differs in differences.items() if differs) or "it is spelled differently"
    )
