"""The key by which push services know this Console (RFC 8292)."""

import time
from email.utils import parseaddr

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from django.conf import settings
from py_vapid import Vapid

from ravi_console.core.crypto import b64encode, digest

_P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
_VALID_SECONDS = 12 * 3600


def _private_key() -> ec.EllipticCurvePrivateKey:
    """From the secret key, which every process of a fleet already shares."""
    return ec.derive_private_key(int(digest("vapid"), 16) % (_P256_ORDER - 1) + 1, ec.SECP256R1())


def public_key() -> str:
    return b64encode(_private_key().public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint))


def authorization(service: str) -> str:
    url = settings.CONSOLE_URL
    contact = url if url.startswith("https:") else f"mailto:{parseaddr(settings.DEFAULT_FROM_EMAIL)[1]}"
    # The library's own check refuses a contact address that has a port.
    signer = Vapid(_private_key(), conf={"no-strict": True})
    claims = {"aud": service, "sub": contact, "exp": int(time.time()) + _VALID_SECONDS}
    return str(signer.sign(claims)["Authorization"])
