"""`ravi-console doctor`, which checks an install and says how to fix it."""

import json
from dataclasses import asdict
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, CommandParser

from ravi_console.management import startup
from ravi_console.management.base import ConsoleCommand
from ravi_console.operations.doctor.findings import Finding, reason


def _findings() -> list[Finding]:
    try:
        startup.load_django()
    except (CommandError, ImproperlyConfigured) as error:
        return [
            Finding(
                "settings", "failed", f"{reason(error)}.", "Correct it; the other checks need the settings."
            )
        ]
    from ravi_console.operations.doctor import runner

    return runner.run_checks()


class Command(ConsoleCommand):
    help = "Check the database, broker, workers, keys, address and Google client, and say how to fix each."
    example = "ravi-console doctor --json"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", dest="as_json", help="print one JSON object")

    def handle(self, *, as_json: bool, **options: Any) -> None:
        findings = _findings()
        failed = [finding.check for finding in findings if finding.status == "failed"]
        if as_json:
            self.say(json.dumps({"ok": not failed, "checks": list(map(asdict, findings))}, indent=2))
        else:
            for found in findings:
                self.say(
                    f"{found.status:9}{found.check:16}{found.message}{found.fix and f' Fix: {found.fix}'}"
                )
        if failed:
            raise CommandError(f"Failed: {', '.join(failed)}.")
