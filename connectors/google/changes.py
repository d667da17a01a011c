"""The one way to change anything at Google. It claims the ledger row first, and counts what has been done."""

from collections.abc import Callable

from googleapiclient.http import HttpRequest

from connectors.google.requester import Requester, Resource


class Changes:
    """The changes that one task makes for one write. A task that only reads has none, and so can change nothing."""

    def __init__(self, requester: Requester, take_row: Callable[[], None]) -> None:
        self._requester, self._take_row = requester, take_row
        self.is_claimed = False
        # How many requests Google has confirmed. Once there is one, the write can no longer end as "not done".
        self.confirmed = 0

    def claim(self) -> None:
        """Take the write's ledger row, unless this task has it already. Raises if it may not be taken."""
        if not self.is_claimed:
            self._take_row()
            self.is_claimed = True

    def make(self, request: HttpRequest, *, returns_id: bool = True) -> Resource:
        """Send a request that changes something, at most once. Some methods, such as deleting, return no id."""
        answer = self._requester.write(request, claim=self.claim, returns_id=returns_id)
        self.confirmed += 1
        return answer
