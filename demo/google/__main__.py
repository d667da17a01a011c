"""Runs the practice Google with the sample account, and prints its address once it is ready."""

import argparse
import contextlib
import gc
import sys
import time

from demo.google import PracticeGoogle
from demo.sample import fill_bulk, fill_sample


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m demo.google", description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="default: any free port")
    parser.add_argument("--latency", type=float, default=0.0, help="seconds that each round trip takes")
    parser.add_argument("--messages", type=int, default=0, help="generated mails to add to the sample")
    parser.add_argument("--quota", type=int, help="Gmail quota units per minute (default: no limit)")
    options = parser.parse_args()

    google = PracticeGoogle(latency=options.latency, quota_per_minute=options.quota)
    try:
        google.start(options.port)
    except (OSError, OverflowError) as error:
        sys.exit(f"Cannot listen on port {options.port}: {error}")
    with google, contextlib.suppress(KeyboardInterrupt):
        fill_bulk(fill_sample(google), options.messages)
        gc.freeze()  # A full collection of a large mailbox would show up in benchmarks as a slow call.
        print(google.url, flush=True)
        while True:
            time.sleep(3600)


if __name__ == "__main__":
    main()
