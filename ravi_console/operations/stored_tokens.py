"""Goes through Google's stored tokens in batches, to count them or to seal them with another key."""

from collections import Counter
from collections.abc import Callable
from typing import TypedDict

from connectors.models import Credential
from ravi_console.core.crypto import BrokenSeal, Sealer

BATCH = 200
# Sealed with the first key; sealed with another that we have; cannot be opened.
CURRENT, OLD, UNREADABLE = "current", "old", "unreadable"


class Batch(TypedDict):
    # What was found, before any re-sealing.
    counts: dict[str, int]
    # Where to go on from; empty at the end.
    last: str


def batch(sealer: Sealer, *, after: str, reseal: bool) -> Batch:
    """Count the next batch of tokens by their key, and with `reseal` re-encrypt those under an old one."""
    rows = list(Credential.objects.filter(pk__gt=after).order_by("pk").values_list("pk", "sealed")[:BATCH])
    counts = Counter[str]()
    for connection_id, stored in rows:
        sealed, place = bytes(stored), f"credential:{connection_id}"
        try:
            grant = sealer.open(sealed, place=place)
        except BrokenSeal:
            counts[UNREADABLE] += 1
            continue
        is_current = sealed.startswith(sealer.key_id)
        counts[CURRENT if is_current else OLD] += 1
        if reseal and not is_current:
            # Skip a token written since our read. Keep `version`, so a refresh in flight can still save.
            unchanged = Credential.objects.filter(pk=connection_id, sealed=sealed)
            unchanged.update(sealed=sealer.seal(grant, place=place))
    return {"counts": dict(counts), "last": rows[-1][0] if len(rows) == BATCH else ""}


def walk(next_batch: Callable[[str], Batch]) -> Counter[str]:
    """Call `next_batch` until the tokens run out, and return the summed counts."""
    counts, after = Counter[str](), ""
    while True:
        found = next_batch(after)
        counts.update(found["counts"])
        if not (after := found["last"]):
            return counts
