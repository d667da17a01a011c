"""The keys: valid, private, the same everywhere, and able to open what is stored."""

import shlex
from collections.abc import Iterator

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from ravi_console.core import crypto, fleet
from ravi_console.core.tasks import call
from ravi_console.operations import keys, stored_tokens, tasks
from ravi_console.operations.archive import TOKEN_KEY
from ravi_console.operations.doctor.findings import Finding, not_checked
from ravi_console.operations.stored_tokens import OLD, UNREADABLE

# What Django's deployment check asks for.
_SECRET_LENGTH = 50


def _token_key_source() -> str:
    return str(keys.files().get(TOKEN_KEY, "RAVI_TOKEN_KEY"))


def _secret_key() -> Finding:
    if len(settings.SECRET_KEY) < _SECRET_LENGTH:
        fix = (
            "Use 50 or more random characters. Changing it signs everyone out, and backups need the old one."
        )
        return Finding("secret key", "warning", "It is short.", fix)
    return Finding("secret key", "ok", f"Its fingerprint is {keys.secret_fingerprint()}.")


def own_keys() -> Iterator[Finding]:
    """Embedded."""
    yield _secret_key()
    try:
        key_id = crypto.token_sealer().key_id.hex()
    except ImproperlyConfigured:
        fix = f"Put the Console's key back in {_token_key_source()}."
        yield Finding("token key", "failed", "It is not 32 bytes in base64url.", fix)
    else:
        yield Finding("token key", "ok", f"Key {key_id} seals.")


def workers_keys() -> Iterator[Finding]:
    if not (workers := fleet.members("worker")):
        yield _secret_key()
        yield not_checked("token key", "a worker")
        return
    if others := sorted(w["id"] for w in workers if w["secretKey"] != keys.secret_fingerprint()):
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
    if not settings.DATA_DIR:
        return
    paths = [settings.DATA_DIR, *keys.files().values(), *settings.DATA_DIR.glob("console.sqlite3*")]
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
