"""Starts a Console, fills it and times it."""

from benchmarks import report
from benchmarks.console import serving, throwaway
from benchmarks.everything.timing import Timing
from benchmarks.web import expect
from demo.google import PracticeGoogle


def measure(times: int, filters: list[str], postgres: bool) -> tuple[dict[str, Timing], str]:
    """Time every row at one size. It needs a process of its own, because it loads Django with this Console's settings."""
    with throwaway(postgres=postgres), PracticeGoogle() as google, serving(google.url) as console:
        console.load_django()
        from benchmarks.everything import commands, organization, routes
        from ravi_console.server import warm_up

        acme = organization.build(console.url, google, times)
        warm_up()
        timings = routes.time_routes(acme, filters) | commands.time_commands(console, acme, filters)
        expect(timings, "a row whose name has one of these", filters)
        return timings, f"{organization.in_words(times)}\n{report.machine()}"
