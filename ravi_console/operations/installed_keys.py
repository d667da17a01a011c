"""Where this install's keys come from, and their fingerprints."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from ravi_console.core import crypto
from ravi_console.operations.archive import GOOGLE_CLIENT, SECRET_KEY, TOKEN_KEY


def files() -> dict[str, Path]:
    """The key files that count here, by name. The environment's keys take the place of theirs."""
    if not settings.DATA_DIR:
        return {}
    secret_given = any(
        os.environ.get(name, "").strip() for name in ("RAVI_SECRET_KEY", "RAVI_SECRET_KEY_FILE")
    )
    counts = {SECRET_KEY: not secret_given, TOKEN_KEY: not settings.TOKEN_KEY, GOOGLE_CLIENT: True}
    return {name: settings.DATA_DIR / name for name in counts if counts[name]}


@contextmanager
def held() -> Iterator[None]:
    """No other backup, restore or rotation reads or changes the key files during this block."""
    if not settings.DATA_DIR:
        yield
        return
    with FileLock(settings.DATA_DIR / "keys.lock"):
        yield


def secret_fingerprint() -> str:
    return crypto.digest("fingerprint")[:8]


def ids(token_keys: list[bytes]) -> list[str]:
    return [key_id.hex() for key_id in crypto.Sealer(*token_keys).key_ids] if token_keys else []


def id_in(sealed: bytes | memoryview) -> str:
    return bytes(sealed[:4]).hex()
