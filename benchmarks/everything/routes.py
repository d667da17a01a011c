"""Times each route of the URL map through Django's test client, in a transaction that is rolled back."""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import time_machine
from django.db import connection
from django.test import Client, TestCase, override_settings
from django.urls import get_resolver

from benchmarks.everything.organization import Organization
from benchmarks.everything.route_rows import BETTER, ONLY_REFUSED, VARIANTS, Better
from benchmarks.everything.timing import API, PAGES, REFUSED, Timing, is_chosen, median_of
from benchmarks.web import expect
from tests.routes.calls import call_route, patterns, rolled_back, verdict
from tests.routes.rules import ASKS, OK, Route
from tests.routes.table import ROUTES

REPEAT = 5
# Of an export. `make bench-audit` times a whole one.
_STREAMED_BYTES = 100_000
_TOKENS = ("mia's token", "mia's turn", "mia's refresh token")


class Row(NamedTuple):
    name: str
    method: str
    pattern: str
    route: Route
    better: Better


def rows() -> Iterator[Row]:
    mapped = list(patterns(get_resolver()))
    expect(not (new := {*mapped} - {*ROUTES}), "a row in tests/routes/table.py for each route", new)
    expect(not (old := {*BETTER, *ONLY_REFUSED, *VARIANTS} - {*mapped}), "a route for each row", old)
    for pattern in mapped:
        better = BETTER.get(pattern, Better())
        route = replace(ROUTES[pattern], **better.route)
        for method in ("GET", "POST", "DELETE"):
            if getattr(route, method.lower()):
                yield Row(f"{method} /{pattern}", method, pattern, route, better)
        for name, query in VARIANTS.get(pattern, {}).items():
            yield Row(f"GET /{pattern}, {name}", "GET", pattern, replace(route, query=query), better)


def _caller(row: Row) -> str:
    rule = getattr(row.route, row.method.lower())
    allowed = (name for name in _TOKENS if rule.get(name, rule[...]) in (OK, ASKS))
    return row.better.caller or ("mia" if row.route.is_page else next(allowed, _TOKENS[0]))


def _read(reply: Any) -> int:
    size = 0
    for chunk in reply:
        if (size := size + len(chunk)) > _STREAMED_BYTES:
            break
    return size


def _once(acme: Organization, client: Client, row: Row) -> Timing:
    queries = 0

    def count(execute: Any, sql: str, *arguments: Any) -> Any:
        nonlocal queries
        queries += "SAVEPOINT" not in sql
        return execute(sql, *arguments)

    with time_machine.travel(acme.made_at), rolled_back(acme.google):
        caller, targets = acme.callers[_caller(row)], acme.targets | (row.better.set_up(acme) or {})
        start, cpu = time.perf_counter(), time.thread_time()
        with connection.execute_wrapper(count), TestCase.captureOnCommitCallbacks(execute=True):
            reply = call_route(client, row.method, row.pattern, caller, targets, row.route)
            size = _read(reply)
        wall, cpu = time.perf_counter() - start, time.thread_time() - cpu
    note = ""
    if (outcome := verdict(reply)) not in (OK, ASKS):
        excused = row.pattern in ONLY_REFUSED and reply.status_code < 500
        expect(excused, f"{row.name} to succeed, or a reason in route_rows.py", f"It gave: {outcome}")
        note = f"{REFUSED}: it {ONLY_REFUSED[row.pattern]}"
    return Timing(PAGES if row.route.is_page else API, wall * 1000, cpu * 1000, size, queries, note)


@override_settings(SENDS_EMAIL=True, EMAIL_BACKEND="django.core.mail.backends.dummy.EmailBackend")
def time_routes(acme: Organization, filters: list[str]) -> dict[str, Timing]:
    client = Client(enforce_csrf_checks=True, SERVER_NAME="localhost")
    return {
        row.name: median_of([_once(acme, client, row) for _ in range(1 + REPEAT)][1:])
        for row in rows()
        if is_chosen(row.name, filters)
    }
