"""Keeps a real Console under steady mixed load, and says whether what it holds stays flat."""

import argparse
import signal
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import astuple

from benchmarks import report
from benchmarks.actions import Action, new_mail, page, read, search, tool
from benchmarks.holdings import Holdings, held_by
from benchmarks.rows import FAR
from benchmarks.stage import USUAL, Stage, staged
from benchmarks.web import BenchmarkError
from demo.sample import SAMPLE_EMAIL

_COLUMNS = ("RSS MiB", "Descriptors", "Sockets", "Threads", "Database connections")
# For each column. Pools open and close a few of their members as calls happen to overlap.
_ALLOWED_GROWTH = Holdings(mebibytes=5, descriptors=8, sockets=4, threads=4, connections=4)


def _mix(stage: Stage) -> list[tuple[Action, int]]:
    """Each client, and its calls a second."""
    connectors = page(lambda _: "/connectors", SAMPLE_EMAIL)(stage)
    activity = page(lambda _: "/activity", "bench")(stage)

    def browse() -> None:  # The person has one browser, so one client opens both.
        connectors()
        activity()

    def read_on_a_new_connection() -> None:
        read(Stage.rest)(stage)()

    return [
        (read(Stage.rest)(stage), 8),
        (read_on_a_new_connection, 4),
        (read(Stage.mcp)(stage), 5),
        (read(Stage.older_mcp)(stage), 3),
        (search(Stage.rest)(stage), 3),
        (search(Stage.mcp)(stage), 3),
        (tool(Stage.rest, "gmail.message.send", new_mail, "messageId")(stage), 1),
        (tool(Stage.mcp, "gmail.message.send", new_mail, "messageId")(stage), 1),
        (browse, 2),
    ]


def _keep_pace(action: Action, rate: int, done: list[int], client: int, stop: threading.Event) -> None:
    due = time.monotonic()
    while not stop.wait(max(0, due - time.monotonic())):
        due = max(due, time.monotonic() - 1 / rate) + 1 / rate  # No burst after a slow call.
        action()
        done[client] += 1


def _print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def soak(stage: Stage, minutes: int) -> list[Holdings]:
    """Prints and returns what is held after each minute. A wrong answer ends it."""
    stage.use_label_rules(True)
    mix, stop, samples = _mix(stage), threading.Event(), []
    done = [0] * len(mix)
    stage.google.set_latency(FAR)
    _print_row("Minute", "Calls", *_COLUMNS)
    _print_row(*["--:"] * (2 + len(_COLUMNS)))
    with ThreadPoolExecutor(len(mix)) as pool:
        try:
            clients = [pool.submit(_keep_pace, *each, done, n, stop) for n, each in enumerate(mix)]
            for minute in range(1, minutes + 1):
                for failed in wait(clients, 60, FIRST_EXCEPTION).done:
                    failed.result()
                samples.append(held_by(stage.console))
                _print_row(minute, sum(done), *(f"{round(n, 1):g}" for n in astuple(samples[-1])))
        finally:
            stop.set()
    return samples


def _is_flat(samples: Sequence[Holdings]) -> bool:
    """Prints how far each column's peak in the second half is above its peak in the first."""
    print("\nPeak of the second half against that of the first:")
    half, flat = len(samples) // 2, True
    columns = zip(*map(astuple, samples), strict=True)
    for name, values, allowed in zip(_COLUMNS, columns, astuple(_ALLOWED_GROWTH), strict=True):
        growth = max(values[half:]) - max(values[:half])
        flat &= growth <= allowed
        print(
            f"- {name}: {round(growth, 1):+g}, {'flat' if growth <= allowed else '**grew**'} (limit {allowed})"
        )
    return flat


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--minutes", type=int, default=10, metavar="N", help="default 10")
    minutes = parser.parse_args().minutes
    if minutes < 2:
        parser.error("--minutes must be at least 2, so that there is something to compare.")
    if sys.platform != "linux":
        parser.error("The soak reads /proc, so it needs Linux.")

    # Being terminated unwinds as Ctrl-C does, so that the servers stop too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with staged(USUAL) as stage:
            flat = _is_flat(soak(stage, minutes))
    except (BenchmarkError, OSError) as error:
        sys.exit(f"soak: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    print(f"\n{'Everything stayed flat.' if flat else 'Not everything stayed flat.'}\n{report.machine()}")
    sys.exit(0 if flat else 1)


if __name__ == "__main__":
    main()
