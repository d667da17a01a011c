"""What Google's error replies mean. Their text goes no further, because it can quote a search or an address."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Self

from connectors.errors import GoogleRefused, GoogleRejectedInput, GoogleUnavailable
from ravi_console.core.errors import ConsoleError
from ravi_console.core.rates import rate_limited

_RATE_REASONS = {"rateLimitExceeded", "userRateLimitExceeded"}
_REFUSALS = {
    "accessNotConfigured": "The Gmail or Calendar API is not enabled in this Console's Google Cloud project.",
    "domainPolicy": "The account's Google Workspace admin does not allow this app.",
    "failedPrecondition": "Google says that this account has no usable Gmail mailbox.",
}
_RETRY_AT = re.compile(r"Retry after (\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d))")


def _stated_wait(header: str, message: str) -> float:
    """Return the seconds that Google asks us to wait, in its Retry-After header or its message, up to a day."""
    waits, now = [0.0], datetime.now(UTC)
    with suppress(ValueError, TypeError):
        waits.append(
            int(header) if header.isdecimal() else (parsedate_to_datetime(header) - now).total_seconds()
        )
    with suppress(ValueError):
        if stated := _RETRY_AT.search(message):
            waits.append((datetime.fromisoformat(stated[1]) - now).total_seconds())
    return min(max(waits), 86400)


@dataclass(frozen=True)
class Failure:
    """One request's failure. Status 0 means that no usable reply came."""

    status: int = 0
    reason: str = ""
    wait: float = 0
    bad_id: bool = False

    @classmethod
    def of(cls, status: int, body: bytes, retry_after: str = "") -> Self:
        """Read a failure from an HTTP reply."""
        message = reason = ""
        with suppress(ValueError, LookupError, TypeError):
            error = json.loads(body)["error"]
            message = str(error["message"])
            reason = str(error["errors"][0]["reason"])
        return cls(status, reason, _stated_wait(retry_after.strip(), message), "Invalid id value" in message)

    @property
    def is_missing(self) -> bool:
        return self.status == 404 or self.bad_id

    @property
    def is_throttling(self) -> bool:
        return self.status == 429 or (self.status == 403 and self.reason in _RATE_REASONS)

    @property
    def is_temporary(self) -> bool:
        """Whether the same request may succeed if it is tried again."""
        return (
            self.is_throttling
            or self.status in {0, 408, 500, 502, 503, 504}
            or self.reason == "failedPrecondition"
        )

    @property
    def surely_not_done(self) -> bool:
        """Whether Google refused the request without acting on it."""
        return 400 <= self.status < 500 and self.status != 408

    def error(self) -> ConsoleError:
        """Return the error that an agent is shown for this failure."""
        if self.is_throttling:
            return rate_limited("Google is limiting this account's requests.", self.wait or 30)
        if self.reason == "dailyLimitExceeded":
            return rate_limited(
                "This Console's Google Cloud project has used up its daily quota.", self.wait or 3600
            )
        if self.reason in _REFUSALS:
            return GoogleRefused(_REFUSALS[self.reason])
        if self.status == 400:
            return GoogleRejectedInput()
        if self.surely_not_done:
            return GoogleRefused(f"Google refused the request with status {self.status}.")
        return GoogleUnavailable()
