"""`ravi-console worker`, which runs a fleet's Celery tasks."""

from typing import Any

from ravi_console.management import startup
from ravi_console.management.base import ConsoleCommand


class Command(ConsoleCommand):
    help = "Run a fleet's calls to Google. Only workers have the token key and the Google client secret."
    example = "ravi-console worker"

    def handle(self, **options: Any) -> None:
        with startup.until_stopped():
            startup.join_fleet("worker")
            startup.check_secrets()
            startup.migrate()
            from ravi_console import workers

            workers.run_worker(on_ready=lambda: self.say("The worker is taking calls. Ctrl-C stops it."))
