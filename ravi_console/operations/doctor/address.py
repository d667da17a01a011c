"""The public address, as a browser on this machine would find it."""

import secrets
from collections.abc import Iterator

import urllib3
from django.conf import settings
from django.contrib.messages import INFO
from django.contrib.messages.storage.cookie import CookieStorage
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from connectors.google import client
from ravi_console.operations.doctor.findings import Finding, reason

_SECONDS = 4
_MAX_BYTES = 64 * 1024
_CHECK = "public address"


def _get(path: str, cookie: str = "") -> tuple[int, bytes]:
    with urllib3.PoolManager(retries=False, timeout=_SECONDS) as pool:
        headers = {"Cookie": cookie} if cookie else {}
        reply = pool.request("GET", settings.CONSOLE_URL + path, headers=headers, preload_content=False)
        return reply.status, reply.read(_MAX_BYTES)


def _has_our_secret_key() -> bool:
    """A page shows the message in a signed cookie only if it has the key that signed it."""
    word, carrier = secrets.token_hex(8), HttpResponse()
    storage = CookieStorage(HttpRequest())
    storage.add(INFO, word)
    storage.update(carrier)
    cookie = f"{storage.cookie_name}={carrier.cookies[storage.cookie_name].coded_value}"
    return word.encode() in _get(reverse(settings.LOGIN_URL), cookie)[1]


def _answers() -> Finding:
    url = settings.CONSOLE_URL
    point = "Set RAVI_CONSOLE_URL to this Console's address, and check where DNS and the proxy send it."
    try:
        status, body = _get("/healthz")
        if status == 200 and _has_our_secret_key():
            return Finding(_CHECK, "ok", f"This Console answers at {url}.")
    except urllib3.exceptions.SSLError as error:
        fix = "Give the proxy a valid certificate for this name. SSL_CERT_FILE names a private authority."
        return Finding(_CHECK, "failed", f"TLS fails at {url}: {reason(error)}.", fix)
    except urllib3.exceptions.HTTPError:
        return Finding(_CHECK, "failed", f"Nothing answers at {url}.", f"Start `ravi-console serve`. {point}")
    if status == 200:
        message = f"What answers at {url} is not this Console, or has another secret key."
        return Finding(_CHECK, "failed", message, point)
    if 300 <= status < 400:
        point = f"The proxy must send X-Forwarded-Proto from an address that the Console trusts. {point}"
    elif status == 503 and b"unavailable" in body:
        point = "Check that the web process can reach its database and its broker."
    return Finding(_CHECK, "failed", f"{url}/healthz answers {status}.", point)


def public_address() -> Iterator[Finding]:
    yield _answers()
    url, problem = settings.CONSOLE_URL, client.address_problem(settings.CONSOLE_URL)
    fix = "Put a proxy with TLS in front, and set RAVI_CONSOLE_URL to its https address."
    if url.startswith("https:"):
        yield Finding("https", "ok", "The address uses it.")
    elif problem:
        yield Finding("https", "failed", "Passwords and mail cross the network in clear.", fix)
    elif settings.FLEET:
        yield Finding("https", "warning", "The address works only on this machine.", fix)
    else:
        yield Finding("https", "ok", "Not needed on localhost.")
    if problem:
        message, _, fix = problem.rpartition(". ")
        yield Finding("redirect", "failed", f"{message}.", fix)
    else:
        yield Finding("redirect", "ok", f"Google accepts an address like {client.redirect_uri()}.")
