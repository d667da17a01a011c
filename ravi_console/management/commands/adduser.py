"""`ravi-console adduser`, which adds a person to an organization."""

from typing import Any

from django.core.management import CommandParser

from ravi_console.core.errors import PayloadInvalid
from ravi_console.management import startup
from ravi_console.management.base import ConsoleCommand, read_password


class Command(ConsoleCommand):
    help = "Add a person to an organization, creating either if new. The password comes on stdin."
    example = "ravi-console adduser ben@acme.example --org acme --role developer --name Ben"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email", metavar="EMAIL")
        parser.add_argument("--org", required=True, metavar="SLUG", help="such as acme-labs")
        parser.add_argument("--role", required=True, help="owner, admin, developer, viewer or billing")
        parser.add_argument("--name", default="", help="a new person's name")

    def handle(self, *, email: str, org: str, role: str, name: str, **options: Any) -> None:
        startup.load_django()
        from organizations import members, slugs
        from organizations.models import Role, User

        role = role.strip().lower()
        role = Role.DEVELOPER if role == "member" else role
        if role not in Role.values:
            raise PayloadInvalid(f"There is no role {role!r}. Choose from {', '.join(Role.values)}.")
        email, slug = members.clean_email(email), slugs.clean_slug(org)
        startup.migrate()
        known = User.objects.filter(email=email).exists()
        membership = members.add_member(
            email=email,
            password="" if known else read_password(email),
            slug=slug,
            role=Role(role),
            name=name,
            actor="ravi-console adduser",
        )
        self.say(f"Added {email} to {slug} as {membership.role}.{' Their password is unchanged.' * known}")
