"""The Markdown table, and what it was measured on."""

import os
import platform
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks import peer
from benchmarks.console import is_fleet
from benchmarks.measure import Measurement
from benchmarks.rows import FLOOR
from benchmarks.stage import Size

_COLUMNS = "Row|Google ms|Median ms|p95 ms|Round trips|Quota units|Server CPU ms|Server MiB|Target|Met|Notes"


def _checks(result: Measurement, medians: Mapping[str, float]) -> dict[str, bool]:
    target, checks = result.row.target, {}
    if target and target.milliseconds:
        checks[f"{target.milliseconds} ms"] = result.median <= target.milliseconds
    if target and (trips := target.round_trips):
        checks[f"{trips} trip{'s' * (trips > 1)}"] = result.round_trips <= trips
    if target and target.per_second:
        checks[f"{target.per_second} a second"] = result.per_second >= target.per_second
    if target and target.mebibytes and result.peak_bytes:
        checks[f"{target.mebibytes} MiB"] = result.peak_bytes <= target.mebibytes * 2**20
    if target and target.growth:
        base, times = target.growth
        checks[f"{times}× {base}"] = result.median <= times * medians[base]
    if target and target.extra:
        base, extra = target.extra
        checks[f"{base} + {extra} ms"] = result.median <= medians[base] + extra
    return checks


def _note(result: Measurement, medians: Mapping[str, float]) -> str:
    row = result.row
    if result.peak_bytes:
        return f"whole process, peak {result.peak_bytes / 2**20:.0f} MiB"
    if row.clients > 1:
        return f"{result.per_second:.0f} a second"
    if row.target and row.target.growth:
        return f"{result.median / medians[row.target.growth[0]]:.1f}×"
    if row.latency and result.round_trips and row.name != FLOOR:
        return f"{result.median / medians[FLOOR]:.2f}× floor"
    return ""


def _cells(result: Measurement, medians: Mapping[str, float]) -> list[str]:
    checks = _checks(result, medians)
    return [
        result.row.name,
        f"{result.row.latency * 1000:.0f}",
        f"{result.median:.1f}",
        f"{result.p95:.1f}",
        f"{round(result.round_trips, 2):g}",
        f"{round(result.units, 1):g}",
        "" if result.cpu is None else f"{result.cpu:.1f}",
        f"{result.server_bytes / 2**20:.0f}" if result.server_bytes else "",
        ", ".join(checks),
        ("yes" if all(checks.values()) else "**no**") if checks else "",
        _note(result, medians),
    ]


def markdown(lines: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def table(results: Sequence[Measurement]) -> str:
    medians = {result.row.name: result.median for result in results}
    lines = [_COLUMNS.split("|"), ["---", *["--:"] * 7, *["---"] * 3]]
    lines += [_cells(result, medians) for result in results]
    return markdown(lines)


def _figure(result: Measurement) -> str:
    return f"{result.per_second:.0f} a second" if result.row.clients > 1 else f"{result.median:.1f} ms"


def _lead(ours: Measurement, theirs: Measurement) -> str:
    ratio = ours.per_second / theirs.per_second if ours.row.clients > 1 else theirs.median / ours.median
    return f"{ratio:.2f}×"


def comparison(results: Sequence[Measurement]) -> str:
    """Each row of the peer beside ours. Empty when the peer did not run."""
    by_name, lines = {result.row.name: result for result in results}, []
    for theirs in results:
        if ours := [by_name[name] for name in theirs.row.rivals]:
            leads = [_lead(each, theirs) for each in ours]
            lines.append([theirs.row.name, _figure(theirs), *map(_figure, ours), *leads])
    if not lines:
        return ""
    head = ["Row", "Peer", "Ours, REST", "Ours, MCP", "Ratio, REST", "Ratio, MCP"]
    return (
        f"{markdown([head, ['---', *['--:'] * 5], *lines])}\n\n"
        f"The peer is {peer.PACKAGE} {peer.VERSION} over MCP, with {peer.API_WORKERS} API workers. "
        "A ratio is the peer's time for a call over ours: above 1, we are faster."
    )


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return found[1] if found else platform.processor() or platform.machine()


def machine() -> str:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    database = "a fleet" if is_fleet() else "PostgreSQL" if os.environ.get("DATABASE_URL") else "SQLite"
    return (
        f"{_processor()}, {cores} cores, {memory:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}, {database}. Load average {os.getloadavg()[0]:.1f}."
    )


def conditions(size: Size, repeat: int) -> str:
    return (
        f"{machine()}\n"
        f"{size.messages:,} generated mails and {size.labels} labels beside the sample's; "
        f"label rules allow {size.allowed} and block {size.blocked}.\n"
        f"{repeat} calls a row and client, fewer for processes and large mail. Targets are for the median.\n"
        "Tool rules and the audit log are on, label rules where a row says so. "
        "The rate limit and Gmail's quota are lifted.\n"
        "CPU and memory are those of the server that the row calls: the Console, the peer or the practice Google."
    )
