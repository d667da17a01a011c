"""A fast password hasher for OAuth client secrets."""

from typing import Any

from django.contrib.auth.hashers import BasePasswordHasher
from django.utils.crypto import constant_time_compare

from ravi_console.core.crypto import secret_hash


class RandomSecretHasher(BasePasswordHasher):
    """Hashes the long random secrets that we generate. Anyone can have one checked, so checking must be cheap."""

    algorithm = "random_secret"

    def encode(self, password: str, salt: str) -> str:
        return f"{self.algorithm}${secret_hash(password)}"

    def verify(self, password: str, encoded: str) -> bool:
        return constant_time_compare(encoded, self.encode(password, ""))

    def safe_summary(self, encoded: str) -> dict[Any, Any]:
        return {"algorithm": self.algorithm}
