"""Applies the organization's theme to the Console's pages, and serves its stylesheet and logo."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.templatetags.static import static
from django.utils.functional import SimpleLazyObject
from django.views.decorators.http import require_GET

from library.models import ORG, ActiveTheme, Version
from library.packages import Files
from library.themes import check, logo
from organizations.access import current_membership, memberships
from ravi_console.core.errors import NotFound

# By URL name. Never add a page where someone approves, consents, signs in, links, authorizes, reviews or
# publishes: a theme's author could make Deny look like Approve, or a warning look like good news.
THEMED = frozenset(
    {
        "activity",
        "audit",
        "running_agents",
        "machines",
        "requests",
        "cron_jobs",
        "cron_job",
        "projects",
        "project",
        "members",
        "organization",
        "library",
    }
)
# Not for ever, because a release can change the defaults that are compiled in.
_CACHED = {"Cache-Control": "private, max-age=86400, immutable"}


def _in_use(request: HttpRequest) -> dict[str, str]:
    """Return the id and content hash of the current organization's theme, or an empty dict."""
    if not (request.user.is_authenticated and memberships(request)):
        return {}
    organization = current_membership(request).organization_id
    rows = ActiveTheme.objects.filter(organization=organization, project=None, item__archived=False)
    found = rows.values_list("item", "item__content_hash")[:1]
    return next(({"id": item_id, "hash": digest} for item_id, digest in found), {})


def page_context(request: HttpRequest) -> dict[str, Any]:
    """Give the active theme to the templates of the pages in `THEMED`. This is a context processor."""
    if request.resolver_match and request.resolver_match.view_name in THEMED and hasattr(request, "user"):
        return {"active_theme": SimpleLazyObject(lambda: _in_use(request))}
    return {}


def _files(request: HttpRequest, item_id: str, digest: str) -> Files:
    theirs = [each.organization_id for each in memberships(request)]
    versions = Version.objects.filter(
        item=item_id, item__kind="theme", item__scope=ORG, item__organization__in=theirs
    )
    if version := versions.filter(content_hash=digest).first():
        return dict(version.files)
    raise NotFound


@require_GET
def stylesheet(request: HttpRequest, item_id: str, digest: str) -> HttpResponse:
    css = check.compiled(_files(request, item_id, digest)).css or ""
    return HttpResponse(css, "text/css; charset=utf-8", headers=_CACHED)


@require_GET
def picture(request: HttpRequest, item_id: str, digest: str) -> HttpResponse:
    """Serve the theme's logo, or redirect to the Console's own icon if it has none."""
    if not (svg := _files(request, item_id, digest).get(logo.FILE)):
        response: HttpResponse = redirect(static("icon.svg"))
        response["Cache-Control"] = _CACHED["Cache-Control"]
        return response
    # This policy protects someone who opens the SVG as a page of its own.
    policy = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox"}
    return HttpResponse(svg, "image/svg+xml; charset=utf-8", headers=_CACHED | policy)
