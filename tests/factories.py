"""factory-boy factories for the rows that tests and benchmarks need without going through the product.

    JobFactory(machine=machine)                        saves a job, and creates the rows that it needs
    insert(ItemFactory.build_batch(50, organization=acme))    saves many rows with one query

`build` saves nothing, so give it the saved rows that the new one refers to. Where making the row is what a test
is about, use the HTTP helpers in `tests.people` instead. Defaults are constants and sequences, never Faker's, so
that a failure repeats and set-up stays fast.
"""

from collections.abc import Iterable
from copy import copy
from datetime import timedelta
from typing import Any, TypeVar

from allauth.account.models import EmailAddress
from allauth.usersessions.models import UserSession
from django.db.models import Model
from django.utils import timezone
from factory import LazyAttribute, LazyFunction, RelatedFactory, SelfAttribute, Sequence, SubFactory, Trait
from factory.django import DjangoModelFactory, Password

from agents_directory.agents.models import Agent, Listing
from agents_directory.chats.models import ChatLink
from agents_directory.machines.models import InstallCode, Machine
from agents_directory.requests.models import AgentRequest
from agents_directory.turns.models import ReadMark
from agents_directory.work.models import Work
from approvals.notifications.models import Device, EmailChoice
from connectors.models import AgentRules, Connection, Consent, ConsentRequest, Limits, Share
from crons.models import Job, Run
from library.models import Item, Pin
from library.search import words_of
from organizations.models import (
    AuditEvent,
    Event,
    JoinRule,
    Membership,
    Organization,
    Project,
    ProjectMember,
    User,
)

PASSWORD = "correct horse battery"
Row = TypeVar("Row", bound=Model)


def insert(rows: Iterable[Row]) -> list[Row]:
    """Save unsaved rows of one model with one query, and return them."""
    listed = list(rows)
    return type(listed[0])._default_manager.bulk_create(listed)


def copy_of(row: Row, **changes: Any) -> Row:
    """Return an unsaved copy of a row, with a new id.

    Use it to multiply a row that only the product can make, such as a grant, or to make thousands of rows quickly.
    """
    new = copy(row)
    new.pk = row._meta.pk.get_default()
    for name, value in changes.items():
        setattr(new, name, value)
    return new


def _from_now(**time: float) -> LazyFunction:
    return LazyFunction(lambda: timezone.now() + timedelta(**time))


# People and organizations


class EmailAddressFactory(DjangoModelFactory[EmailAddress]):
    class Meta:
        model = EmailAddress

    user = SubFactory("tests.factories.UserFactory", address=None)
    email = SelfAttribute("user.email")
    verified = primary = True


class UserFactory(DjangoModelFactory[User]):
    """A person whose address is verified and whose password is `PASSWORD`.

    Outside the tests' settings a password takes long to hash, so pass `password=None` when making many.
    """

    class Meta:
        model = User
        skip_postgeneration_save = True

    email = Sequence(lambda n: f"person{n}@acme.example")
    name = LazyAttribute(lambda user: user.email.partition("@")[0].title())
    password = Password(PASSWORD)
    address = RelatedFactory(EmailAddressFactory, "user")


class UserSessionFactory(DjangoModelFactory[UserSession]):
    """The record of a sign-in whose browser session has ended."""

    class Meta:
        model = UserSession

    user = SubFactory(UserFactory)
    session_key = Sequence(lambda n: f"ended-{n}")
    ip = "127.0.0.1"
    user_agent = "A browser"


class OrganizationFactory(DjangoModelFactory[Organization]):
    """Returns the existing organization if one has the slug."""

    class Meta:
        model = Organization
        django_get_or_create = ["slug"]

    slug = Sequence(lambda n: f"org-{n}")
    name = LazyAttribute(lambda organization: organization.slug.title())


class MembershipFactory(DjangoModelFactory[Membership]):
    class Meta:
        model = Membership

    user = SubFactory(UserFactory)
    organization = SubFactory(OrganizationFactory, slug="acme")
    role = "developer"


