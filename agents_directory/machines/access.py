from django.http import HttpRequest

from agents_directory.machines.models import Machine
from organizations.access import held_in
from organizations.models import Membership
from ravi_console.core.errors import NotFound


def machine_seen_by(request: HttpRequest, machine_id: str) -> tuple[Machine, Membership]:
    """For its operator and the admins. To anyone else it is not there."""
    if machine := Machine.objects.select_related("membership__user").filter(pk=machine_id).first():
        member = held_in(request, machine.membership.organization_id)
        if member.is_admin or member == machine.membership:
            return machine, member
    raise NotFound
