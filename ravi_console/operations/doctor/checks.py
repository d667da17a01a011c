"""The checks of `ravi-console doctor`: database, processes, public address, keys and the Google client.

Each public function yields its findings.
"""

import secrets
import shlex
from collections.abc import Iterator

import urllib3
from django.conf import settings
from django.contrib.messages import INFO
from django.contrib.messages.storage.cookie import CookieStorage
from django.core.exceptions import ImproperlyConfigured
from django.db import Error as DatabaseError
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from redis import RedisError

from connectors.google import client
from ravi_console.core import crypto, fleet
from ravi_console.core.tasks import call
from ravi_console.operations import installed_keys, migration_state, stored_tokens, tasks
from ravi_console.operations.archive import TOKEN_KEY
from ravi_console.operations.doctor.findings import Finding, not_checked, reason
from ravi_console.operations.stored_tokens import OLD, UNREADABLE


def database() -> Iterator[Finding]:
    on_sqlite = connection.vendor == "sqlite"
    try:
        applied = migration_state.applied() if migration_state.exists() else []
    except DatabaseError as error:
        fix = "Check the data folder (RAVI_DATA_DIR), or restore a backup into a new one."
        fix = fix if on_sqlite else "Start PostgreSQL, or correct DATABASE_URL."
        yield Finding("database", "failed", f"It cannot be used: {reason(error)}.", fix)
        yield not_checked("migrations", "the database")
        return
    yield Finding(
        "database", "ok", f"SQLite, in {settings.DATA_DIR}." if on_sqlite else "PostgreSQL answers."
    )
    if not applied:
        fix = "Start `ravi-console serve`, or point RAVI_DATA_DIR or DATABASE_URL at the Console's data."
        yield Finding("migrations", "failed", "No Console has started on this database.", fix)
    elif migration_state.unknown(applied):
        yield Finding(
            "migrations", "failed", "A newer release has migrated the database.", "Upgrade this one."
        )
    elif missing := migration_state.missing(applied):
        yield Finding(
            "migrations", "failed", f"Not applied: {len(missing)}.", "Restart `ravi-console serve`."
        )
    else:
        yield Finding("migrations", "ok", "All are applied.")


def processes() -> Iterator[Finding]:
    """Check that Redis answers, and that a fleet has workers and beat running."""
    if not settings.FLEET:
        for check in ("broker", "workers", "beat"):
            yield Finding(check, "ok", "Not needed: the embedded server does this itself.")
        return
    try:
        workers, beats = fleet.members("worker"), fleet.members("beat")
    except (RedisError, ValueError) as error:
        fix = "Start Redis, or correct REDIS_URL."
        yield Finding("broker", "failed", f"Redis cannot be used: {reason(error)}.", fix)
        yield from (not_checked(check, "the broker") for check in ("workers", "beat"))
        return
    yield Finding("broker", "ok", "Redis answers.")
    for check, command, alive, without in (
        ("workers", "worker", workers, "every call to Google fails"),
        ("beat", "beat", beats, "old mail is not erased and unknown sends are not looked for"),
    ):
        if alive:
            hosts = ", ".join(sorted({process["host"] for process in alive}))
            yield Finding(check, "ok", f"{len(alive)} running, on {hosts}.")
        else:
            fix = f"Start `ravi-console {command}` with this REDIS_URL."
            yield Finding(check, "failed", f"None is running, so {without}.", fix)


_HTTP_SECONDS = 4
_MAX_BYTES = 64 * 1024
_ADDRESS_CHECK = "public address"


def _get(path: str, cookie: str = "") -> tuple[int, bytes]:
    with urllib3.PoolManager(retries=False, timeout=_HTTP_SECONDS) as pool:
        headers = {"Cookie": cookie} if cookie else {}
        reply = pool.request("GET", settings.CONSOLE_URL + path, headers=headers, preload_content=False)
        return reply.status, reply.read(_MAX_BYTES)


def _has_our_secret_key() -> bool:
    """Return whether the server at the public address has this install's secret key.

    We send it a flash message in a signed cookie, which its sign-in page shows only if the signature is good.
    """
    word, carrier = secrets.token_hex(8), HttpResponse()
    storage = CookieStorage(HttpRequest())
    storage.add(INFO, word)
    storage.update(carrier)
    cookie = f"{storage.cookie_name}={carrier.cookies[storage.cookie_name].coded_value}"
    return word.encode() in _get(reverse(settings.LOGIN_URL), cookie)[1]


def _check_address_answers() -> Finding:
    url = settings.CONSOLE_URL
    point = "Set RAVI_CONSOLE_URL to this Console's address, and check where DNS and the proxy send it."
    try:
        status, body = _get("/healthz")
        if status == 200 and _has_our_secret_key():
            return Finding(_ADDRESS_CHECK, "ok", f"This Console answers at {url}.")
    except urllib3.exceptions.SSLError as error:
        fix = "Give the proxy a valid certificate for this name. SSL_CERT_FILE names a private authority."
        return Finding(_ADDRESS_CHECK, "failed", f"TLS fails at {url}: {reason(error)}.", fix)
    except urllib3.exceptions.HTTPError:
        return Finding(
            _ADDRESS_CHECK, "failed", f"Nothing answers at {url}.", f"Start `ravi-console serve`. {point}"
        )
    if status == 200:
        message = f"What answers at {url} is not this Console, or has another secret key."
        return Finding(_ADDRESS_CHECK, "failed", message, point)
    if 300 <= status < 400:
        point = f"The proxy must send X-Forwarded-Proto from an address that the Console trusts. {point}"
    elif status == 503 and b"unavailable" in body:
        point = "Check that the web process can reach its database and its broker."
    return Finding(_ADDRESS_CHECK, "failed", f"{url}/healthz answers {status}.", point)


