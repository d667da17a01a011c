"""Pages through a search, so that each page is full of visible mail however much hidden mail lies between."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from connectors.errors import SearchTooWide
from connectors.google.gmail.messages import Message
from connectors.google.gmail.store import MAX_PAGE
from connectors.google.requester import BATCH_SIZE, Resource
from ravi_console.core.errors import PayloadInvalid

# Limits on one call: the hidden messages that it fetches, and the pages that it lists.
MAX_DISCARDED = 200
MAX_LISTS = 50
# Ids listed beyond those needed. They cost no quota, and save a second list when some mail turns out to be hidden.
_SPARE_IDS = 50

# Takes a page token and a count, and gives messages (`id` and `threadId`) and the next token.
ListPage = Callable[[str, int], tuple[list[Resource], str | None]]


@dataclass(frozen=True)
class Position:
    """Where the next page starts. Its size does not depend on how much hidden mail was passed."""

    # Google's token for the list that holds the next row ("" for the first list), and the row's place in it.
    token: str = ""
    offset: int = 0
    # Mail comes and goes between calls, so the place is found again by either of these two rows.
    last_id: str = ""
    next_id: str = ""


@dataclass(frozen=True)
class _Listed:
    """A message's ids as Google listed them, with that list's page token and the message's place in it."""

    message: Resource
    token: str
    offset: int


def _listed(list_page: ListPage, token: str, count: int) -> Iterator[_Listed]:
    """Yield the search's matches from this page token on, asking Google for ever longer lists."""
    for _ in range(MAX_LISTS):
        messages, following = list_page(token, count)
        yield from (_Listed(message, token, offset) for offset, message in enumerate(messages))
        if not following:
            return
        token, count = following, min(2 * count, MAX_PAGE)
    raise SearchTooWide


def _from_position(list_page: ListPage, start: Position, size: int) -> Iterator[_Listed]:
    """Yield the matches from `start` on, finding that place again if mail has come or gone since."""
    listed = _listed(list_page, start.token, start.offset + size + 1 + _SPARE_IDS)
    if start.next_id:
        ids = {start.last_id, start.next_id}
        nearby = islice(listed, start.offset + MAX_PAGE)
        if not (found := next((one for one in nearby if one.message["id"] in ids), None)):
            raise PayloadInvalid("pageToken: The mail has changed since that page. Search again without it.")
        if found.message["id"] == start.next_id:
            yield found
    yield from listed


def page(
    list_page: ListPage,
    *,
    is_known_hidden: Callable[[Resource], bool],
    fetch_visible: Callable[[Sequence[str]], list[Message]],
    start: Position,
    size: int,
) -> tuple[list[Message], Position | None]:
    """Return up to `size` visible messages, and the next page's position only if more visible mail follows.

    `fetch_visible` takes ids, and leaves out what is hidden or gone.
    """
    candidates = (one for one in _from_position(list_page, start, size) if not is_known_hidden(one.message))
    fetched: dict[str, _Listed] = {}
    rows: list[Message] = []
    # One row past the page shows whether there is more.
    while len(rows) <= size:
        if (discarded := len(fetched) - len(rows)) > MAX_DISCARDED:
            raise SearchTooWide
        # The more hidden mail has turned up, the more is fetched at once, to keep the round trips few.
        count = max(size + 1 - len(rows), min(2 * discarded, BATCH_SIZE))
        batch = {one.message["id"]: one for one in islice(candidates, count)}
        if not batch:
            return rows, None
        rows += fetch_visible([i for i in batch if i not in fetched])
        fetched |= batch
    following = fetched[rows[size].id]
    return rows[:size], Position(following.token, following.offset, rows[size - 1].id, rows[size].id)
