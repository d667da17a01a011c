"""The Library's routes: its API, its pages, and the active theme's stylesheet and logo."""

from django.urls import path, register_converter

import ravi_console.core.urls  # noqa: F401
from library.api import items, pins, proposals
from library.pages import items as item_pages
from library.pages import review
from library.themes import api as theme_api
from library.themes import pages as theme_pages
from library.widgets import api as widget_api


class _KindConverter:
    """Matches a kind's plural in a path, and gives the view its singular."""

    regex = "skills|agents|themes|widgets"

    def to_python(self, plural: str) -> str:
        return plural.removesuffix("s")

    def to_url(self, kind: str) -> str:
        return f"{kind}s"


register_converter(_KindConverter, "kind")

_API = "api/cli/library"
_ITEM = f"{_API}/<kind:kind>/<id:scope>/<id:slug>"
_SKILL = f"{_API}/skills/<id:scope>/<id:slug>"
_PAGE = "library/<id:kind>/<id:scope>/<id:slug>"

urlpatterns = [
    path(f"{_API}/pins", pins.LoadedView.as_view()),
    path(f"{_API}/pins/sync", pins.SyncView.as_view()),
    path(f"{_SKILL}/pins", pins.ItemPinsView.as_view()),
    path(f"{_SKILL}/pin", pins.PinView.as_view()),
    path(f"{_SKILL}/unpin", pins.UnpinView.as_view()),
    # Their last parts are reserved slugs, so they come before an item's own routes.
    path(f"{_API}/themes/default", theme_api.DefaultView.as_view()),
    path(f"{_API}/themes/check", theme_api.CheckView.as_view()),
    path(f"{_API}/themes/active", theme_api.ActiveView.as_view()),
    path(f"{_API}/widgets/catalog", widget_api.CatalogView.as_view()),
    path(f"{_API}/widgets/check", widget_api.CheckView.as_view()),
    path(f"{_API}/widgets/preview", widget_api.PreviewView.as_view()),
    path(f"{_API}/widgets/scaffold", widget_api.ScaffoldView.as_view()),
    path(f"{_API}/<kind:kind>", items.ItemsView.as_view()),
    path(f"{_API}/<kind:kind>/proposals", proposals.ProposalsView.as_view()),
    path(f"{_API}/<kind:kind>/<id:slug>", items.BareSlugView.as_view()),
    path(_ITEM, items.ItemView.as_view()),
    path(f"{_ITEM}/proposals", proposals.ItemProposalsView.as_view()),
    path(f"{_ITEM}/proposals/<int:number>", proposals.ProposalView.as_view()),
    path(f"{_ITEM}/proposals/<int:number>/update", proposals.UpdateView.as_view()),
    path("library", item_pages.overview, name="library"),
    path(_PAGE, item_pages.detail, name="library_item"),
    path(f"{_PAGE}/compare", item_pages.compare),
    path(f"{_PAGE}/proposals/<int:number>", review.proposal_page),
    path("theme/<id:item_id>/<id:digest>.css", theme_pages.stylesheet, name="theme_css"),
    path("theme/<id:item_id>/<id:digest>.svg", theme_pages.picture, name="theme_logo"),
]
