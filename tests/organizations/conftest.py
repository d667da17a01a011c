"""These tests are about how people join, so here `console.member` calls the service, not the factories."""

import pytest

from organizations.members import add_member
from tests.factories import PASSWORD
from tests.people import Console, Person


class ConsoleUsingAddMember(Console):
    def member(self, email, *, org="acme", role="developer"):
        """Add a member as `ravi-console adduser` does, with the same checks."""
        membership = add_member(
            email=email,
            password=PASSWORD,
            slug=org,
            role=role,
            actor="A test",
            name=email.partition("@")[0].title(),
            organization_name=org.title(),
        )
        return Person(self, membership)


@pytest.fixture
def console(console):
    return ConsoleUsingAddMember(console.url, console.google)
