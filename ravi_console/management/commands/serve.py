"""`ravi-console serve`, which runs the web server."""

import os
from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from ravi_console.core import db
from ravi_console.management import startup
from ravi_console.management.base import ConsoleCommand, add_port


class Command(ConsoleCommand):
    help = "Run the Console. The first start prints a link that creates its owner."
    example = "ravi-console serve --port 8080"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default=startup.LOOPBACK, help="default 127.0.0.1")
        add_port(parser)

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        startup.require_fresh_process("serve")
        with startup.until_stopped(), startup.listen(host, port) as listener:
            if not startup.is_set("RAVI_CONSOLE_URL"):
                os.environ["RAVI_CONSOLE_URL"] = startup.local_url(listener)
            with startup.ready_to_serve():
                from ravi_console import server

                greeting = _greeting(host, listener.getsockname()[1])
                server.serve(listener, on_ready=lambda: self.say(greeting))


def _greeting(host: str, port: int) -> str:
    from ravi_console import first_owner

    lines = [
        f"Ravi Console is at {settings.CONSOLE_URL} (listening on {host}, port {port}).",
        "It is a web process of a fleet." if settings.FLEET else f"Its data is in {settings.DATA_DIR}.",
    ]
    if link := first_owner.new_link():
        lines += ["", "Create the first owner with this link. It works once, for 24 hours:", "", f"  {link}"]
    db.release()
    return "\n".join([*lines, "", "Ctrl-C stops the Console."])
