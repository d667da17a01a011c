from django.urls import path

from library.pages import browsing, items, review

_ITEM = "library/<id:kind>/<id:scope>/<id:slug>"

urlpatterns = [
    path("library", browsing.overview, name="library"),
    path(_ITEM, items.detail, name="library_item"),
    path(f"{_ITEM}/compare", items.compare),
    path(f"{_ITEM}/proposals/<int:number>", review.proposal_page),
]
