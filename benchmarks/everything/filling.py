"""Fills Mia's organization around the things that the URL table aims at.

Everything grows with the number of members: what the organization has, what is Mia's own (a twentieth of it),
and what hangs on the project, skill and account that the routes name.
"""

from collections.abc import Iterable
from copy import copy
from datetime import timedelta
from itertools import cycle
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import Model
from django.utils import timezone

from agents_directory.agents import reports
from agents_directory.agents.models import Agent
from agents_directory.chats.models import ChatLink
from agents_directory.machines.logins import MachineDetails, log_in
from agents_directory.machines.models import InstallCode, Machine
from agents_directory.requests.models import AgentRequest
from approvals.models import Approval
from connectors.google import tokens
from connectors.models import AgentRules, Connection, Consent, Grant, Send, Share
from crons.models import Job, Run
from library.models import Comment, Item, Pin
from library.search import words_of
from organizations import invitations
from organizations.models import Membership, Project, ProjectMember, User
from ravi_console.core.crypto import new_secret, sealer

Row = TypeVar("Row", bound=Model)
ABOUT = "Answers questions about invoices, closings and renewals"


def _like(row: Row, **changes: Any) -> Row:
    """An unsaved copy of a row that the product made, with a new id."""
    new = copy(row)
    new.pk = row._meta.pk.get_default()
    for name, value in changes.items():
        setattr(new, name, value)
    return new


def _save(rows: Iterable[Row]) -> list[Row]:
    listed = list(rows)
    return type(listed[0])._default_manager.bulk_create(listed)


