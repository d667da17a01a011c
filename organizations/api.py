"""The API by which a machine lists and creates projects."""

from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.chats import attribution
from approvals import console_changes
from approvals.api import ApprovableEndpoint
from organizations import projects
from organizations.models import Project
from ravi_console.core.api import Schema, json_body, parse, replies


class NewProject(Schema):
    slug: str
    name: str | None = None
    description: str | None = None
    default_visibility: Project.Visibility = Project.Visibility.PRIVATE


class ProjectRow(Schema):
    id: str
    slug: str
    name: str
    description: str | None
    default_visibility: str


class ProjectList(Schema):
    projects: list[ProjectRow]


class Created(Schema):
    project: ProjectRow
    redirect_to: str


def _serialize(project: Project) -> dict[str, Any]:
    return {
        "id": project.pk,
        "slug": project.slug,
        "name": project.name,
        "description": project.description or None,
        "defaultVisibility": project.default_visibility,
    }


def _as_change(project: Project) -> console_changes.Change:
    """Describe the new project for the approval page."""
    facts = {
        "Slug": project.slug,
        "Name": project.name,
        "Description": project.description or "None",
        "Visibility": project.get_default_visibility_display(),
    }
    return console_changes.Change("project.create", "Create a project", "", project.organization.name, facts)


class ProjectsView(ApprovableEndpoint):
    @extend_schema(summary="List projects", responses=replies(ProjectList))
    def get(self, request: Request) -> Response:
        # With the login, reads stay the operator's. A turn's token sees what its speaker may.
        reader = attribution.credited_member(self.turn) if self.turn.opened else self.turn.membership
        return Response({"projects": [_serialize(project) for project in projects.visible_to(reader)]})

    @extend_schema(summary="Create a project", request=NewProject, responses=replies(Created))
    def post(self, request: Request) -> Response:
        body, turn = parse(NewProject, json_body(request)), self.turn
        member = attribution.credited_member(turn)
        with projects.creating(
            member,
            slug=body.slug,
            name=body.name or "",
            description=body.description or "",
            visibility=body.default_visibility,
        ) as project:
            # A project's text can carry mail out, so a turn token may need approval. A login does not: the
            # upstream client cannot handle an approval here.
            refusal = (
                console_changes.check_approval(self.api_call, _as_change(project), holder=member)
                if turn.opened
                else None
            )
            if not refusal:
                projects.save_new(member, project, actor=str(turn))
        if refusal:
            raise refusal
        return Response({"project": _serialize(project), "redirectTo": reverse("project", args=[project.pk])})
