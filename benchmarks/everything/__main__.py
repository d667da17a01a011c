"""Times every page, API route and command at a usual size and at ten times that, and prints what stands out."""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from benchmarks.everything.one_size import measure
from benchmarks.everything.summary import summary
from benchmarks.web import BenchmarkError


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.everything", description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="NAME", help="time only rows whose name contains this")
    parser.add_argument("--all", action="store_true", help="print every row")
    parser.add_argument("--postgres", action="store_true", help="on a throwaway PostgreSQL, not SQLite")
    options = parser.parse_intermixed_args()
    # Nothing of a real Console or of this machine's login may take part.
    for name in [*os.environ]:
        if name.startswith(("RAVI_", "DATABASE_URL", "REDIS_URL")):
            del os.environ[name]
    try:
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart:
            (usual, _), (large, conditions) = (
                apart.submit(measure, times, options.filters, options.postgres).result() for times in (1, 10)
            )
    except (BenchmarkError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    print(summary(usual, large, every_row=options.all), conditions, sep="\n")


if __name__ == "__main__":
    main()
