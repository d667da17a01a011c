"""What stands out among the rows, as Markdown."""

import statistics
from collections.abc import Iterable
from typing import NamedTuple

from benchmarks.everything.timing import API, PAGES, RAVI, RAVI_CONSOLE, REFUSED, Timing
from benchmarks.report import markdown

# A command's time includes starting Python, and for `ravi-console` Django.
LIMITS = {PAGES: 100, API: 100, RAVI: 250, RAVI_CONSOLE: 2000}
# Why a row is slow, or grows, and is left so.
_PASSWORD = "hashes a password, slowly on purpose"
EXPECTED = {
    "POST /accounts/login/": _PASSWORD,
    "POST /accounts/reauthenticate/": _PASSWORD,
    "POST /accounts/password/change/": _PASSWORD,
    "POST /accounts/invitation/<id:token>": _PASSWORD,
    "POST /oauth/register": "allauth hashes the client's secret as it would a password",
    **{f"POST /{log}/export": "its first rows: 500 of each event" for log in ("activity", "audit")},
    **{
        f"POST /machines/<id:machine_id>/{verb}": "ends each of its chat links, with an audit row"
        for verb in ("remove", "hand-over")
    },
    **dict.fromkeys(
        ["POST /members/<id:membership_id>/remove", "POST /organization/leave"],
        "withdraws each invitation that they sent, with an audit row",
    ),
    **{f"ravi daemon {verb}": "waits until the daemon answers" for verb in ("start", "restart")},
    "ravi instances add whatsapp": "imports pywa",
    **{f"ravi-console {verb}": "copies every row" for verb in ("backup", "restore")},
}


class Pair(NamedTuple):
    name: str
    usual: Timing
    large: Timing

    @property
    def is_slow(self) -> bool:
        return max(self.usual.milliseconds, self.large.milliseconds) > LIMITS[self.large.kind]

    @property
    def asks_more(self) -> bool:
        return (self.large.queries or 0) > (self.usual.queries or 0)

    @property
    def outgrows_its_answer(self) -> bool:
        """Twice and 10 ms more is within the noise of a small row."""
        allowed = max(2, self.large.size / max(self.usual.size, 1))
        return self.large.cpu > allowed * self.usual.cpu + 10


def _cells(name: str, usual: Timing, large: Timing) -> list[str]:
    return [
        f"`{name}`",
        f"{usual.milliseconds:.0f} → {large.milliseconds:.0f}",
        f"{usual.cpu:.0f} → {large.cpu:.0f}",
        "" if usual.queries is None else f"{usual.queries} → {large.queries}",
        f"{usual.size / 1000:.0f} → {large.size / 1000:.0f}",
        large.note or EXPECTED.get(name, ""),
    ]


def _section(title: str, pairs: Iterable[Pair]) -> str:
    if not (lines := [_cells(*pair) for pair in pairs]):
        return f"{title}: none."
    head = [["Row", "ms", "CPU ms", "Queries", "kB", "Notes"], ["---", *["--:"] * 4, "---"]]
    return f"{title}:\n\n{markdown(head + lines)}"


def _totals(pairs: list[Pair]) -> str:
    lines = [["Kind", "Rows", "Median ms", "Median CPU ms", "Limit ms", "Over it"], ["---", *["--:"] * 5]]
    for kind, limit in LIMITS.items():
        if ours := [pair for pair in pairs if pair.large.kind == kind]:
            sizes = [pair.usual for pair in ours], [pair.large for pair in ours]
            medians = (
                " → ".join(f"{statistics.median(getattr(row, what) for row in rows):.1f}" for rows in sizes)
                for what in ("milliseconds", "cpu")
            )
            lines.append([kind, str(len(ours)), *medians, str(limit), str(sum(p.is_slow for p in ours))])
    return markdown(lines)


def summary(usual: dict[str, Timing], large: dict[str, Timing], *, every_row: bool) -> str:
    pairs = [Pair(name, usual[name], large[name]) for name in usual]
    slowest = sorted(pairs, key=lambda pair: -pair.large.milliseconds)
    routes = [pair for pair in slowest if pair.large.queries is not None]
    parts = [
        *([_section("Every row", pairs)] if every_row else []),
        _totals(pairs),
        _section("The ten slowest routes", routes[:10]),
        _section("Other rows over their limit", (p for p in slowest if p.is_slow and p not in routes[:10])),
        _section("More queries at ten times the size", (p for p in slowest if p.asks_more)),
        _section("CPU time that grows faster than the answer", (p for p in slowest if p.outgrows_its_answer)),
        f"Each cell is the usual size → ten times that. {sum(REFUSED in p.large.note for p in pairs)} rows time only "
        "a refusal; --all says why.",
    ]
    return "\n\n".join(parts)
