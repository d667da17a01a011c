"""Telling an owner who changed their job: the notice's words, and sending it to their chat and devices.

A notice names the parts that changed, and never quotes what they were changed to.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.text import get_text_list

from agents_directory.turns.notices import contacts_of
from agents_directory.work import queue
from agents_directory.work.models import Work
from agents_directory.work.queue import KINDS, Kind
from approvals.notifications import dispatch
from approvals.notifications.models import Notification
from crons import ownership, versions
from crons.models import OPERATOR, Job, KeptVersion
from ravi_console.core.pages import absolute

KIND = "notice"
_PER_SWEEP = 200
_NOTIFICATION_LIFETIME = timedelta(days=1)
_VERBS = {
    versions.PAUSED: "paused it",
    versions.RESUMED: "resumed it",
    versions.REMOVED: "removed it",
    versions.AGENT_DELETED: "deleted its agent",
}


class ChangeNotice(NamedTuple):
    """What an owner is told about one job that others have changed."""

    kept: KeptVersion
    # One for each person who changed it.
    sentences: list[str]
    # What has become of the job.
    state: str


def _author_in_words(kept: KeptVersion, entry: dict[str, Any], *, with_chat_names: bool) -> str:
    """Name the author of one entry in `kept.changes`, saying no more about them than the keeper may know."""
    principal = entry["principal"]
    if principal == OPERATOR:
        return "The machine's operator"
    if not (contact_id := ownership.contact_id_of(principal)):
        return "A cron job or heartbeat on the machine"
    if entry["email"] and kept.holder_id:
        return str(entry["email"])
    if kept.keeper != OPERATOR:  # Only the operator may know who else writes to the machine.
        return "Someone else"
    if not with_chat_names:
        return "Someone whose chat is not linked"
    return (
        f"“{entry['name']}” (unverified name, {contact_id})" if entry["name"] else f"The contact {contact_id}"
    )


def _acts_in_words(acts: list[str]) -> str:
    """Return what one author did as a phrase, such as "took it over, and changed its name and text"."""
    parts = [part for part in versions.PARTS if part in acts]
    phrases = [
        *(["took it over"] if versions.TOOK in acts else []),
        *([f"changed its {get_text_list(list(parts), 'and')}"] if parts else []),
        *(_VERBS[act] for act in acts if act in _VERBS),
    ]
    return ", and ".join(phrases)


def _state(kept: KeptVersion, current_owner: str | None) -> str:
    """Say what has become of the job. `current_owner` is None if it no longer exists."""
    if not kept.can_be_restored:
        return "Its agent is gone, so it cannot be put back."
    if not current_owner:
        return "The job is gone."
    same_owner = current_owner == kept.fields["owner"]
    return "It still has the same owner." if same_owner else "It now runs as someone else."


def describe(kept_versions: Sequence[KeptVersion], *, with_chat_names: bool) -> list[ChangeNotice]:
    """Return the notice for each kept version, with one query however many there are.

    People choose their own chat names, which could hold instructions, so leave those out of what an agent reads.
    """
    jobs = Job.objects.filter(pk__in=[kept.job_id for kept in kept_versions])
    owners = dict(jobs.values_list("pk", "owner"))
    return [
        ChangeNotice(
            kept,
            [
                f"{_author_in_words(kept, entry, with_chat_names=with_chat_names)} {_acts_in_words(entry['acts'])}."
                for entry in kept.changes
            ],
            _state(kept, owners.get(kept.job_id)),
        )
        for kept in kept_versions
    ]


def announce_new() -> None:
    """Send the notices that have not been sent: as work for the daemon, and as a notification to the member."""
    holders = set()
    for kept in versions.current().filter(announced=False)[:_PER_SWEEP]:
        with transaction.atomic():
            if KeptVersion.objects.filter(pk=kept.pk, announced=False).update(announced=True):
                until = kept.changed_at + versions.KEPT_FOR
                queue.add([Work(machine_id=kept.machine_id, kind=KIND, subject=kept.pk, until=until)])
                holders.add(kept.holder_id)
    notification = Notification(
        "Someone changed your cron job",
        "Open Ravi Console to see who changed what, and to put it back.",
        reverse("cron_jobs"),
        timezone.now() + _NOTIFICATION_LIFETIME,
        "cron job",
    )
    for holder_id in filter(None, holders):
        dispatch.notify(holder_id, notification)


def _start_work(work: Work) -> dict[str, Any] | None:
    """Return the notice and the contact to send it to, or None if the version is gone or its keeper has no chat.

    The daemon posts it in that private chat itself, so no agent or transcript sees it.
    """
    if not (kept := versions.current().filter(pk=work.subject).first()):
        return None
    contact_id = ownership.contact_id_of(kept.keeper) or next(
        iter(contacts_of(kept.machine, kept.machine.membership)), ""
    )
    if not contact_id:
        return None
    [notice] = describe([kept], with_chat_names=True)
    lines = [
        f"Your cron job “{kept.fields['name']}” ({kept.job_id}) was changed.",
        *notice.sentences,
        notice.state,
    ]
    if kept.can_be_restored:
        page = f", or open {absolute(reverse('cron_jobs'))}" if kept.holder_id else ""
        lines.append(
            f"To put your version back, ask me to run `ravi cron restore {kept.job_id} --execute`{page}"
        )
    return {"contactId": contact_id, "text": "\n".join(lines)}


KINDS[KIND] = Kind(at_once=4, start=_start_work, repeatable=True)
