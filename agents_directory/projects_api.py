"""Projects, for a machine's login."""

from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.turns.api import MachineEndpoint
from agents_directory.turns.kinds import Speaker
from organizations import projects
from organizations.models import Membership, Project
from ravi_console.core.api import Shape, json_body, parse, replies
from ravi_console.core.errors import ConsoleError


class ActorNotLinked(ConsoleError):
    code = "ACTOR_NOT_LINKED"
    status = 403
    message = "Someone other than the operator asked for this, and their chat is not linked to a member."


class NewProject(Shape):
    slug: str
    name: str | None = None
    description: str | None = None
    default_visibility: Project.Visibility = Project.Visibility.PRIVATE


class ProjectRow(Shape):
    id: str
    slug: str
    name: str
    description: str | None
    default_visibility: str


class ProjectList(Shape):
    projects: list[ProjectRow]


class Created(Shape):
    project: ProjectRow
    redirect_to: str


def _row(project: Project) -> dict[str, Any]:
    return {
        "id": project.pk,
        "slug": project.slug,
        "name": project.name,
        "description": project.description or None,
        "defaultVisibility": project.default_visibility,
    }


class ProjectsView(MachineEndpoint):
    def _acting(self) -> Membership:
        """The operator, or the member who linked the chat that the request came from."""
        if self.turn.speaker not in {Speaker.PERSON, Speaker.OTHER}:
            return self.turn.membership
        if not self.turn.person or self.turn.person.ended_at:
            raise ActorNotLinked
        return self.turn.person

    @extend_schema(summary="List projects", responses=replies(ProjectList))
    def get(self, request: Request) -> Response:
        # With the login, reads stay the operator's. A turn's token sees what its speaker may.
        reader = self._acting() if self.turn.opened else self.turn.membership
        return Response({"projects": [_row(project) for project in projects.visible_to(reader)]})

    @extend_schema(summary="Create a project", request=NewProject, responses=replies(Created))
    def post(self, request: Request) -> Response:
        body = parse(NewProject, json_body(request))
        project = projects.create(
            self._acting(),
            slug=body.slug,
            name=body.name or "",
            description=body.description or "",
            visibility=body.default_visibility,
            actor=str(self.turn),
        )
        return Response({"project": _row(project), "redirectTo": reverse("project", args=[project.pk])})
