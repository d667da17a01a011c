import getpass
import sys
from typing import Any

from django.core.management import CommandParser

from ravi_console.core.errors import PayloadInvalid
from ravi_console.management import startup
from ravi_console.management.base import ConsoleCommand


class Command(ConsoleCommand):
    help = "Add a person to an organization, creating either if new. The password comes on stdin."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email", metavar="EMAIL")
        parser.add_argument("--org", required=True, metavar="SLUG", help="such as acme-labs")
        parser.add_argument("--role", required=True, help="owner, admin, developer, viewer or billing")
        parser.add_argument("--name", default="", help="a new person's name")

    def handle(self, *, email: str, org: str, role: str, name: str, **options: Any) -> None:
        startup.load_django()
        from organizations import members
        from organizations.models import Role, User

        role = role.strip().lower()
        role = Role.DEVELOPER if role == "member" else role
        if role not in Role.values:
            raise PayloadInvalid(f"There is no role {role!r}. Choose from {', '.join(Role.values)}.")
        email, slug = members.clean_email(email), members.clean_slug(org)
        startup.migrate()
        known = User.objects.filter(email=email).exists()
        membership = members.add_member(
            email=email,
            password="" if known else _read_password(email),
            slug=slug,
            role=Role(role),
            name=name,
            actor="ravi-console adduser",
        )
        self.say(f"Added {email} to {slug} as {membership.role}.{' Their password is unchanged.' * known}")


def _read_password(email: str) -> str:
    try:
        if sys.stdin and sys.stdin.isatty():
            password = getpass.getpass(f"Password for {email}: ")
            if password != getpass.getpass("Again: "):
                raise PayloadInvalid("The two passwords differ.")
        else:
            password = sys.stdin.readline().rstrip("\r\n") if sys.stdin else ""
        password.encode()  # Python lets undecodable input through, as surrogates.
    except EOFError:
        password = ""
    except UnicodeError:
        raise PayloadInvalid("The password is not UTF-8 text.") from None
    if not password:
        raise PayloadInvalid("A new person needs a password. Give it as one line on standard input.")
    return password