def _people(mia: Membership, count: int, website: Project) -> list[Membership]:
    users = _save(User(email=f"member{n}@acme.example", name=f"Member {n}") for n in range(count))
    members = _save(_like(mia, user=user, role="developer") for user in users)
    invitations.invite(mia, [f"guest{n}@acme.example" for n in range(count // 3)], "viewer")
    projects = _save(_like(website, slug=f"project-{n}", name=f"Project {n}") for n in range(count // 5))
    _save(
        ProjectMember(project=project, membership=member)
        for member, own in zip(members, cycle(projects))
        for project in (website, own)
    )
    return members


def _machines(owners: list[Membership]) -> list[Machine]:
    logins = [log_in(owner, MachineDetails(name=f"laptop-{n}")) for n, owner in enumerate(owners)]
    code = InstallCode.objects.get()
    _save(_like(code, code_hash=new_secret()) for _ in owners[::10])
    return [Machine.objects.get(pk=login["installation"]["id"]) for login in logins]


def _agents(machines: list[Machine], desk: Machine) -> list[Agent]:
    """Five on each machine. The one that Mia calls from has more."""
    for machine, count in ((desk, len(machines) // 4), *((machine, 5) for machine in machines)):
        names = ["billing", *(f"agent-{n}" for n in range(1, count))]
        listed = [{"id": name, "description": ABOUT, "acceptsRequests": True} for name in names]
        reports.replace(machine, reports.Report.model_validate({"agents": listed}))
    return list(
        Agent.objects.filter(listing__description=ABOUT).select_related("machine").order_by("created_at")
    )


def _accounts(members: list[Membership], agents: list[Agent], own: Connection, shared: Connection) -> None:
    def account(of: Connection, name: str, **changes: Any) -> Connection:
        return _like(of, account_id=name, email=f"{name}@acme.example", **changes)

    theirs = _save(account(own, f"member{n}", membership=member) for n, member in enumerate(members))
    stored = tokens.load(own.pk)
    assert stored
    for connection in theirs:
        tokens.store(connection.pk, stored[0])
    by_member = {connection.membership_id: connection for connection in (own, *theirs)}
    _save(
        AgentRules(connection=by_member[agent.membership_id], agent=agent, recipients=["acme.example"])
        for agent in agents[::2]
    )
    colleagues = [agent for agent in agents if agent.membership_id != own.membership_id]
    _save(
        Consent(agent=agent, membership_id=connection.membership_id, connection=connection)
        for connection, agent in (
            *zip(theirs, colleagues[::-1], strict=False),
            *((own, a) for a in colleagues[::50]),
        )
    )
    desks = _save(account(shared, f"team{n}") for n in range(len(members) // 30))
    _save(
        Share(agent=agent, connection=connection, private_chats=True, groups=False)
        for agent, connection in zip(colleagues[::20], cycle([shared, *desks]))
    )


def _assistants(owners: list[Membership]) -> None:
    grant = Grant.objects.select_related("agent").earliest("agent__created_at")
    agents = _save(_like(grant.agent, membership=owner) for owner in owners)
    grants = _save(_like(grant, agent=agent, oauth_grant_id=agent.pk) for agent in agents)
    accounts = {each.membership_id: each for each in Connection.objects.filter(is_shared=False)}
    rules = _save(AgentRules(agent=agent, connection=accounts[agent.membership_id]) for agent in agents)
    _save(Grant.rules.through(grant=one, agentrules=its) for one, its in zip(grants, rules, strict=True))


def _approvals(owners: list[Membership], asked: Approval) -> None:
    """For each member 20, of which two wait and the rest were sent."""
    accounts = dict(Connection.objects.filter(is_shared=False).values_list("membership", "pk"))
    content = asked.content() or {}
    approvals = [
        _like(asked, holder=owner, target_id=accounts[owner.pk], digest=new_secret(), is_draft=bool(n % 2))
        for owner in owners
        for n in range(20)
    ]
    for n, approval in enumerate(approvals):
        if n % 20 >= 2:
            approval.state, approval.expires_at = "consumed", asked.created_at - timedelta(hours=1)
        approval.agent_id = approval.source_id = ""  # Or the caps would refuse the next one.
        approval.sealed = sealer().seal(content, place=approval.pk)
    _save(
        Send(connection_id=each.target_id, approval=each, tool=each.tool, state="sent", mail_hash=each.digest)
        for each in _save(approvals)
        if each.state == "consumed"
    )


def _chats_and_requests(owners: list[Membership], agents: list[Agent]) -> None:
    _save(
        ChatLink(machine_id=str(agent.machine_id), contact_id=f"slack:T1:U{n}", membership=owner)
        for n, (agent, owner) in enumerate(zip(agents, cycle(owners)))
    )
    now = timezone.now()
    requests = [
        AgentRequest(
            sender_id=str(sender.machine_id),
            asker_id=sender.membership_id,
            target_id=str(target.machine_id),
            operator_id=target.membership_id,
            target_agent=target.local_id,
            status="answered",
            collected=True,
            answered_at=now,
            expires_at=now + timedelta(days=1),
        )
        for sender, target in zip(agents * 2, agents[::-1] * 2, strict=True)
    ]
    for request in requests:
        request.sealed = request.seal("Is invoice 12 paid?", "Yes, on Monday.")
    _save(requests)


def _crons(agents: list[Agent], job: Job) -> None:
    jobs = _save(
        _like(job, pk=f"{n:08x}", name=f"Digest {n}", machine_id=agent.machine_id, agent=agent)
        for n, agent in enumerate(agents[::2])
    )
    now = timezone.now()
    for each in (job, *jobs):
        runs = _save(Run(pk=f"{each.pk}{n}", job=each, owner=each.owner, finished_at=now) for n in range(10))
        Job.objects.filter(pk=each.pk).update(last_run=runs[-1])


def _library(members: list[Membership], agents: list[Agent]) -> None:
    ours, reviewed, theme = (Item.objects.get(slug=slug) for slug in ("ours", "reviewed", "brand"))
    version, proposal = reviewed.versions.get(), reviewed.proposals.get()
    files = {ours.kind: version, theme.kind: theme.versions.get()}
    items = _save(
        _like(like, slug=(slug := f"{like.kind}-{n}"), name=slug, words=words_of(slug, slug, ABOUT), number=3)
        for n, like in zip(range(2 * len(members)), cycle([*[ours] * 9, theme]))
    )
    _save(_like(files[item.kind], item=item, number=number) for item in items for number in (1, 2, 3))
    skills = [item for item in items if item.kind == ours.kind]
    _save(
        _like(proposal, item=item, author=author, base_version=3)
        for item, author in zip(skills[::3], members, strict=False)
    )
    _save(
        Pin(item=item, agent=agent, machine_id=str(agent.machine_id), pinned_by_id=agent.membership_id)
        for agent, skill in zip(agents[::2], cycle(skills))
        for item in (ours, skill)
    )
    few = list(enumerate(members[::6], start=2))
    _save(_like(version, number=number, published_by=member) for number, member in few)
    Item.objects.filter(pk=reviewed.pk).update(number=few[-1][0])
    _save(
        _like(proposal, item=item, number=n, author=member) for item in (ours, reviewed) for n, member in few
    )
    _save(
        Comment(proposal=each, round=1, body="Shorter, please.", author=member)
        for each in (proposal, ours.proposals.get(number=1))
        for _, member in few
    )


@transaction.atomic
def fill(count: int, targets: dict[str, str]) -> list[Membership]:
    """Returns the new members."""
    mia = Membership.objects.get(pk=targets["membership_id"])
    members = _people(mia, count, Project.objects.get(pk=targets["project_id"]))
    owners = [member if n % 20 else mia for n, member in enumerate(members)]
    agents = _agents(_machines(owners), Machine.objects.get(pk=targets["machine_id"]))
    own, shared = (Connection.objects.get(pk=targets[name]) for name in ("connection_id", "shared_id"))
    _accounts(members, agents, own, shared)
    _assistants(owners)
    _approvals(owners, Approval.objects.get(pk=targets["approval_id"]))
    _chats_and_requests(owners, agents)
    _crons(agents, Job.objects.get(pk=targets["job_id"]))
    _library(members, agents)
    return members
