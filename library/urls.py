from django.urls import path

import ravi_console.core.urls  # noqa: F401
from library.api import (
    converters,  # noqa: F401
    items,
    pins,
    proposals,
)
from library.pages import urls as pages
from library.themes import urls as themes
from library.widgets import urls as widgets

_API = "api/cli/library"
_ITEM = f"{_API}/<kind:kind>/<id:scope>/<id:slug>"
_SKILL = f"{_API}/skills/<id:scope>/<id:slug>"

urlpatterns = [
    path(f"{_API}/pins", pins.LoadedView.as_view()),
    path(f"{_API}/pins/sync", pins.SyncView.as_view()),
    path(f"{_SKILL}/pins", pins.ItemPinsView.as_view()),
    path(f"{_SKILL}/pin", pins.PinView.as_view()),
    path(f"{_SKILL}/unpin", pins.UnpinView.as_view()),
    # Their last parts are reserved slugs, so they come before an item's own routes.
    *themes.urlpatterns,
    *widgets.urlpatterns,
    path(f"{_API}/<kind:kind>", items.ItemsView.as_view()),
    path(f"{_API}/<kind:kind>/proposals", proposals.ProposalsView.as_view()),
    path(f"{_API}/<kind:kind>/<id:slug>", items.BareSlugView.as_view()),
    path(_ITEM, items.ItemView.as_view()),
    path(f"{_ITEM}/proposals", proposals.ItemProposalsView.as_view()),
    path(f"{_ITEM}/proposals/<int:number>", proposals.ProposalView.as_view()),
    path(f"{_ITEM}/proposals/<int:number>/update", proposals.UpdateView.as_view()),
    *pages.urlpatterns,
]
