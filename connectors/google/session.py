"""One task's calls to Google for one connection: tokens, quota, retries and a deadline."""

import random
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

from googleapiclient.errors import HttpError
from googleapiclient.http import HttpRequest

from connectors.errors import GoogleUnavailable, ScopeMissing
from connectors.google import batch, tokens
from connectors.google.failures import Failure
from connectors.google.quota import Allowance
from connectors.google.transport import Http, NoReply, NotReached
from connectors.models import Connection
from ravi_console.core.errors import ConsoleError

Resource = dict[str, Any]

# A default page of 25, and the row that shows whether there is more.
BATCH_SIZE = 26
_LARGE_BATCH = 10
_ATTEMPTS = 5
_FIRST_BACKOFF = 0.2
# A caller is told the time to come back rather than kept waiting longer than this.
_PATIENCE = 10
_READ_SECONDS = 10


class WriteUnconfirmed(Exception):
    """Google may have done it."""


def _execute(request: HttpRequest, http: Http) -> Any:
    try:
        return request.execute(http=http)
    except HttpError as error:
        return Failure.of(error.resp.status, error.content, error.resp.get("retry-after", ""))


class Session:
    def __init__(self, connection_id: str, account_id: str, deadline: float, connected_at: float) -> None:
        self.connection_id, self.account_id, self.deadline = connection_id, account_id, deadline
        self._connected_at, self.refreshed = connected_at, False
        self._wait_until = min(time.time() + _PATIENCE, deadline - 2)
        self._token = ""

    def _http(self, *, seconds: float, rejected: bool = False) -> Http:
        if rejected or not self._token:
            token, renewed = tokens.usable_token(
                self.connection_id, deadline=self.deadline, rejected=self._token
            )
            tokens.remember(self.connection_id, self._connected_at, token)
            self._token = token.value
            self.refreshed |= renewed
        if (left := self.deadline - time.time()) <= 0:
            raise GoogleUnavailable
        return Http(self._token, min(seconds, left))

    def _error(self, failure: Failure, allowance: Allowance) -> ConsoleError:
        if failure.is_throttling and failure.wait:
            allowance.pause(failure.wait)
        if failure.reason == "insufficientPermissions":
            return ScopeMissing(reason="missing_scope", reconnectLink=Connection(pk=self.connection_id).url)
        if failure.status == 401:
            return tokens.reauth_required(self.connection_id)
        return failure.error()

    def _round_trip(
        self, requests: Sequence[HttpRequest], allowance: Allowance, *, rejected: bool
    ) -> list[Any]:
        allowance.take(requests, wait_until=self._wait_until)
        self._token = self._token or tokens.remembered(self.connection_id, self._connected_at)
        large = len(requests) >= _LARGE_BATCH
        with allowance.only_batch(wait_until=self._wait_until) if large else nullcontext():
            http = self._http(seconds=_READ_SECONDS, rejected=rejected)
            try:
                answers = (
                    batch.execute(requests, http) if len(requests) > 1 else [_execute(requests[0], http)]
                )
            except (NoReply, ValueError):
                return [Failure()] * len(requests)
        # The client hands back a body that is not JSON, such as a proxy's page, as it is.
        return [answer if isinstance(answer, dict | Failure) else Failure() for answer in answers]

    def _read_batch(self, requests: Sequence[HttpRequest]) -> list[Resource | None]:
        allowance = Allowance.for_request(self.account_id, requests[0])
        results: list[Resource | None] = [None] * len(requests)
        todo, rejected, setbacks = list(range(len(requests))), False, 0
        while True:
            answers = self._round_trip([requests[n] for n in todo], allowance, rejected=rejected)
            failed = {}
            for number, answer in zip(todo, answers, strict=True):
                if not isinstance(answer, Failure):
                    results[number] = answer
                elif not answer.is_missing:
                    failed[number] = answer
            if not failed:
                return results
            # A round in which some parts got through does not count against the attempts.
            setbacks += len(failed) == len(todo)
            todo = list(failed)
            if not rejected and any(failure.status == 401 for failure in failed.values()):
                rejected = True
                continue
            rejected = False
            worst = max(failed.values(), key=lambda failure: (not failure.may_pass, failure.wait))
            pause = max(worst.wait, _FIRST_BACKOFF * 2 ** max(setbacks - 1, 0) * random.uniform(0.5, 1))
            if not worst.may_pass or setbacks >= _ATTEMPTS or time.time() + pause > self._wait_until:
                raise self._error(worst, allowance)
            time.sleep(pause)

    def read_all(self, requests: Sequence[HttpRequest]) -> list[Resource | None]:
        """Every answer, or an error: never some of them. None stands for a missing resource."""
        starts = range(0, len(requests), BATCH_SIZE)
        return [
            result for start in starts for result in self._read_batch(requests[start : start + BATCH_SIZE])
        ]

    def read(self, request: HttpRequest) -> Resource | None:
        return self._read_batch([request])[0]

    def write(self, request: HttpRequest, *, claim: Callable[[], None], returns_id: bool) -> Resource:
        """Do it at most once. `claim` runs last before Google hears of it, and may refuse.

        A ConsoleError means that it surely was not done; WriteUnconfirmed, that it may have been.
        """
        allowance = Allowance.for_request(self.account_id, request, writing=True)
        allowance.take([request], wait_until=self._wait_until)
        # A write always reads the stored token, so that it stops if the account was disconnected meanwhile.
        self._token = ""
        http = self._http(seconds=float("inf"))
        claim()
        answer = self._write_once(request, http)
        if isinstance(answer, Failure) and answer.status == 401:
            # Turned away at the door, so this is still the first time that Google will act on it.
            answer = self._write_once(request, self._http(seconds=float("inf"), rejected=True))
        if isinstance(answer, Failure) and answer.surely_not_done:
            raise self._error(answer, allowance)
        if not returns_id and answer in (b"", {}):
            return {}
        if not isinstance(answer, dict) or "id" not in answer:
            raise WriteUnconfirmed
        return answer

    @staticmethod
    def _write_once(request: HttpRequest, http: Http) -> Any:
        try:
            return _execute(request, http)
        except NotReached:
            raise GoogleUnavailable from None
        except (NoReply, ValueError):
            raise WriteUnconfirmed from None
