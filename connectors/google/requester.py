"""`Requester`: one task's calls to Google for one connection, with tokens, quota, retries and a deadline."""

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
# The longest wait for quota or retries, in seconds. After that, the caller is told when to try again.
_PATIENCE = 10
_READ_SECONDS = 10


class WriteUnconfirmed(Exception):
    """Google did not confirm a write, which may or may not have happened."""


def _execute(request: HttpRequest, http: Http) -> Any:
    """Send one request, and return Google's answer or a Failure."""
    try:
        return request.execute(http=http)
    except HttpError as error:
        return Failure.of(error.resp.status, error.content, error.resp.get("retry-after", ""))


class Requester:
    """Sends a task's requests to Google. It retries reads, and never a write that may have happened."""

    def __init__(self, connection_id: str, account_id: str, deadline: float, connected_at: float) -> None:
        self.connection_id, self.account_id, self.deadline = connection_id, account_id, deadline
        self._connected_at, self.refreshed = connected_at, False
        self._wait_until = min(time.time() + _PATIENCE, deadline - 2)
        self._token = ""

    def _http(self, *, seconds: float, rejected: bool = False) -> Http:
        """Return a transport with an access token and a timeout. `rejected` means that the last token got a 401."""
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
        """Return the error to raise for a failure. If Google said to wait, pause every caller's quota too."""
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
        """Spend quota and send the requests once, as a batch if there are several. Return each answer or Failure."""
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
        """Send up to one batch of reads, and retry those that fail temporarily."""
        allowance = Allowance.for_request(self.account_id, requests[0])
        results: list[Resource | None] = [None] * len(requests)
        todo, rejected, failed_rounds = list(range(len(requests))), False, 0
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
            failed_rounds += len(failed) == len(todo)
            todo = list(failed)
            if not rejected and any(failure.status == 401 for failure in failed.values()):
                rejected = True
                continue
            rejected = False
            worst = max(failed.values(), key=lambda failure: (not failure.is_temporary, failure.wait))
            pause = max(worst.wait, _FIRST_BACKOFF * 2 ** max(failed_rounds - 1, 0) * random.uniform(0.5, 1))
            if not worst.is_temporary or failed_rounds >= _ATTEMPTS or time.time() + pause > self._wait_until:
                raise self._error(worst, allowance)
            time.sleep(pause)

    def read_all(self, requests: Sequence[HttpRequest]) -> list[Resource | None]:
        """Return an answer for every request, with None for a missing resource. If any fails, raise."""
        starts = range(0, len(requests), BATCH_SIZE)
        return [
            result for start in starts for result in self._read_batch(requests[start : start + BATCH_SIZE])
        ]

    def read(self, request: HttpRequest) -> Resource | None:
        return self._read_batch([request])[0]

    def write(self, request: HttpRequest, *, claim: Callable[[], None], returns_id: bool) -> Resource:
        """Send a write at most once. `claim` runs just before it is sent, and may raise to stop it.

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
            # Google does nothing on a 401, so sending it with a new token cannot make it happen twice.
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
