"""Times a real Console and its closest peer against the practice Google, and prints a Markdown table."""

import argparse
import signal
import sys

from benchmarks import peer, report, rows
from benchmarks.console import is_fleet, throwaway
from benchmarks.measure import Measurement, measure
from benchmarks.stage import LARGE, USUAL, staged
from benchmarks.web import BenchmarkError


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="NAME", help="run only rows whose name contains this")
    parser.add_argument("--repeat", type=int, default=30, metavar="N", help="calls for each row; default 30")
    parser.add_argument("--large", action="store_true", help="ten times the mailbox, labels and rules")
    parser.add_argument("--no-peer", action="store_true", help=f"neither install nor run {peer.PACKAGE}")
    parser.add_argument("--fleet", action="store_true", help="a worker, on a throwaway PostgreSQL and Redis")
    options = parser.parse_intermixed_args()
    if options.repeat < 1:
        parser.error("--repeat must be at least 1.")
    every = rows.every_row(fleet=options.fleet or is_fleet())
    if not (chosen := rows.chosen(every, options.filters, with_peer=not options.no_peer)):
        parser.error(f"No row matches. The rows are: {'; '.join(row.name for row in every)}.")

    # Being terminated unwinds as Ctrl-C does, so that the servers stop too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    size, doing = LARGE if options.large else USUAL, "set-up"
    results: list[Measurement] = []
    try:
        if any(row.rivals for row in chosen):
            peer.install()
        with throwaway(postgres=options.fleet, redis=options.fleet), staged(size) as stage:
            for row in chosen:
                doing = row.name
                if sys.stderr.isatty():
                    print(f"Measuring {doing}", file=sys.stderr)
                results.append(measure(stage, row, options.repeat))
    except (BenchmarkError, OSError) as error:
        sys.exit(f"{doing}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        if results:
            parts = report.table(results), report.comparison(results), report.conditions(size, options.repeat)
            print("\n\n".join(filter(None, parts)))


if __name__ == "__main__":
    main()
