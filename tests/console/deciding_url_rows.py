"""Who gets what from these routes."""

from tests.url_rules import HOLDER, SIGNED_IN, Route

ROUTES = {
    "approvals/drafts": Route(SIGNED_IN, SIGNED_IN, {"decision": "approve"}),
    "connectors/approvals/<id:approval_id>/background": Route(HOLDER),
}


def things(mia, console):
    return {}
