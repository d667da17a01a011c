"""The API that only themes have: the default theme, checking one, and choosing the one in use."""

from typing import Any, Literal

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from library import access
from library.api import serializers
from library.api.base import LibraryEndpoint
from library.diagnostics import as_json
from library.kinds import KINDS, check_file_names
from library.models import ORG, ActiveTheme
from library.packages import Package
from library.themes import active, check, defaults
from ravi_console.core.api import Schema, json_body, parse, replies
from ravi_console.core.errors import AccessDenied, PayloadInvalid
from ravi_console.core.text import iso, label


class AgentCannotSetTheme(AccessDenied):
    code = "LIBRARY_AGENT_CANNOT_SET_THEME"
    exit_code = 3
    message = "Agents only propose themes. A person chooses the one in use."
    hint = "Ask an admin to run `ravi themes use`."


class Choice(Schema):
    scope: Literal["org", "project"]
    project: str | None = None
    ref: str | None
    dry_run: bool = False
    agent: Any = None


def _serialize_choice(row: ActiveTheme | None) -> serializers.Json | None:
    if not row:
        return None
    return {
        "ref": row.item.ref,
        "itemId": row.item.pk,
        "scope": ORG if row.item.scope == ORG else "project",
        "slug": row.item.slug,
        "name": row.item.name,
        "setAt": iso(row.set_at),
        "setBy": serializers.person(row.set_by),
    }


class DefaultView(LibraryEndpoint):
    @extend_schema(summary="The default theme's files", responses=replies(dict))
    def get(self, request: Request) -> Response:
        return Response({"files": serializers.files(defaults.files()), "diagnostics": []})


class CheckView(LibraryEndpoint):
    @extend_schema(summary="Check and compile a theme", request=Package, responses=replies(dict))
    def post(self, request: Request) -> Response:
        files = parse(Package, json_body(request)).texts
        wrong = check_file_names(KINDS["themes"], files)
        theme = check.Theme(wrong, None, None, {}) if wrong else check.compiled(files)
        contrast = theme.contrast and {
            "ok": all(each.ok for each in theme.contrast),
            "checks": [each.model_dump() for each in theme.contrast],
        }
        diagnostics = as_json(theme.diagnostics)
        return Response(
            {"ok": bool(theme.css), "diagnostics": diagnostics, "contrast": contrast, "css": theme.css}
        )


class ActiveView(LibraryEndpoint):
    @extend_schema(
        summary="The theme in use", parameters=[OpenApiParameter("project")], responses=replies(dict)
    )
    def get(self, request: Request) -> Response:
        project = self.project_named(request.query_params.get("project"))
        choices = active.chosen(self.turn.membership, project, self.readable("theme"))
        pointers = {"project" if row.project_id else ORG: _serialize_choice(row) for row in choices}
        effective = None
        if row := active.effective(choices):
            source = "project" if row.project_id else ORG
            current = {"version": row.item.number, "hash": row.item.content_hash, "source": source}
            effective = (pointers[source] or {}) | current
        warnings = [
            f"{row.item.ref} is archived, so it does not apply." for row in choices if row.item.archived
        ]
        return Response(
            {ORG: None, "project": None, **pointers, "effective": effective, "warnings": warnings}
        )

    @extend_schema(summary="Choose the theme in use", request=Choice, responses=replies(dict))
    def post(self, request: Request) -> Response:
        body = parse(Choice, json_body(request))
        member = self.require_human(AgentCannotSetTheme, names_agent=bool(body.agent))
        project = self.project_named(body.project, member) if body.scope == "project" else None
        if body.scope == "project" and not project:
            raise PayloadInvalid("project: Name the project, or give the scope org.")
        access.require_publisher(member, project)
        item = (
            None if body.ref is None else active.named(self.readable("theme"), label(body.ref, 200), project)
        )
        before, after = active.choose(member, project, item, dry_run=body.dry_run, actor=str(self.turn))
        plan = {
            "scope": body.scope,
            "project": serializers.project(project),
            "from": _serialize_choice(before),
            "to": _serialize_choice(after),
        }
        outcome = {"applied": not body.dry_run and before is not after, "unchanged": before is after}
        return Response({"plan": plan | {"affectedHosts": []}, **outcome})
