"""Random ids, hashes of secrets, keyed digests and sealed values."""

import base64
import hashlib
import hmac
import json
import secrets
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils.deconstruct import deconstructible

_KEY_ID, _NONCE = 4, 12
_MAKE_A_KEY = "Make one with: python3 -c 'import secrets; print(secrets.token_urlsafe(32))'"


@deconstructible
@dataclass
class RandomId:
    """A model's default primary key, such as `ap_3f9c…`."""

    prefix: str

    def __call__(self) -> str:
        return f"{self.prefix}_{secrets.token_hex(10)}"


def new_secret(prefix: str = "") -> str:
    return prefix + secrets.token_urlsafe(32)


def secret_hash(secret: str) -> str:
    """Return the hash under which a random secret is stored. It has too much entropy to need a salt."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


@cache
def _derived(secret_key: str, purpose: str) -> bytes:
    """Derive a separate key for one purpose from the secret key."""
    return hmac.digest(secret_key.encode(), purpose.encode(), "sha256")


def digest(purpose: str, *values: Any) -> str:
    """Return a keyed hash of JSON values. The key keeps a copy of the database from being used to test guesses."""
    message = json.dumps(values, sort_keys=True, separators=(",", ":")).encode()
    return hmac.digest(_derived(settings.SECRET_KEY, f"digest:{purpose}"), message, "sha256").hex()


def b64encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def b64decode(text: str) -> bytes:
    """Base64url with or without padding. Raises ValueError on any other character."""
    return base64.b64decode(text.rstrip("=") + "=" * (-len(text.rstrip("=")) % 4), b"-_", validate=True)


class BrokenSeal(Exception):
    """The value was changed, moved to another place, or sealed with a key that we do not have."""


class Sealer:
    """Encrypts and authenticates JSON values with AES-GCM.

    The first key seals, and any of the keys can open. A value opens only with the `place` that it was sealed
    for, such as its row's id, so it cannot be moved to another row.
    """

    def __init__(self, *keys: bytes) -> None:
        self._keys = {hashlib.sha256(key).digest()[:_KEY_ID]: AESGCM(key) for key in keys}
        self.key_ids = list(self._keys)
        self.key_id = self.key_ids[0]

    def seal(self, value: Any, *, place: str, pad_to: int = 1) -> bytes:
        """Encrypt a value for this place. `pad_to` rounds its length up, to hide the exact length."""
        plain = json.dumps(value, separators=(",", ":")).encode()
        plain += b" " * (-len(plain) % pad_to)
        nonce = secrets.token_bytes(_NONCE)
        return self.key_id + nonce + self._keys[self.key_id].encrypt(nonce, plain, place.encode())

    def open(self, sealed: bytes | memoryview, *, place: str) -> Any:
        """Decrypt a value that was sealed for this place. Raises BrokenSeal."""
        data = bytes(sealed)
        key_id, nonce, body = data[:_KEY_ID], data[_KEY_ID : _KEY_ID + _NONCE], data[_KEY_ID + _NONCE :]
        try:
            return json.loads(self._keys[key_id].decrypt(nonce, body, place.encode()))
        except (KeyError, InvalidTag, ValueError):
            raise BrokenSeal from None


_sealer = cache(Sealer)


def sealer() -> Sealer:
    """Return the sealer for what web processes must read too: outgoing mail, cursors and task messages."""
    return _sealer(_derived(settings.SECRET_KEY, "seal"))


@lru_cache(maxsize=1)
def _key_file(path: Path, _inode: int, _changed: int) -> str:
    """Read a key file. The unused arguments are part of the cache's key, so a changed file is read again."""
    return path.read_text()


def token_keys() -> list[bytes]:
    """Return the keys for Google's tokens, the one that seals first.

    The file is read again when it changes, so rotating the key needs no restart.
    """
    text = settings.TOKEN_KEY
    if not text and settings.DATA_DIR:
        path = settings.DATA_DIR / "token.key"
        status = path.stat()
        text = _key_file(path, status.st_ino, status.st_mtime_ns)
    try:
        keys = [b64decode(key) for key in text.replace(",", " ").split()]
    except ValueError:
        keys = [b""]
    if any(len(key) != 32 for key in keys):
        raise ImproperlyConfigured(f"RAVI_TOKEN_KEY must be 32 bytes in base64url. {_MAKE_A_KEY}")
    return keys


def token_sealer() -> Sealer:
    """Return the sealer for Google's tokens. In a fleet, only workers have its key."""
    if not (keys := token_keys()):
        raise ImproperlyConfigured(f"Every worker needs the same RAVI_TOKEN_KEY. {_MAKE_A_KEY}")
    return _sealer(*keys)
