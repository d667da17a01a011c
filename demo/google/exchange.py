"""One HTTP round trip: routing, the request log, and faults."""

from collections.abc import Callable

from demo.google import batch, control, oauth, operations, pages
from demo.google.faults import Fault
from demo.google.protocol import ApiError, Reply, Request, not_found
from demo.google.state import RoundTrip, State

OAUTH_ROUTES = {"/oauth2/token": ("token", oauth.token), "/oauth2/revoke": ("revoke", oauth.revoke)}
BATCH_PATHS = ("/batch", "/batch/gmail/v1")
OPERATION_NAMES = frozenset({"batch", "token", "revoke", *(each.name for each in operations.OPERATIONS)})
NO_FAULT = Fault()


class Exchange:
    """Answers one request. After `answer`, `delay` and `dropped` say how the reply is to be delivered."""

    def __init__(self, google: State, request: Request) -> None:
        self.delay = 0.0
        self.dropped = False
        self._google = google
        self._request = request
        self._record = RoundTrip(request.method, request.path, request.query)

    def answer(self) -> Reply:
        google, request = self._google, self._request
        # Pages and controls are not calls to Google's API, so they are neither logged nor slowed.
        try:
            if reply := pages.answer(google, request) or control.answer(google, request):
                return reply
        except ApiError as error:
            return error.reply()
        self.delay = google.latency
        try:
            return self._route(request)
        finally:
            google.requests.append(self._record)

    def _route(self, request: Request) -> Reply:
        if request.method == "POST" and request.path in BATCH_PATHS:
            try:
                parts = batch.split(request)
            except ApiError as error:
                return error.reply()
            return self._batch(parts)
        if request.method == "POST" and request.path in OAUTH_ROUTES:
            name, handler = OAUTH_ROUTES[request.path]
            self._record.operations.append(name)
            return self._attempt(name, lambda fault: handler(self._google, request))
        return self._prepare(request)()

    def _batch(self, parts: list[tuple[str, Request]]) -> Reply:
        calls = [(content_id, self._prepare(request)) for content_id, request in parts]

        def work(fault: Fault) -> Reply:
            replies = [(content_id, call()) for content_id, call in calls]
            return batch.join(reversed(replies))  # Google promises no order, so nobody may rely on one.

        return self._attempt("batch", work)

    def _prepare(self, request: Request) -> Callable[[], Reply]:
        """Log an API call and return a function that runs it.

        Logging first shows what a batch held, even if it fails.
        """
        found = operations.find(request)
        if found is None:
            return not_found().reply
        operation, args = found
        self._record.operations.append(operation.name)

        def work(fault: Fault) -> Reply:
            return operations.perform(self._google, operation, args, request, fault.empty_page)

        return lambda: self._attempt(operation.name, work)

    def _attempt(self, name: str, work: Callable[[Fault], Reply]) -> Reply:
        """Run `work`, subject to the next fault that is planned for this operation."""
        fault = self._google.faults.next_for(name) or NO_FAULT
        self.delay += fault.delay
        self.dropped = self.dropped or fault.drop is not None
        reply = Reply()
        if fault.drop != "before" and (fault.status is None or fault.after_work):
            try:
                reply = work(fault)
            except (ApiError, oauth.OAuthError) as error:
                reply = error.reply()
        return fault.reply(oauth=name in ("token", "revoke")) if fault.status else reply
