"""Every route, by each method, as every kind of caller. The expectations are in table.py."""

from django.test import Client
from django.urls import get_resolver

from tests.routes.calls import call_route, make_callers, patterns, rolled_back, verdict
from tests.routes.rules import ASKS, CALLERS, MIA_BROWSER, MIA_TOKENS, OK, SIGN_IN
from tests.routes.table import DIRECTORIES, ROUTES
from tests.routes.targets import PRIVATE, make_targets


def acceptable(route, method, name):
    """Return the answers that the named caller may get from this method of the route."""
    if method == "POST" and route.is_page and name == "mia without csrf":
        return {403}
    rule = getattr(route, method.lower())
    return {rule.get(name, rule[...])} if rule else {SIGN_IN, 401, 403, 405}


def secrets_from(name, pattern, outcome, mia):
    """Return the texts of Mia's that a response to the named caller must not contain."""
    if name in MIA_BROWSER:  # Her pages say who is signed in, even when they refuse.
        return [] if outcome == OK else [PRIVATE]
    if name in MIA_TOKENS and outcome in (OK, ASKS):
        return []
    colleague = name in {"admin", "member"} and outcome == OK and pattern in DIRECTORIES
    return [PRIVATE] if colleague else [PRIVATE, mia.email]


def test_every_route_has_an_expectation():
    assert sorted(patterns(get_resolver())) == sorted(ROUTES)


def test_every_route_answers_each_caller_as_expected(console, google, mia):
    callers, targets = make_callers(mia, console), make_targets(mia, console)
    assert sorted(callers) == sorted(CALLERS)
    client, faults = Client(enforce_csrf_checks=True), []
    for pattern, route in ROUTES.items():
        for method in ("GET", "POST") if route.is_page else ("GET", "POST", "DELETE"):
            for name, caller in callers.items():
                with rolled_back(google):
                    reply = call_route(client, method, pattern, caller, targets)
                    whole = (reply.serialize_headers() + reply.getvalue()).decode()
                outcome, expected = verdict(reply), acceptable(route, method, name)
                if outcome not in expected:
                    faults.append(f"{method} /{pattern} as {name}: {outcome}, not {expected}")
                for secret in (*secrets_from(name, pattern, outcome, mia), *google.issued_tokens):
                    if secret in whole:
                        faults.append(f"{method} /{pattern} as {name} shows {secret}")
    assert not faults, "\n".join(faults)
    assert not mia.mailbox.sent and not mia.mailbox.drafts