def public_address() -> Iterator[Finding]:
    """Check that this Console answers at its public address, and that the address suits https and Google."""
    yield _check_address_answers()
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


# What Django's deployment check asks for.
_SECRET_LENGTH = 50


def _token_key_source() -> str:
    return str(installed_keys.files().get(TOKEN_KEY, "RAVI_TOKEN_KEY"))


def _secret_key() -> Finding:
    if len(settings.SECRET_KEY) < _SECRET_LENGTH:
        fix = (
            "Use 50 or more random characters. Changing it signs everyone out, and backups need the old one."
        )
        return Finding("secret key", "warning", "It is short.", fix)
    return Finding("secret key", "ok", f"Its fingerprint is {installed_keys.secret_fingerprint()}.")


def own_keys() -> Iterator[Finding]:
    """Check the secret key and the token key of an embedded server."""
    yield _secret_key()
    try:
        key_id = crypto.token_sealer().key_id.hex()
    except ImproperlyConfigured:
        fix = f"Put the Console's key back in {_token_key_source()}."
        yield Finding("token key", "failed", "It is not 32 bytes in base64url.", fix)
    else:
        yield Finding("token key", "ok", f"Key {key_id} seals.")


def workers_keys() -> Iterator[Finding]:
    """Check that all of a fleet's workers have this secret key, and agree on their token keys."""
    if not (workers := fleet.members("worker")):
        yield _secret_key()
        yield not_checked("token key", "a worker")
        return
    if others := sorted(w["id"] for w in workers if w["secretKey"] != installed_keys.secret_fingerprint()):
        fix = "Give every process, and this shell, the same RAVI_SECRET_KEY."
        yield Finding("secret key", "failed", f"These workers have another: {', '.join(others)}.", fix)
    else:
        yield _secret_key()
    sealing = {worker["tokenKeys"][0] for worker in workers}
    found = "; ".join(sorted(f"{worker['id']} has {','.join(worker['tokenKeys'])}" for worker in workers))
    fix = "Restart every worker with the same RAVI_TOKEN_KEY, listing every key that is in use."
    if any(sealing - set(worker["tokenKeys"]) for worker in workers):
        yield Finding("token key", "failed", f"Some workers cannot open what others seal: {found}.", fix)
    elif len({tuple(worker["tokenKeys"]) for worker in workers}) > 1:
        yield Finding("token key", "warning", f"The workers differ, as during a rotation: {found}.", fix)
    else:
        yield Finding("token key", "ok", f"Key {sealing.pop()} seals, on every worker.")


def file_modes() -> Iterator[Finding]:
    """Check that other users cannot read the data folder, its keys or its database."""
    if not settings.DATA_DIR:
        return
    paths = [settings.DATA_DIR, *installed_keys.files().values(), *settings.DATA_DIR.glob("console.sqlite3*")]
    if loose := [str(path) for path in paths if path.exists() and path.stat().st_mode & 0o077]:
        # In a private folder the files are still out of reach; an open folder alone shows only their names.
        exposed = str(settings.DATA_DIR) in loose and len(loose) > 1
        message = f"Open to other users: {', '.join(loose)}."
        yield Finding(
            "file modes", "failed" if exposed else "warning", message, f"chmod go= {shlex.join(loose)}"
        )
    else:
        yield Finding("file modes", "ok", "The data folder and its keys are private.")


def tokens() -> Iterator[Finding]:
    """Check that the token key opens every stored token."""
    counts = stored_tokens.walk(lambda after: call(tasks.count_tokens, after=after))
    if counts[UNREADABLE]:
        fix = f"Add the key that sealed them to {_token_key_source()}, after a comma, or reconnect those accounts."
        yield Finding(
            "stored tokens", "failed", f"No key opens {counts[UNREADABLE]} of {counts.total()}.", fix
        )
    elif counts[OLD]:
        message = f"Still sealed with an older key: {counts[OLD]} of {counts.total()}."
        yield Finding("stored tokens", "warning", message, "Run `ravi-console rotate-key`.")
    else:
        yield Finding("stored tokens", "ok", f"The key opens {counts.total()} of {counts.total()}.")


_GOOGLE_CHECK = "Google client"


def google_client() -> Iterator[Finding]:
    """Check that Google accepts the client's id and secret."""
    if settings.FLEET:
        fix = "Set GOOGLE_CLIENT_ID on every process, and GOOGLE_CLIENT_SECRET on the workers."
    elif settings.GOOGLE_CLIENT_ID or settings.GOOGLE_CLIENT_SECRET:
        fix = "Set both GOOGLE_CLIENT_ID and GOOGLE_CLIENT_SECRET, from the client's page at Google."
    else:
        fix = f"Sign in at {settings.CONSOLE_URL} as an owner of its first organization, and upload the client's JSON."
    match call(tasks.try_google_client):
        case "accepted":
            yield Finding(_GOOGLE_CHECK, "ok", "Google accepts its id and secret.")
        case "missing":
            yield Finding(_GOOGLE_CHECK, "failed", "None is set, so no account can be connected.", fix)
        case "rejected":
            yield Finding(_GOOGLE_CHECK, "failed", "Google rejects its id or secret.", fix)
        case _:
            google = settings.GOOGLE_URL or "https://oauth2.googleapis.com"
            fix = f"Let the {'workers' if settings.FLEET else 'Console'} reach {google}; check HTTPS_PROXY."
            yield Finding(_GOOGLE_CHECK, "failed", "Google's token endpoint gave no usable answer.", fix)
