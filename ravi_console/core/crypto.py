"""Random ids, hashes of secrets, keyed digests and sealed values."""

import base64
import binascii
import hashlib
import hmac
import json
import secrets
from dataclasses import dataclass
from functools import cache
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils.deconstruct import deconstructible

_KEY_ID, _NONCE = 4, 12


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
    """How a random secret is stored. It has too much entropy to need a salt."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


@cache
def _derived(secret_key: str, purpose: str) -> bytes:
    return hmac.digest(secret_key.encode(), purpose.encode(), "sha256")


def digest(purpose: str, *values: Any) -> str:
    """A keyed hash of JSON values, so that a copy of the database cannot be used to test guesses."""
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
    """AES-GCM over JSON. The first key seals; a value names its key, and opens only in its `place`."""

    def __init__(self, *keys: bytes) -> None:
        self._keys = {hashlib.sha256(key).digest()[:_KEY_ID]: AESGCM(key) for key in keys}
        self.key_id = next(iter(self._keys))

    def seal(self, value: Any, *, place: str, pad_to: int = 1) -> bytes:
        plain = json.dumps(value, separators=(",", ":")).encode()
        plain += b" " * (-len(plain) % pad_to)
        nonce = secrets.token_bytes(_NONCE)
        return self.key_id + nonce + self._keys[self.key_id].encrypt(nonce, plain, place.encode())

    def open(self, sealed: bytes | memoryview, *, place: str) -> Any:
        data = bytes(sealed)
        key_id, nonce, body = data[:_KEY_ID], data[_KEY_ID : _KEY_ID + _NONCE], data[_KEY_ID + _NONCE :]
        try:
            return json.loads(self._keys[key_id].decrypt(nonce, body, place.encode()))
        except (KeyError, InvalidTag, ValueError):
            raise BrokenSeal from None


_sealer = cache(Sealer)


def sealer() -> Sealer:
    """For what web processes must read too: outgoing mail and cursors."""
    return _sealer(_derived(settings.SECRET_KEY, "seal"))


def token_sealer() -> Sealer:
    """For Google's tokens."""
    try:
        key = b64decode(settings.TOKEN_KEY.strip())
    except (binascii.Error, ValueError):
        key = b""
    if len(key) != 32:
        raise ImproperlyConfigured(
            "RAVI_TOKEN_KEY must be 32 bytes in base64url. Make one with: "
            "python3 -c 'import secrets; print(secrets.token_urlsafe(32))'"
        )
    return _sealer(key)
