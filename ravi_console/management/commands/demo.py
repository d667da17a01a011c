"""`ravi-console demo`, which serves a throwaway Console with a practice mailbox."""

from typing import Any

from django.core.management import CommandParser

from ravi_console.management import startup
from ravi_console.management.base import ConsoleCommand, add_port


class Command(ConsoleCommand):
    help = "Try the Console with a practice mailbox. Needs no Google account and keeps nothing."
    example = "ravi-console demo --port 8001"

    def add_arguments(self, parser: CommandParser) -> None:
        add_port(parser)

    def handle(self, *, port: int, **options: Any) -> None:
        from demo import environment

        startup.require_fresh_process("demo")
        with (
            startup.until_stopped(),
            startup.listen(startup.LOOPBACK, port) as listener,
            environment.temporary_environment(startup.local_url(listener)) as demo,
            startup.ready_to_serve(),
        ):
            from demo import machine, tour
            from ravi_console import server

            instructions = tour.prepare(demo)
            with machine.running_daemon():
                server.serve(listener, on_ready=lambda: self.say(instructions))
