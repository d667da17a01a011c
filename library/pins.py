"""Pins, which say which skills load in which agents."""

from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents_directory.agents import directory
from agents_directory.agents.models import Listing
from agents_directory.machines.models import Machine
from agents_directory.work import queue
from agents_directory.work.models import Work
from agents_directory.work.queue import KINDS, Kind
from library import access
from library.models import Item, Pin
from organizations.models import Membership
from ravi_console.core.errors import Conflict, NotFound

KIND = "pins"
KINDS[KIND] = Kind(at_once=1, start=lambda work: {}, repeatable=True)


def request_sync(machine_ids: Iterable[str]) -> None:
    """Queue work that makes these machines' daemons fetch their pins now.

    The upstream daemon waits for its interval.
    """
    until = timezone.now() + timedelta(hours=1)
    work = [Work(machine_id=each, kind=KIND, subject=each, until=until) for each in set(machine_ids)]
    # After the commit: a sync that is already queued would absorb this one, and might run before the change.
    transaction.on_commit(lambda: queue.add(work))


def request_sync_for(item: Item) -> None:
    """Ask each machine that pins this item to fetch its pins again."""
    request_sync(item.pins.values_list("machine_id", flat=True))


def loaded_on(machine: Machine) -> QuerySet[Pin]:
    """Return the pins that this machine should load: those whose items its operator may see, unless archived."""
    items = access.items_for(machine.membership).filter(archived=False)
    return machine.pins.filter(item__in=items.values("pk")).order_by(
        "agent__local_id", "item__scope", "item__slug"
    )


def seen_by(member: Membership, item: Item, asking_from: Machine | None = None) -> QuerySet[Pin]:
    """Return the item's pins that the member may see.

    Admins see them all. Others see those on their own machines, and those of agents in their directory.
    """
    pins = item.pins.filter(machine__state=Machine.State.ACTIVE, machine__membership__ended_at=None)
    if member.is_admin:
        return pins
    own = Q(machine=asking_from) if asking_from else Q(machine__membership=member)
    return pins.filter(
        own | Q(agent__in=directory.visible_to(member, asking_from).order_by().values("agent"))
    )


@transaction.atomic
def pin(member: Membership, item: Item, machine: Machine, agent_id: str, *, actor: str) -> tuple[Pin, bool]:
    """Pin a skill to a listed agent. Return the pin, and whether it is new."""
    access.require_publisher(member, item.project)
    if not item.number or item.archived:
        raise Conflict(f"{item.ref} is not published.", reason="not_published")
    if not (
        listing := Listing.objects.filter(machine=machine, local_id=agent_id).select_related("agent").first()
    ):
        raise NotFound("That machine has not reported such an agent. List it first.")
    if item.project_id and listing.project_id != item.project_id:
        raise Conflict(
            f"{item.ref} can be pinned only to agents of its project.", reason="agent_out_of_scope"
        )
    made, is_new = Pin.objects.get_or_create(
        item=item, agent=listing.agent, defaults={"machine": machine, "pinned_by": member}
    )
    if is_new:
        item.record_change(member, f"Pinned for {made.agent}", actor=actor)
        request_sync([machine.pk])
    return made, is_new


@transaction.atomic
def unpin(member: Membership, item: Item, machine: Machine, agent_id: str, *, actor: str) -> bool:
    """Remove a pin, and return whether there was one. An operator may always unpin from their own agent."""
    if machine.membership_id != member.pk:
        access.require_publisher(member, item.project)
    if found := item.pins.filter(machine=machine, agent__local_id=agent_id).first():
        item.record_change(member, f"Unpinned for {found.agent}", actor=actor)
        found.delete()
        request_sync([machine.pk])
    return bool(found)
