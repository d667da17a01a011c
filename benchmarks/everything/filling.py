"""Fills Mia's organization around the things that the URL table aims at.

Everything grows with the number of members: what the organization has, what is Mia's own (a twentieth of it),
and what hangs on the project, skill and account that the routes name.
"""

from datetime import timedelta
from itertools import cycle
from typing import Any

from django.db import transaction

from agents_directory.agents import reports
from agents_directory.agents.models import Agent
from agents_directory.machines.logins import MachineDetails, log_in
from agents_directory.machines.models import Machine
from approvals.models import Approval
from connectors.google import tokens
from connectors.models import Connection, Grant, Write
from crons.models import Job
from library.models import Comment, Item
from library.search import words_of
from organizations import invitations
from organizations.models import Membership, Project
from ravi_console.core.crypto import new_secret, sealer
from tests.factories import (
    AgentRequestFactory,
    AgentRulesFactory,
    ChatLinkFactory,
    ConsentFactory,
    InstallCodeFactory,
    MembershipFactory,
    PinFactory,
    ProjectFactory,
    ProjectMemberFactory,
    RunFactory,
    ShareFactory,
    UserFactory,
    copy_of,
    insert,
)

ABOUT = "Answers questions about invoices, closings and renewals"


def _people(mia: Membership, count: int, website: Project) -> list[Membership]:
    users = insert(
        UserFactory.build(email=f"member{n}@acme.example", name=f"Member {n}", password=None)
        for n in range(count)
    )
    members = insert(MembershipFactory.build(user=user, organization=mia.organization) for user in users)
    invitations.invite(mia, [f"guest{n}@acme.example" for n in range(count // 3)], "viewer")
    projects = insert(
        ProjectFactory.build(organization=mia.organization, slug=f"project-{n}") for n in range(count // 5)
    )
    insert(
        ProjectMemberFactory.build(project=project, membership=member)
        for member, own in zip(members, cycle(projects))
        for project in (website, own)
    )
    return members


def _machines(owners: list[Membership]) -> list[Machine]:
    logins = [log_in(owner, MachineDetails(name=f"laptop-{n}")) for n, owner in enumerate(owners)]
    insert(InstallCodeFactory.build(operator=owner) for owner in owners[::10])
    return [Machine.objects.get(pk=login["installation"]["id"]) for login in logins]


def _agents(machines: list[Machine], desk: Machine) -> list[Agent]:
    """Five on each machine. The one that Mia calls from has more."""
    for machine, count in ((desk, len(machines) // 4), *((machine, 5) for machine in machines)):
        names = ["billing", *(f"agent-{n}" for n in range(1, count))]
        listed = [{"id": name, "description": ABOUT, "acceptsRequests": True} for name in names]
        reports.replace(machine, reports.Report.model_validate({"agents": listed}))
    return list(
        Agent.objects.filter(listing__description=ABOUT)
        .select_related("machine__membership", "membership")
        .order_by("created_at")
    )


def _accounts(members: list[Membership], agents: list[Agent], own: Connection, shared: Connection) -> None:
    def account(of: Connection, name: str, **changes: Any) -> Connection:
        return copy_of(of, account_id=name, email=f"{name}@acme.example", **changes)

    theirs = insert(account(own, f"member{n}", membership=member) for n, member in enumerate(members))
    stored = tokens.load(own.pk)
    assert stored
    for connection in theirs:
        tokens.store(connection.pk, stored[0])
    by_member = {connection.membership_id: connection for connection in (own, *theirs)}
    insert(
        AgentRulesFactory.build(
            connection=by_member[agent.membership_id], agent=agent, recipients=["acme.example"]
        )
        for agent in agents[::2]
    )
    colleagues = [agent for agent in agents if agent.membership_id != own.membership_id]
    insert(
        ConsentFactory.build(agent=agent, connection=connection)
        for connection, agent in (
            *zip(theirs, colleagues[::-1], strict=False),
            *((own, a) for a in colleagues[::50]),
        )
    )
    desks = insert(account(shared, f"team{n}") for n in range(len(members) // 30))
    insert(
        ShareFactory.build(agent=agent, connection=connection)
        for agent, connection in zip(colleagues[::20], cycle([shared, *desks]))
    )


def _assistants(owners: list[Membership]) -> None:
    grant = Grant.objects.select_related("agent").earliest("agent__created_at")
    agents = insert(copy_of(grant.agent, membership=owner) for owner in owners)
    grants = insert(copy_of(grant, agent=agent, oauth_grant_id=agent.pk) for agent in agents)
    accounts = {each.membership_id: each for each in Connection.objects.filter(is_shared=False)}
    rules = insert(
        AgentRulesFactory.build(agent=agent, connection=accounts[agent.membership_id]) for agent in agents
    )
    insert(Grant.rules.through(grant=one, agentrules=its) for one, its in zip(grants, rules, strict=True))


def _approvals(owners: list[Membership], asked: Approval) -> None:
    """For each member 20, of which two wait and the rest were sent."""
    accounts = dict(Connection.objects.filter(is_shared=False).values_list("membership", "pk"))
    content = asked.content() or {}
    approvals = [
        copy_of(asked, holder=owner, target_id=accounts[owner.pk], digest=new_secret(), is_draft=bool(n % 2))
        for owner in owners
        for n in range(20)
    ]
    for n, approval in enumerate(approvals):
        if n % 20 >= 2:
            approval.state, approval.expires_at = "consumed", asked.created_at - timedelta(hours=1)
        approval.agent_id = approval.source_id = ""  # Or the caps would refuse the next one.
        approval.sealed = sealer().seal(content, place=approval.pk)
    insert(
        Write(
            connection_id=each.target_id,
            approval=each,
            tool=each.tool,
            state="sent",
            kind="mail",
            content_hash=each.digest,
        )
        for each in insert(approvals)
        if each.state == "consumed"
    )


def _chats_and_requests(owners: list[Membership], agents: list[Agent]) -> None:
    insert(
        ChatLinkFactory.build(machine=agent.machine, membership=owner)
        for agent, owner in zip(agents, cycle(owners))
    )
    insert(
        AgentRequestFactory.build(
            answered=True, sender=sender.machine, target=target.machine, target_agent=target.local_id
        )
        for sender, target in zip(agents * 2, agents[::-1] * 2, strict=True)
    )


def _crons(agents: list[Agent], job: Job) -> None:
    jobs = insert(
        copy_of(job, pk=f"{n:08x}", name=f"Digest {n}", machine_id=agent.machine_id, agent=agent)
        for n, agent in enumerate(agents[::2])
    )
    for each in (job, *jobs):
        runs = insert(RunFactory.build_batch(10, job=each))
        Job.objects.filter(pk=each.pk).update(last_run=runs[-1])


def _library(members: list[Membership], agents: list[Agent]) -> None:
    ours, reviewed, theme = (Item.objects.get(slug=slug) for slug in ("ours", "reviewed", "brand"))
    version, proposal = reviewed.versions.get(), reviewed.proposals.get()
    files = {ours.kind: version, theme.kind: theme.versions.get()}
    items = insert(
        copy_of(
            like, slug=(slug := f"{like.kind}-{n}"), name=slug, words=words_of(slug, slug, ABOUT), number=3
        )
        for n, like in zip(range(2 * len(members)), cycle([*[ours] * 9, theme]))
    )
    insert(copy_of(files[item.kind], item=item, number=number) for item in items for number in (1, 2, 3))
    skills = [item for item in items if item.kind == ours.kind]
    insert(
        copy_of(proposal, item=item, author=author, base_version=3)
        for item, author in zip(skills[::3], members, strict=False)
    )
    insert(
        PinFactory.build(item=item, agent=agent)
        for agent, skill in zip(agents[::2], cycle(skills))
        for item in (ours, skill)
    )
    few = list(enumerate(members[::6], start=2))
    insert(copy_of(version, number=number, published_by=member) for number, member in few)
    Item.objects.filter(pk=reviewed.pk).update(number=few[-1][0])
    insert(
        copy_of(proposal, item=item, number=n, author=member)
        for item in (ours, reviewed)
        for n, member in few
    )
    insert(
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
