"""Who gets what from the log's exports and its retention."""

from tests.url_rules import ACME, ACME_ADMINS, OK, Route

_IN_ACME = {"organization": "{organization}"}


def _past_the_gate(rule):
    """The map cannot read a stream, so these name no format. test_logs.py reads the files."""
    return {caller: 400 if answer == OK else answer for caller, answer in rule.items()}


ROUTES = {
    "activity/export": Route(None, _past_the_gate(ACME), _IN_ACME),
    "audit/export": Route(None, _past_the_gate(ACME_ADMINS), _IN_ACME),
    "audit/retention": Route(None, ACME_ADMINS | {"admin": 403}, _IN_ACME | {"days": "90"}),
}


def things(mia, console):
    return {}
