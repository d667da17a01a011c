"""The machines that a member may see, and the health of each: whether its daemon is online and its requests succeed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Case, Count, Exists, OuterRef, Q, QuerySet, TextChoices, Value, When
from django.utils import timezone

from agents_directory.agents.models import Listing
from agents_directory.machines.models import Login, Machine
from agents_directory.requests.models import AgentRequest, Status
from organizations.models import Membership

# How long a machine counts as online after a poll for work (our daemon, every 25 seconds), and after a report
# or pull (the upstream daemon, which can be silent for five minutes).
POLLING, REPORTING = timedelta(seconds=90), timedelta(minutes=11)
_WRITE_AT_MOST_EVERY = timedelta(seconds=20)


RECENT = timedelta(hours=24)


class Health(TextChoices):
    ONLINE = "online", "Online"
    FAILING = "failing", "Requests failing"
    OFFLINE = "offline", "Offline"
    NO_DAEMON = "no_daemon", "No daemon yet"
    LOGGED_OUT = "logged_out", "Logged out"
    WAITING = "waiting", "Waits for an admin"
    REMOVED = "removed", "Removed"


_TONES = {Health.ONLINE: "good", Health.FAILING: "warn", Health.OFFLINE: "warn", Health.WAITING: "warn"}


@dataclass(frozen=True)
class Summary:
    """A machine with what the Machines pages show about it."""

    machine: Machine
    health: Health
    # How many of its agents are listed in the directory.
    listed: int
    # Recent failed requests by agent id. Unlisted agents are here too, so a page may show theirs only in the sum.
    failures: Counter[str]

    @property
    def tone(self) -> str:
        """The CSS class of the health badge."""
        return _TONES.get(self.health, "")

    @property
    def failing(self) -> int:
        """How many requests to this machine failed or expired recently."""
        return self.failures.total()


def _failed_requests() -> QuerySet[AgentRequest]:
    """Return the requests between machines that failed or expired in the last day."""
    since = timezone.now() - RECENT
    return AgentRequest.objects.filter(
        Q(status=Status.FAILED, answered_at__gt=since) | Q(status=Status.EXPIRED, expires_at__gt=since)
    )


def visible_to(member: Membership) -> QuerySet[Machine]:
    """Return the member's machines, or all of the organization's for an admin, each annotated with its `health`."""
    now = timezone.now()
    whose = Q(membership__organization=member.organization_id) if member.is_admin else Q(membership=member)
    logged_in = Exists(Login.objects.filter(machine=OuterRef("pk"), refresh_expires_at__gt=now))
    health = Case(
        When(Q(state=Machine.State.REMOVED) | Q(membership__ended_at__isnull=False), Value(Health.REMOVED)),
        When(state=Machine.State.WAITING, then=Value(Health.WAITING)),
        When(~logged_in, Value(Health.LOGGED_OUT)),
        When(last_seen_at=None, then=Value(Health.NO_DAEMON)),
        When(Q(online_until=None) | Q(online_until__lte=now), Value(Health.OFFLINE)),
        When(pk__in=_failed_requests().values("target"), then=Value(Health.FAILING)),
        default=Value(Health.ONLINE),
    )
    return Machine.objects.filter(whose).annotate(health=health)


def search(machines: QuerySet[Machine], member: Membership, text: str) -> QuerySet[Machine]:
    """Keep the machines that match every word by id, name, host, platform, version, operator or listed agent."""
    listings = Listing.objects.filter(organization=member.organization_id)
    for word in text.split()[:5]:
        found = Q(pk=word) | Q(pk__in=listings.filter(target__contains=word.lower()).values("machine"))
        for field in ("name", "hostname", "platform", "ravi_version"):
            found |= Q(**{f"{field}__icontains": word})
        operator = Q(membership__user__email__icontains=word) | Q(membership__user__name__icontains=word)
        machines = machines.filter(found | operator)
    return machines


def summaries(member: Membership, ids: Sequence[str]) -> list[Summary]:
    """Return the summaries of these machines in the order given, leaving out those that the member may not see."""
    machines = visible_to(member).select_related("membership__user").in_bulk(ids)
    listings = Listing.objects.filter(machine__in=machines)
    listed = dict(listings.values_list("machine").annotate(Count("pk")))
    failures: defaultdict[str, Counter[str]] = defaultdict(Counter)
    failed = _failed_requests().filter(target__in=machines)
    for machine_id, agent, count in failed.values_list("target", "target_agent").annotate(Count("pk")):
        failures[machine_id][agent] = count
    return [
        Summary(machine, Health(vars(machine)["health"]), listed.get(machine.pk, 0), failures[machine.pk])
        for machine in map(machines.get, ids)
        if machine
    ]


def mark_online(machine: Machine, lasts: timedelta) -> None:
    """Record that the machine's daemon has just called, and counts as online for `lasts`.

    The write is skipped if one was made in the last few seconds, since daemons poll often.
    """
    now = timezone.now()
    if not (
        machine.online_until and machine.last_seen_at and now - machine.last_seen_at < _WRITE_AT_MOST_EVERY
    ):
        Machine.objects.filter(pk=machine.pk).update(last_seen_at=now, online_until=now + lasts)


def mark_offline() -> None:
    """Mark as offline the machines whose daemon has been silent too long, or that have no login."""
    gone = Machine.objects.filter(
        Q(online_until__lt=timezone.now()) | Q(logins=None), online_until__isnull=False
    )
    if gone.exists():
        gone.update(online_until=None)
