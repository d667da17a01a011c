"""`ravi-console beat`, which schedules a fleet's sweeps."""

from typing import Any

from ravi_console.management import startup
from ravi_console.management.base import ConsoleCommand


class Command(ConsoleCommand):
    help = "Start a fleet's timed work: expiry, erasing, and looking for unknown sends."
    example = "ravi-console beat"

    def handle(self, **options: Any) -> None:
        with startup.until_stopped():
            startup.join_fleet("beat")
            from ravi_console import workers

            workers.run_beat(on_ready=lambda: self.say("Beat is keeping time. Ctrl-C stops it."))
