"""This install's keys: which files hold them, a lock on those files, and the keys' fingerprints."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from ravi_console.core import crypto
from ravi_console.operations.archive import GOOGLE_CLIENT, SECRET_KEY, TOKEN_KEY


def files() -> dict[str, Path]:
    """Return the paths of the key files in use, by name.

    A key that the environment sets has no file in use.
    """
    if not settings.DATA_DIR:
        return {}
    secret_given = any(
        os.environ.get(name, "").strip() for name in ("RAVI_SECRET_KEY", "RAVI_SECRET_KEY_FILE")
    )
    in_use = {SECRET_KEY: not secret_given, TOKEN_KEY: not settings.TOKEN_KEY, GOOGLE_CLIENT: True}
    return {name: settings.DATA_DIR / name for name in in_use if in_use[name]}


@contextmanager
def locked() -> Iterator[None]:
    """Keep any other backup, restore or rotation from reading or changing the key files during the block."""
    if not settings.DATA_DIR:
        yield
        return
    with FileLock(settings.DATA_DIR / "keys.lock"):
        yield


def secret_fingerprint() -> str:
    return crypto.digest("fingerprint")[:8]


def ids(token_keys: list[bytes]) -> list[str]:
    """Return the short public id of each token key, in hex."""
    return [key_id.hex() for key_id in crypto.Sealer(*token_keys).key_ids] if token_keys else []


def id_in(sealed: bytes | memoryview) -> str:
    """Return the id of the key that sealed this value."""
    return bytes(sealed[:4]).hex()
