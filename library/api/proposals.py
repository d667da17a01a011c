"""The API that writes and reads proposals. They are published or rejected only in the browser."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Literal

from django.db.models import Count, Q, QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.turns import reads
from agents_directory.turns.kinds import Source
from approvals import console_changes
from library import access, proposals, publishing
from library.api import serializers
from library.api.base import AgentCannotPublish, LibraryEndpoint
from library.api.schemas import Propose, Update
from library.diagnostics import as_json
from library.kinds import KINDS
from library.models import Item, Proposal
from organizations.models import Membership, Project
from ravi_console.core.api import Schema, json_body, parse, replies
from ravi_console.core.errors import AccessDenied, NotFound
from ravi_console.core.text import Label

MOST_LISTED = 200


class Filters(Schema):
    project: Label = ""
    state: Literal["open", "closed", "all"] = "open"
    mine: bool = False


class NotShownInThisChat(AccessDenied):
    code = "LIBRARY_SKILL_EXTERNAL_DENIED"
    exit_code = 3
    message = "Proposals are for members, so they are not shown where others could read them."


class ProposalEndpoint(LibraryEndpoint):
    def reader(self) -> Membership:
        """Return the member as whom proposals are read, or raise if others could read the answer."""
        if not self.serves_someone_else:
            return self.turn.membership
        if not self.in_members_own_chat:
            raise NotShownInThisChat
        return self.author()

    def seen_by(self, member: Membership) -> QuerySet[Proposal]:
        """Return the proposals that this call may show.

        On someone else's machine, a member sees only their own.
        """
        rows = access.proposals_for(member)
        if not self.serves_someone_else:
            return rows
        shown = Q(item__number=None) | Q(item__external_allowed=True)
        open_kinds = [kind.name for kind in KINDS.values() if not self.shows_only_external(kind.name)]
        return rows.filter(shown | Q(item__kind__in=open_kinds), author=member)

    def note_read_of_others_text(self, authors: Iterable[str], member: Membership) -> None:
        """Mark the turn as having read untrusted text, if any of these authors is another member.

        Nobody has reviewed a proposal or a comment, so it can steer an agent just as a mail can.
        """
        if self.turn.agent and set(authors) - {member.pk}:
            reads.note_read(self.turn, Source.PROPOSAL)

    def serialize(self, rows: QuerySet[Proposal], member: Membership) -> list[serializers.Json]:
        """Return the newest of these proposals as JSON, and note that the turn has read them."""

        @cache
        def reviews(project: Project | None) -> bool:
            return access.can_publish(member, project)

        unresolved = Count("comments", filter=Q(comments__resolved_at=None, comments__parent=None))
        rows = rows.select_related("item__project", "author__user", "decided_by__user").defer("files")
        latest = rows.annotate(unresolved=unresolved).order_by("-created_at")[:MOST_LISTED]
        self.note_read_of_others_text((row.author_id for row in latest), member)
        return [
            serializers.proposal(row, member, reviews=reviews(row.item.project), open_comments=row.unresolved)
            for row in latest
        ]

    def find(self, member: Membership, kind: str, scope: str, slug: str, number: int) -> Proposal:
        rows = self.seen_by(member).filter(item=access.find(member, kind, scope, slug))
        if found := rows.filter(number=min(number, 2**31 - 1)).select_related("item__project").first():
            return found
        raise NotFound("That item has no such proposal.")

    def write(
        self, member: Membership, body: Propose | Update, find: Callable[[], tuple[Item, Proposal | None]]
    ) -> serializers.Json:
        """Create or update a proposal, and return the response's body.

        An agent's turn may need approval first. `find` returns the item and the proposal to update, if any.
        It is called again once the lock is held.
        """
        turn, (item, _) = self.turn, find()
        agent_id = turn.agent.local_id if turn.agent else body.agent.id if body.agent else ""
        if item.kind == "agent" and (agent_id or not turn.is_terminal):
            raise AgentCannotPublish("Agents can only search and read agent definitions.")
        if self.shows_only_external(item.kind) and item.number and not item.external_allowed:
            raise NotShownInThisChat(
                "That item is not for use outside its operator's own turns. Propose from your own terminal."
            )
        warnings = publishing.validate(item, content := body.content(item.slug))
        with publishing.locked(member, item.kind, item.slug):
            item, earlier = find()
            proposal = proposals.prepare(member, item, content, earlier, body.base_version)
            # Other members will read it, so it could carry mail out.
            refusal = (
                console_changes.check_approval(
                    self.api_call, _as_change(proposal, submit=body.submit), holder=member
                )
                if turn.opened
                else None
            )
            if not refusal:
                proposals.save(proposal, submit=body.submit, agent_id=agent_id, actor=str(turn))
        if refusal:
            raise refusal
        [told] = self.serialize(Proposal.objects.filter(pk=proposal.pk), member)
        return {"proposal": told, "diagnostics": as_json(warnings)}


def _as_change(proposal: Proposal, *, submit: bool) -> console_changes.Change:
    """Describe the proposal for the approval page."""
    item = proposal.item
    facts = {
        "Item": item.ref,
        "Name": proposal.name,
        "Description": proposal.description,
        "Note": proposal.note or "None",
        "Loads in": "Anyone's turns" if proposal.external_allowed else "Operators' own turns",
        "Based on": f"Version {proposal.base_version}" if proposal.base_version else "Nothing: it is new",
        "Replaces": "No proposal" if proposal._state.adding else f"Your proposal {proposal.number}",
        "Seen by": "Members" if submit or proposal.proposed_at else "Reviewers, as a draft",
    }
    text = "\n\n".join(f"── {path} ──\n{content}" for path, content in sorted(proposal.files.items()))
    return console_changes.Change(
        "library.propose", f"Propose a {item.kind} to the Library", "", item.ref, facts, text
    )


class ProposalsView(ProposalEndpoint):
    @extend_schema(
        summary="List proposals",
        operation_id="library_proposals",
        parameters=[OpenApiParameter(name) for name in Filters.model_fields],
        responses=replies(dict),
    )
    def get(self, request: Request, kind: str) -> Response:
        wanted, member = parse(Filters, request.query_params.dict()), self.reader()
        project = self.project_named(wanted.project, member)
        rows = self.seen_by(member).filter(access.in_scope(project, "item__"), item__kind=kind)
        if wanted.state != "all":
            is_open = Q(status__in=Proposal.OPEN)
            rows = rows.filter(is_open if wanted.state == "open" else ~is_open)
        found = self.serialize(rows.filter(author=member) if wanted.mine else rows, member)
        return Response({"proposals": found, "state": wanted.state, "project": serializers.project(project)})

    @extend_schema(summary="Propose a version", request=Propose, responses=replies(dict) | {201: dict})
    def post(self, request: Request, kind: str) -> Response:
        body, member = parse(Propose, json_body(request)), self.author()
        project = self.project_named(body.project_ref, member)
        return Response(
            self.write(
                member, body, lambda: (publishing.get_or_build_item(member, kind, project, body.slug), None)
            ),
            201,
        )


class ItemProposalsView(ProposalEndpoint):
    @extend_schema(
        summary="An item's proposals", operation_id="library_item_proposals", responses=replies(dict)
    )
    def get(self, request: Request, kind: str, scope: str, slug: str) -> Response:
        item = access.find(member := self.reader(), kind, scope, slug)
        found = self.serialize(self.seen_by(member).filter(item=item), member)
        if not (found or self.readable(kind).filter(pk=item.pk).exists()):
            raise access.NoSuchItem
        can = {
            "propose": access.can_propose(member, item.project),
            "review": access.can_publish(member, item.project),
        }
        return Response({"item": serializers.item(item), "can": can, "proposals": found})


class ProposalView(ProposalEndpoint):
    @extend_schema(summary="A proposal with its files, base and comments", responses=replies(dict))
    def get(self, request: Request, kind: str, scope: str, slug: str, number: int) -> Response:
        found = self.find(member := self.reader(), kind, scope, slug, number)
        base = found.item.versions.filter(number=found.base_version).first()
        comments = found.comments.select_related("author__user", "resolved_by__user").order_by("created_at")
        self.note_read_of_others_text((row.author_id for row in comments), member)
        if self.shows_only_external(kind) and base and not base.external_allowed:
            base = None
        reviews = access.can_publish(member, found.item.project)
        return Response(
            {
                "item": serializers.item(found.item),
                "proposal": self.serialize(Proposal.objects.filter(pk=found.pk), member)[0],
                "files": serializers.files(found.files),
                "base": base and {"number": base.number, "files": serializers.files(base.files)},
                "comments": [serializers.comment(row, found, member, reviews=reviews) for row in comments],
            }
        )


class UpdateView(ProposalEndpoint):
    @extend_schema(summary="Change your proposal", request=Update, responses=replies(dict))
    def post(self, request: Request, kind: str, scope: str, slug: str, number: int) -> Response:
        body, member = parse(Update, json_body(request)), self.author()

        def find() -> tuple[Item, Proposal]:
            found = self.find(member, kind, scope, slug, number)
            return found.item, found

        return Response(self.write(member, body, find))
