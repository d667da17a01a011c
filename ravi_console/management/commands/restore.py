"""`ravi-console restore`, which loads a backup into an empty install."""

from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser
from redis import RedisError

from ravi_console.core.text import iso
from ravi_console.management import startup
from ravi_console.management.base import ConsoleCommand
from ravi_console.operations import archive


class Command(ConsoleCommand):
    help = "Load a backup into an empty install, on SQLite or PostgreSQL."
    example = "ravi-console restore console.backup\nravi-console restore console.backup --show secret.key"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument(
            "--show",
            choices=[archive.SECRET_KEY, archive.TOKEN_KEY, archive.GOOGLE_CLIENT],
            help="print this file from the backup, and restore nothing",
        )
        parser.add_argument(
            "--without-tokens", action="store_true", help="when the token key is lost; people then reconnect"
        )

    def handle(self, *, file: Path, show: str | None, without_tokens: bool, **options: Any) -> None:
        with archive.reading(file) as backup:
            if show:
                if show not in backup.key_files:
                    raise CommandError(f"{file} does not hold {show}.")
                text = backup.key_files[show].strip()
                self.say(",".join(text.replace(",", " ").split()) if show == archive.TOKEN_KEY else text)
                return
            startup.load_django()
            from ravi_console.operations import restore

            try:
                with startup.migration_lock():
                    notes = restore.restore(backup, with_tokens=not without_tokens)
            except RedisError:
                raise CommandError("Redis cannot be used. Start it, or correct REDIS_URL.") from None
        self.say("\n".join([f"Restored the Console as it was at {iso(backup.manifest.created_at)}.", *notes]))
        self.say(
            "Next: keep the Console that made the backup stopped, start this one, and run `ravi-console doctor`."
        )
