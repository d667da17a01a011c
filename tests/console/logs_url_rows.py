"""Who gets what from the log's exports and its retention."""

from tests.url_rules import ACME, ACME_ADMINS, Route

_IN_ACME = {"organization": "{organization}"}

ROUTES = {
    "activity/export": Route(None, ACME, _IN_ACME | {"format": "jsonl"}),
    "audit/export": Route(None, ACME_ADMINS, _IN_ACME | {"format": "jsonl"}),
    "audit/retention": Route(None, ACME_ADMINS | {"admin": 403}, _IN_ACME | {"days": "90"}),
}


def things(mia, console):
    return {}
