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

# Our daemon polls every 25 seconds. The upstream one is heard every five minutes at most.
POLLING, REPORTING = timedelta(seconds=90), timedelta(minutes=11)
_PRECISION = timedelta(seconds=20)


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
class Row:
    machine: Machine
    health: Health
    listed: int
    # By agent id, unlisted ones too, so a page shows only their sum and those of listed agents.
    failures: Counter[str]

    @property
    def tone(self) -> str:
        return _TONES.get(self.health, "")

    @property
    def failing(self) -> int:
        return self.failures.total()


def _failed_requests() -> QuerySet[AgentRequest]:
    since = timezone.now() - RECENT
    return AgentRequest.objects.filter(
        Q(status=Status.FAILED, answered_at__gt=since) | Q(status=Status.EXPIRED, expires_at__gt=since)
    )


def visible_to(member: Membership) -> QuerySet[Machine]:
    """Each with its `health`."""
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


def matching(machines: QuerySet[Machine], member: Membership, search: str) -> QuerySet[Machine]:
    listings = Listing.objects.filter(organization=member.organization_id)
    for word in search.split()[:5]:
        found = Q(pk=word) | Q(pk__in=listings.filter(target__contains=word.lower()).values("machine"))
        for field in ("name", "hostname", "platform", "ravi_version"):
            found |= Q(**{f"{field}__icontains": word})
        operator = Q(membership__user__email__icontains=word) | Q(membership__user__name__icontains=word)
        machines = machines.filter(found | operator)
    return machines


def rows(member: Membership, ids: Sequence[str]) -> list[Row]:
    """In the order given, without those that the member may not see."""
    machines = visible_to(member).select_related("membership__user").in_bulk(ids)
    listings = Listing.objects.filter(machine__in=machines)
    listed = dict(listings.values_list("machine").annotate(Count("pk")))
    failures: defaultdict[str, Counter[str]] = defaultdict(Counter)
    failed = _failed_requests().filter(target__in=machines)
    for machine_id, agent, count in failed.values_list("target", "target_agent").annotate(Count("pk")):
        failures[machine_id][agent] = count
    return [
        Row(machine, Health(vars(machine)["health"]), listed.get(machine.pk, 0), failures[machine.pk])
        for machine in map(machines.get, ids)
        if machine
    ]


def mark_online(machine: Machine, lasts: timedelta) -> None:
    now = timezone.now()
    if not (machine.online_until and machine.last_seen_at and now - machine.last_seen_at < _PRECISION):
        Machine.objects.filter(pk=machine.pk).update(last_seen_at=now, online_until=now + lasts)


def mark_offline() -> None:
    gone = Machine.objects.filter(
        Q(online_until__lt=timezone.now()) | Q(logins=None), online_until__isnull=False
    )
    if gone.exists():
        gone.update(online_until=None)