class JoinRuleFactory(DjangoModelFactory[JoinRule]):
    class Meta:
        model = JoinRule

    organization = SubFactory(OrganizationFactory, slug="acme")
    domain = "acme.example"
    provider = Sequence(lambda n: f"provider-{n}")
    role = "viewer"


class ProjectFactory(DjangoModelFactory[Project]):
    class Meta:
        model = Project

    organization = SubFactory(OrganizationFactory, slug="acme")
    slug = Sequence(lambda n: f"project-{n}")
    name = LazyAttribute(lambda project: project.slug.replace("-", " ").capitalize())


class ProjectMemberFactory(DjangoModelFactory[ProjectMember]):
    class Meta:
        model = ProjectMember

    project = SubFactory(ProjectFactory)
    membership = SubFactory(MembershipFactory, organization=SelfAttribute("..project.organization"))


class AuditEventFactory(DjangoModelFactory[AuditEvent]):
    class Meta:
        model = AuditEvent

    class Params:
        member_added = Trait(
            event=Event.MEMBER_ADDED,
            actor="A test",
            subject=SelfAttribute("member.user.email"),
            reason=LazyAttribute(lambda row: f"As {row.member.role}"),
        )

    member = SubFactory(MembershipFactory)
    organization = SelfAttribute("member.organization")
    event = Event.TOOL_RAN


# Machines and their agents


class MachineFactory(DjangoModelFactory[Machine]):
    """A machine with no login. `Person.log_in` gives one that can call the API."""

    class Meta:
        model = Machine

    membership = SubFactory(MembershipFactory)
    name = Sequence(lambda n: f"machine-{n}")
    key_hash = Sequence(lambda n: f"{n:064x}")


class InstallCodeFactory(DjangoModelFactory[InstallCode]):
    class Meta:
        model = InstallCode

    name = "Servers"
    code_hash = Sequence(lambda n: f"{n:064x}")
    operator = SubFactory(MembershipFactory)
    made_by = SelfAttribute("operator")
    most_uses = 1
    expires_at = _from_now(hours=1)


class AgentFactory(DjangoModelFactory[Agent]):
    class Meta:
        model = Agent

    machine = SubFactory(MachineFactory)
    membership = SelfAttribute("machine.membership")
    local_id = Sequence(lambda n: f"agent-{n}")


class ListingFactory(DjangoModelFactory[Listing]):
    class Meta:
        model = Listing

    agent = SubFactory(AgentFactory)
    machine = SelfAttribute("agent.machine")
    organization = SelfAttribute("agent.membership.organization")
    local_id = SelfAttribute("agent.local_id")
    target = LazyAttribute(lambda listing: f"{listing.machine.name}/{listing.local_id}".lower())
    words = SelfAttribute("target")


class ChatLinkFactory(DjangoModelFactory[ChatLink]):
    class Meta:
        model = ChatLink

    machine = SubFactory(MachineFactory)
    membership = SelfAttribute("machine.membership")
    contact_id = Sequence(lambda n: f"slack:T1:U{n}")


class AgentRequestFactory(DjangoModelFactory[AgentRequest]):
    """A pending request. `message` and `reply` are sealed into the row."""

    class Meta:
        model = AgentRequest

    class Params:
        message = "Is invoice 12 paid?"
        reply = None
        answered = Trait(status="answered", reply="Yes, on Monday.", collected=True, answered_at=_from_now())
        failed = Trait(status="failed", failure="The agent stopped.", answered_at=_from_now())

    id = LazyFunction(AgentRequest._meta.pk.get_default)
    sender = SubFactory(MachineFactory)
    asker = SelfAttribute("sender.membership")
    target = SubFactory(MachineFactory)
    operator = SelfAttribute("target.membership")
    target_agent = "billing"
    sealed = LazyAttribute(lambda row: AgentRequest(id=row.id).seal(row.message, row.reply))
    expires_at = _from_now(days=1)


class WorkFactory(DjangoModelFactory[Work]):
    class Meta:
        model = Work

    machine = SubFactory(MachineFactory)
    kind = "cron"
    subject = Sequence(lambda n: f"{n:08x}")
    until = _from_now(days=1)


