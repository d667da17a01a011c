"""The API that searches, shows and publishes items of every kind."""

from typing import Annotated

from django.db.models import Q, QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from library import access, publishing, search
from library.api import serializers
from library.api.base import LibraryEndpoint
from library.api.schemas import Publish
from library.diagnostics import as_json
from library.models import Item
from ravi_console.core.api import Schema, json_body, parse, replies
from ravi_console.core.text import Label


class Query(Schema):
    q: Label = ""
    project: Label = ""
    limit: Annotated[int, Field(ge=1, le=50)] = 10


class Wanted(Schema):
    project: Label = ""
    version: Annotated[int, Field(ge=1, lt=2**31)] | None = None


def with_people(items: QuerySet[Item]) -> QuerySet[Item]:
    return items.select_related("project", "published_by__user")


class ItemsView(LibraryEndpoint):
    @extend_schema(
        summary="Search the Library",
        operation_id="library_search",
        parameters=[OpenApiParameter(name) for name in Query.model_fields],
        responses=replies(dict),
    )
    def get(self, request: Request, kind: str) -> Response:
        query = parse(Query, request.query_params.dict())
        project = self.project_named(query.project)
        found = search.search(self.readable(kind).filter(access.in_scope(project), archived=False), query.q)
        scores = dict(found.values_list("pk", "score")[: query.limit])  # type: ignore[misc]
        rows = with_people(Item.objects.all()).in_bulk(scores)
        items = [serializers.item(rows[item_id]) | {"score": score} for item_id, score in scores.items()]
        return Response({"items": items, "query": query.q, "project": serializers.project(project)})

    @extend_schema(summary="Publish a version", request=Publish, responses=replies(dict) | {201: dict})
    def post(self, request: Request, kind: str) -> Response:
        body = parse(Publish, json_body(request))
        member = self.require_human(names_agent=bool(body.agent))
        project, content = self.project_named(body.project_ref), body.content(body.slug)
        access.require_publisher(member, project)
        # Before the lock, since a check can take a while.
        warnings = publishing.validate(
            publishing.get_or_build_item(member, kind, project, body.slug), content
        )
        with publishing.locked(member, kind, body.slug):
            item = publishing.get_or_build_item(member, kind, project, body.slug)
            version = publishing.add_version(member, item, content, body.base_version, actor=str(self.turn))
        published = {
            "item": serializers.item(item),
            "version": {"number": item.number, "contentHash": item.content_hash},
        }
        return Response(
            {**published, "unchanged": not version, "diagnostics": as_json(warnings)}, 201 if version else 200
        )


class ItemView(LibraryEndpoint):
    @extend_schema(
        summary="Show an item with its files",
        parameters=[OpenApiParameter(name) for name in Wanted.model_fields],
        responses=replies(dict),
    )
    def get(self, request: Request, kind: str, slug: str, scope: str = "") -> Response:
        wanted = parse(Wanted, request.query_params.dict())
        where = Q(scope=scope.lower()) if scope else access.in_scope(self.project_named(wanted.project))
        item = with_people(self.readable(kind)).filter(where, slug=slug.lower()).first()
        versions = item.versions.filter(number=wanted.version or item.number or 0) if item else None
        # An earlier version may not be marked `external_allowed`, even though the current one is.
        if versions is not None and self.shows_only_external(kind):
            versions = versions.filter(external_allowed=True)
        if not (item and versions is not None and (version := versions.first())):
            raise access.NoSuchItem
        return Response({"item": serializers.item(item), "version": serializers.version(version, kind)})


class BareSlugView(ItemView):
    @extend_schema(
        summary="Show an item by its slug alone", operation_id="library_by_slug", responses=replies(dict)
    )
    def get(self, request: Request, kind: str, slug: str, scope: str = "") -> Response:
        return super().get(request, kind, slug)
