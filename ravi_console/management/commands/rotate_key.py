"""`ravi-console rotate-key`, which re-encrypts Google's tokens with a new key."""

from typing import Any

from django.core.management import CommandError
from redis import RedisError

from ravi_console.management import startup
from ravi_console.management.base import ConsoleCommand


class Command(ConsoleCommand):
    help = "Re-encrypt Google's tokens with a new token key, while the Console runs."
    example = "ravi-console rotate-key"

    def handle(self, **options: Any) -> None:
        startup.load_django()
        from ravi_console.operations import rotation

        try:
            self.say("\n".join(rotation.rotate()))
        except RedisError:
            raise CommandError(
                "Redis cannot be used. Start it, or correct REDIS_URL, and run this again."
            ) from None
