"""Runs one row and records what it cost."""

import math
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from benchmarks.actions import Action, check_label_rules
from benchmarks.processes import cpu_seconds, peak_bytes, resident_bytes
from benchmarks.rows import Row
from benchmarks.stage import Stage

_WARM_UP = 3


@dataclass(frozen=True)
class Measurement:
    """Times are in milliseconds. Round trips, units and CPU are means for one call."""

    row: Row
    median: float
    p95: float
    per_second: float
    round_trips: float
    units: float
    cpu: float | None
    server_bytes: int
    peak_bytes: int | None


def _time(action: Action, count: int) -> list[float]:
    times = []
    for _ in range(count):
        start = time.perf_counter()
        action()
        times.append((time.perf_counter() - start) * 1000)
    return times


def _time_together(clients: list[Action], count: int) -> list[float]:
    if len(clients) == 1:
        return _time(clients[0], count)
    with ThreadPoolExecutor(len(clients)) as pool:
        return [each for times in pool.map(lambda action: _time(action, count), clients) for each in times]


def measure(stage: Stage, row: Row, repeat: int) -> Measurement:
    stage.google.set_latency(0)
    stage.use_label_rules(row.label_rules)
    if row.label_rules:
        check_label_rules(stage)
    clients = [row.prepare(stage) for _ in range(row.clients)]
    stage.google.set_latency(row.latency)
    _time_together(clients, math.ceil(_WARM_UP / row.weight))

    pids = row.server(stage)
    trips_before, units_before = stage.google.usage()
    cpu_before, start = cpu_seconds(pids), time.perf_counter()
    times = sorted(_time_together(clients, math.ceil(repeat / row.weight)))
    elapsed, cpu = time.perf_counter() - start, cpu_seconds(pids)
    trips, units = stage.google.usage()

    calls = len(times)
    return Measurement(
        row=row,
        median=statistics.median(times),
        p95=times[math.ceil(0.95 * calls) - 1],
        per_second=calls / elapsed,
        round_trips=(trips - trips_before) / calls,
        units=(units - units_before) / calls,
        cpu=None if cpu is None or cpu_before is None else (cpu - cpu_before) * 1000 / calls,
        server_bytes=resident_bytes(pids),
        peak_bytes=peak_bytes(row.command(stage), stage.terminal) if row.command else None,
    )