class ReadMarkFactory(DjangoModelFactory[ReadMark]):
    class Meta:
        model = ReadMark

    key = LazyAttribute(lambda mark: f"{mark.scope} {mark.source}")
    scope = Sequence(lambda n: f"{n:032x}")
    source = "mail"


# Connections, and who may use them


class ConnectionFactory(DjangoModelFactory[Connection]):
    """A connection with no tokens. `Person.connected` gives one that reaches the practice Google."""

    class Meta:
        model = Connection

    membership = SubFactory(MembershipFactory)
    account_id = Sequence(lambda n: f"account{n}")
    email = LazyAttribute(lambda connection: f"{connection.account_id}@acme.example")
    access_mode = "full"


class LimitsFactory(DjangoModelFactory[Limits]):
    class Meta:
        model = Limits

    organization = SubFactory(OrganizationFactory)


class AgentRulesFactory(DjangoModelFactory[AgentRules]):
    class Meta:
        model = AgentRules

    agent = SubFactory(AgentFactory)
    connection = SubFactory(ConnectionFactory, membership=SelfAttribute("..agent.membership"))


class ConsentRequestFactory(DjangoModelFactory[ConsentRequest]):
    class Meta:
        model = ConsentRequest

    agent = SubFactory(AgentFactory)
    membership = SubFactory(MembershipFactory)
    expires_at = _from_now(hours=1)


class ConsentFactory(DjangoModelFactory[Consent]):
    class Meta:
        model = Consent

    agent = SubFactory(AgentFactory)
    connection = SubFactory(ConnectionFactory)
    membership = SelfAttribute("connection.membership")


class ShareFactory(DjangoModelFactory[Share]):
    class Meta:
        model = Share

    agent = SubFactory(AgentFactory)
    connection = SubFactory(ConnectionFactory, is_shared=True)
    private_chats = True
    groups = False


# Notifications


class DeviceFactory(DjangoModelFactory[Device]):
    """A device that is listed, but has no push subscription to send to."""

    class Meta:
        model = Device

    membership = SubFactory(MembershipFactory)
    name = "A phone"
    endpoint_hash = Sequence(lambda n: f"{n:064x}")
    sealed = b""


class EmailChoiceFactory(DjangoModelFactory[EmailChoice]):
    class Meta:
        model = EmailChoice

    membership = SubFactory(MembershipFactory)


# Cron jobs and the library


class JobFactory(DjangoModelFactory[Job]):
    """An operator's yearly cron job. It is not scheduled unless it is `due`."""

    class Meta:
        model = Job

    class Params:
        due = Trait(next_run_at=_from_now(seconds=-1))

    id = Sequence(lambda n: f"{n:08x}")
    agent = SubFactory(AgentFactory)
    machine = SelfAttribute("agent.machine")
    name = Sequence(lambda n: f"Digest {n}")
    owner = "operator"
    text = "Summarize the inbox."
    cron = "0 0 1 1 *"


class RunFactory(DjangoModelFactory[Run]):
    """A run that has finished without an error."""

    class Meta:
        model = Run

    id = LazyFunction(Work._meta.pk.get_default)
    job = SubFactory(JobFactory)
    owner = SelfAttribute("job.owner")
    finished_at = _from_now()


class ItemFactory(DjangoModelFactory[Item]):
    """A published skill as lists and searches show it. It has no versions, and so no files."""

    class Meta:
        model = Item

    organization = SubFactory(OrganizationFactory, slug="acme")
    scope = "org"
    kind = "skill"
    slug = Sequence(lambda n: f"skill-{n}")
    name = SelfAttribute("slug")
    description = "How we write to customers"
    words = LazyAttribute(lambda item: words_of(item.slug, item.name, item.description))
    number = 1
    published_at = _from_now()


class PinFactory(DjangoModelFactory[Pin]):
    class Meta:
        model = Pin

    item = SubFactory(ItemFactory)
    agent = SubFactory(AgentFactory)
    machine = SelfAttribute("agent.machine")
    pinned_by = SelfAttribute("agent.membership")
