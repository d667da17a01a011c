"""`ravi-console reset-password`, which gives a person a new password."""

from typing import Any

from django.core.management import CommandParser

from ravi_console.core.errors import PayloadInvalid
from ravi_console.management import startup
from ravi_console.management.base import ConsoleCommand, read_password


class Command(ConsoleCommand):
    help = "Give a person a new password, and sign them out everywhere. The password comes on stdin."
    example = "ravi-console reset-password mia@acme.example --clear-second-factor"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email", metavar="EMAIL")
        parser.add_argument(
            "--clear-second-factor",
            action="store_true",
            help="also remove their authenticator app, passkeys and recovery codes",
        )

    def handle(self, *, email: str, clear_second_factor: bool, **options: Any) -> None:
        startup.load_django()
        from organizations.members import clean_email
        from organizations.models import User
        from organizations.sign_in import password_resets, second_factors

        email = clean_email(email)
        startup.migrate()
        user = User.objects.filter(email=email).first()
        if not user:
            raise PayloadInvalid(f"Nobody here has the address {email}.")
        password_resets.reset(
            user,
            read_password(email),
            actor="ravi-console reset-password",
            clear_second_factor=clear_second_factor,
        )
        self.say(f"Reset the password of {email}, and ended their browser sessions and machine logins.")
        if second_factors.for_user(user).exists():
            self.say("They still need their second factor. --clear-second-factor removes it.")
