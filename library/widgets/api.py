"""The API that only widgets have: the catalog, checking, previewing and scaffolding."""

from typing import Annotated

from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import StringConstraints
from rest_framework.request import Request
from rest_framework.response import Response

from library import access
from library.api import serializers
from library.api.base import LibraryEndpoint
from library.diagnostics import Findings, as_json, refusal
from library.kinds import KINDS, check_file_names
from library.packages import Files, Package, content_hash
from library.themes import active, defaults
from library.themes import check as themes
from library.widgets import catalog, check, fields, preview, scaffold
from organizations.slugs import SLUG
from ravi_console.core.api import Schema, json_body, parse, replies
from ravi_console.core.errors import Conflict, PayloadInvalid
from ravi_console.core.text import label


class WidgetPreview(Package):
    theme: str | None = None
    data: check.Data | None = None
    project: str | None = None


class WidgetScaffold(Schema):
    slug: Annotated[str, StringConstraints(pattern=f"^{SLUG}$")]
    view: str | None = None


def _compiled(files: Files) -> tuple[check.Widget | None, Findings]:
    findings = Findings()
    findings.errors += check_file_names(KINDS["widgets"], files)
    return None if findings.errors else check.compiled(files, findings), findings


class CatalogView(LibraryEndpoint):
    @extend_schema(
        summary="Describe the widgets", parameters=[OpenApiParameter("project")], responses=replies(dict)
    )
    def get(self, request: Request) -> Response:
        project = self.project_named(request.query_params.get("project"))
        return Response(catalog.of(self.readable("widget").filter(access.in_scope(project), archived=False)))


class CheckView(LibraryEndpoint):
    @extend_schema(summary="Check a widget", request=Package, responses=replies(dict))
    def post(self, request: Request) -> Response:
        widget, findings = _compiled(files := parse(Package, json_body(request)).texts)
        compiled = widget and {
            **widget.manifest.model_dump(exclude_none=True),
            "variants": {name: {"name": name} for name in widget.template.variants},
            "actions": widget.template.actions,
            "hash": content_hash(files),
        }
        return Response(
            {"ok": bool(widget), "diagnostics": as_json(findings.diagnostics), "compiled": compiled}
        )


class PreviewView(LibraryEndpoint):
    def theme(self, body: WidgetPreview) -> themes.Theme:
        """Return the theme that the request names, or the active one, or else the default."""
        project, ref, item = self.project_named(body.project), label(body.theme or "", 200).lower(), None
        if ref in {"", "active"}:
            choice = active.effective(active.chosen(self.turn.membership, project, self.readable("theme")))
            item = choice.item if choice else None
        elif ref not in {"default", "none"}:
            item = active.named(self.readable("theme"), ref, project)
        theme = item and themes.compiled(item.versions.get(number=item.number or 0).files)
        return theme if theme and theme.css else themes.compiled(defaults.files())

    @extend_schema(summary="Preview a widget", request=WidgetPreview, responses=replies(dict))
    def post(self, request: Request) -> Response:
        body = parse(WidgetPreview, json_body(request))
        widget, findings = _compiled(body.texts)
        if not widget:
            raise refusal(findings.diagnostics)
        fields.check_records(body.data or [], widget.manifest, "data", findings)
        html = preview.page(widget, widget.examples if body.data is None else body.data, self.theme(body))
        return Response({"html": html, "diagnostics": as_json(findings.diagnostics)})


class ScaffoldView(LibraryEndpoint):
    @extend_schema(summary="A new widget's files", request=WidgetScaffold, responses=replies(dict))
    def post(self, request: Request) -> Response:
        body = parse(WidgetScaffold, json_body(request))
        if body.view:
            raise PayloadInvalid("This Console hosts no Bases, so it has no view to start from.")
        if body.slug in KINDS["widgets"].reserved:
            raise Conflict(f"The slug {body.slug} is reserved.", reason="slug_reserved")
        return Response({"files": serializers.files(scaffold.files(body.slug)), "diagnostics": []})
