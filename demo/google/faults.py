"""Makes calls to the practice Google fail, either as a test plans or at random from a seed."""

import math
import random
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from demo.google.protocol import ApiError, Reply, json_reply

USUAL_REASONS = {
    400: "failedPrecondition",
    401: "authError",
    403: "userRateLimitExceeded",
    404: "notFound",
    429: "rateLimitExceeded",
}
MESSAGES = {
    "authError": "Invalid Credentials",
    "backendError": "Backend Error",
    "dailyLimitExceeded": "Daily Limit Exceeded",
    "domainPolicy": "The domain administrators have disabled Gmail apps.",
    "failedPrecondition": "Precondition check failed.",
    "insufficientPermissions": "Request had insufficient authentication scopes.",
    "notFound": "Requested entity was not found.",
    "rateLimitExceeded": "Too many concurrent requests for user.",
    "userRateLimitExceeded": "User-rate limit exceeded.",
}


@dataclass(frozen=True)
class Fault:
    """What goes wrong with one call.

    `status` answers with an error instead of doing the work, or as well with `after_work`.
    `drop` closes the connection with no reply. `delay` holds the reply back, after the work.
    In a batch part, `drop` and `delay` hit the whole round trip.
    """

    status: int | None = None
    reason: str | None = None
    retry_after: float | None = None
    retry_in_message: bool = False
    after_work: bool = False
    drop: Literal["before", "after"] | None = None
    delay: float = 0.0
    empty_page: bool = False
    message: str | None = None

    def reply(self, *, oauth: bool) -> Reply:
        status = self.status or 500
        if oauth:
            code = self.reason or ("invalid_grant" if status == 400 else "internal_failure")
            reply = json_reply({"error": code, "error_description": self.message or code}, status)
        else:
            reason = self.reason or USUAL_REASONS.get(status, "backendError")
            message = self.message or MESSAGES.get(reason, reason)
            if self.retry_after is not None and self.retry_in_message:
                until = datetime.now(UTC) + timedelta(seconds=self.retry_after)
                stamp = until.isoformat(timespec="milliseconds").replace("+00:00", "Z")
                message = f"User-rate limit exceeded.  Retry after {stamp}"
            reply = ApiError(status, reason, message).reply()
        if self.retry_after is not None and not self.retry_in_message:
            reply.headers["Retry-After"] = str(math.ceil(self.retry_after))
        return reply


Odds = Mapping[str, Sequence[tuple[float, Fault]]]


@dataclass
class _Plan:
    fault: Fault
    times: float
    after: int


class Faults:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._plans: dict[str, list[_Plan]] = {}
        self._odds: dict[str, tuple[random.Random, Sequence[tuple[float, Fault]]]] = {}

    def plan(self, operation: str, fault: Fault, times: int | None, after: int) -> None:
        with self._lock:
            plan = _Plan(fault, math.inf if times is None else times, after)
            self._plans.setdefault(operation, []).append(plan)

    def randomize(self, seed: int | str, odds: Odds) -> None:
        # One generator per operation, so extra reads do not change which sends fail.
        self._odds = {name: (random.Random(f"{seed}:{name}"), table) for name, table in odds.items()}

    def next_for(self, operation: str) -> Fault | None:
        """Return the fault for this operation's next call, if any.

        Plans are used up in the order they were made, and each `after` counts from when its plan was made.
        """
        chosen = None
        with self._lock:
            for plan in self._plans.get(operation, ()):
                if plan.after > 0:
                    plan.after -= 1
                elif plan.times > 0 and chosen is None:
                    plan.times -= 1
                    chosen = plan.fault
        if chosen or operation not in self._odds:
            return chosen
        generator, table = self._odds[operation]
        roll = generator.random()
        for chance, fault in table:
            roll -= chance
            if roll < 0:
                return fault
        return None
