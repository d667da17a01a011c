"""`ravi-console backup`, which writes a snapshot to a file."""

import signal
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from ravi_console.management import startup
from ravi_console.management.base import ConsoleCommand


class Command(ConsoleCommand):
    help = "Write a snapshot of the Console to a new file. It can keep running."
    example = "ravi-console backup console.backup"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--without-keys", action="store_true", help="leave out the data folder's keys")

    def handle(self, *, file: Path, without_keys: bool, **options: Any) -> None:
        startup.load_django()
        from ravi_console.operations import archive, backup

        # SIGTERM then unwinds as Ctrl-C does, and the unfinished file is removed.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        manifest = backup.write(file, with_keys=not without_keys)
        count, held = sum(table.rows for table in manifest.tables.values()), manifest.key_files
        self.say(f"Wrote {file}: {count} rows, without browser sessions or mail.")
        if held:
            risk = "use every connected Google account" if archive.TOKEN_KEY in held else "read those secrets"
            self.say(
                f"It holds {', '.join(held)}: whoever has this file can {risk}. "
                "Keep it as you would a password, or use --without-keys."
            )
        needed = {archive.SECRET_KEY: "the secret key", archive.TOKEN_KEY: "the token key"}
        if absent := [words for name, words in needed.items() if name not in held]:
            self.say(
                f"A restore also needs {' and '.join(absent)}, which it does not hold. Keep a copy apart."
            )
