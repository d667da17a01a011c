"""What one row cost."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

PAGES, API, RAVI, RAVI_CONSOLE = "pages and forms", "API routes", "ravi commands", "ravi-console commands"
REFUSED = "only its refusal"


class Timing(NamedTuple):
    kind: str
    milliseconds: float
    cpu: float
    # The length of the answer or the output.
    size: int
    # Not counted for a command.
    queries: int | None = None
    note: str = ""


def median_of(runs: Sequence[Timing]) -> Timing:
    return runs[-1]._replace(
        milliseconds=statistics.median(run.milliseconds for run in runs),
        cpu=statistics.median(run.cpu for run in runs),
    )


def is_chosen(name: str, filters: Sequence[str]) -> bool:
    return not filters or any(text in name for text in filters)
