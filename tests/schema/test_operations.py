"""No request to an operation of /api/schema gets a 500 or goes unanswered. Run by `make test-schema`.

schemathesis makes requests that fit the schema and requests that do not. Then each value of those that
were accepted is replaced, one at a time, by what SQLite stores and PostgreSQL refuses. All of these are
rolled back, so that "already answered" hides nothing. Last, the generated ones go over HTTP and stay.
"""

import contextlib
import json
import os
import re
import time
from collections import Counter
from dataclasses import dataclass, replace
from urllib.parse import quote, urlencode

import pytest
from django.core.cache import cache
from django.db import connection
from django.test import Client
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable

from tests.bad_input import NUMBERS, TEXTS, encoded, sample, shortened, spoiled
from tests.chats import ChatTurn, link
from tests.machines.fleet import id_of
from tests.people import context_header
from tests.requests.wire import report
from tests.routes.calls import rolled_back
from tests.routes.table import ROUTES
from tests.routes.targets import filled, make_targets

pytestmark = pytest.mark.skipif(not os.environ.get("RAVI_TEST_SCHEMA"), reason="Run `make test-schema`.")

EXAMPLES = int(os.environ.get("TEST_SCHEMA_EXAMPLES") or 10)
SEED = int(os.environ.get("TEST_SCHEMA_SEED") or 0)
ONLY = os.environ.get("TEST_SCHEMA_ONLY", "")
SLOWEST_SECONDS = 10
NO_ACCOUNT = b"connector_unavailable"
# The first ends the login, and the others are long polls.
LEFT_OUT = {"POST /api/cli/auth/logout", "POST /api/work/poll", "GET /api/cli/library/requests/{request_id}"}
# These go last, because they take away what other operations need.
TAKES_AWAY = re.compile(r"^DELETE |/(revoke|restrict|unlink|unpin|cancel|finish|disable)\b")
NEEDS_A_CHAT = {"/api/turn/link", "/cli/agent-exec"}
# Where the body in tests/routes/table.py would be refused or cut short.
BODIES = {
    "/api/cli/auth/exchange": {"installation": {"name": "new", "machineFingerprint": "f" * 43}},
    "/api/cli/auth/install": {"installation": {"name": "new", "machineFingerprint": "f" * 43}},
    "/api/cli/library/requests": {"to": {"installationId": "{colleagues_machine}", "agentId": "billing"}},
}
RECORDS_THE_CONTEXT = {"POST /api/crons", "POST /api/cli/library/requests", "GET /api/explain"}
RECORDS_THE_CONTEXT |= {"POST /api/tools/gmail.message.send", "POST /api/tools/gmail.message.list"}
_AGENT = {"agentId": "desk", "agentDisplayName": "Desk", "sessionName": "main", "turnKey": "a" * 64}
CONTEXTS = [
    _AGENT
    | {"speaker": {"kind": "automation"}, "conversation": "dm", "routine": {"kind": "cron", "id": "1"}},
    _AGENT
    | {"speaker": {"kind": "contact", "contactId": "ct_mia", "consoleUserId": ""}, "conversation": "dm"},
]
ROUTE_OF = {"/" + re.sub(r"<\w+:(\w+)>", r"{\1}", pattern): route for pattern, route in ROUTES.items()}


@dataclass(frozen=True)
class Call:
    path: dict
    query: dict
    headers: dict
    body: object
    context: dict | None = None


def unstorable(value):
    if isinstance(value, dict | list | bool):
        return []
    return NUMBERS if isinstance(value, int | float) else TEXTS


class Operation:
    def __init__(self, described, document, mia, token, targets):
        self.described, self.document, self.mia, self.token = described, document, mia, token
        self.label, self.method, self.client = described.label, described.method.upper(), Client()
        self.client.raise_request_exception = False
        self.statuses, self.faults, self.accepted, self.generated, self.sent = Counter(), [], [], [], set()
        route = ROUTE_OF[described.path]
        ids, self.is_form = targets | filled(route.path, targets), route.form is not None
        better = {name: filled(part, targets) for name, part in BODIES.get(described.path, {}).items()}
        self.real = Call(
            {name: ids[name] for name in re.findall(r"{(\w+)}", described.path)},
            filled(route.query, targets),
            {},
            filled(route.form or route.json, targets) | better if self.method == "POST" else None,
        )

    def on_the_wire(self, call):
        path = self.described.path.format_map({k: quote(encoded(v), safe="") for k, v in call.path.items()})
        query = urlencode({name: encoded(value) for name, value in call.query.items()})
        # Other characters cannot be sent in a header.
        headers = {quote(k): re.sub(r"[^!-~\xa1-\xff]", "", str(v)) for k, v in call.headers.items()}
        if call.context:
            headers["X-Ravi-Exec-Context"] = context_header(**call.context)
        body, kind = call.body, "application/json"
        if self.is_form and isinstance(body, dict):
            body = urlencode({name: encoded(value) for name, value in body.items()})
            kind = "application/x-www-form-urlencoded"
        elif not isinstance(body, bytes):
            body = "" if body is None else json.dumps(body)
        return (
            f"{path}?{query}",
            body,
            headers | {"Authorization": f"Bearer {self.token}", "Content-Type": kind},
        )

    def judge(self, call, reply, started):
        self.statuses[reply.status_code] += 1
        # The upstream client's routes say 503 for an account that is not there.
        failed = reply.status_code >= 500 and not (reply.status_code == 503 and NO_ACCOUNT in reply.content)
        if failed or time.monotonic() - started > SLOWEST_SECONDS:
            self.faults.append(f"{self.label}: {reply.status_code if failed else 'slow'}: {shortened(call)}")
            print(self.faults[-1])

    def attempt(self, call):
        if repr(call) in self.sent:
            return
        self.sent.add(repr(call))
        (url, body, headers), started = self.on_the_wire(call), time.monotonic()
        with rolled_back(self.mia.console.google):
            reply = self.client.generic(self.method, url, body, headers.pop("Content-Type"), headers=headers)
        self.judge(call, reply, started)
        if reply.status_code < 300 or reply.status_code == 409:
            self.accepted.append(call)

    def send(self, call):
        (url, body, headers), started = self.on_the_wire(call), time.monotonic()
        cache.clear()  # The rate limits.
        reply = self.mia.machine.request(self.method, url, data=body, headers=headers, allow_redirects=False)
        self.judge(call, reply, started)

    def generate(self, mode):
        declared = {each.name for each in self.described.headers}

        @seed(SEED)
        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(self.described.as_strategy(generation_mode=mode))
        def run(case):
            body = case.body if isinstance(case.body, dict | list | str | int | float | bytes) else None
            headers = {name: value for name, value in (case.headers or {}).items() if name in declared}
            calls = [made := Call(self.real.path, dict(case.query or {}), headers, body)]
            if case.path_parameters:
                calls.append(replace(made, path=self.real.path | dict(case.path_parameters)))
            if isinstance(body, dict) and self.real.body:
                calls.append(replace(self.real, body=body | self.real.body))
            self.generated += [call for call in calls if call not in self.generated]

        with contextlib.suppress(Unsatisfiable):  # Some operations take nothing that could be wrong.
            run()

    def with_one_more_field(self):
        if self.label in RECORDS_THE_CONTEXT:
            yield from (replace(self.real, context=context) for context in CONTEXTS)
        for part in ("query", "headers"):
            for each in getattr(self.described, part):
                if each.name != "Authorization":
                    value = sample(each.definition.get("schema", {}), self.document)
                    yield replace(self.real, **{part: {each.name: value} | getattr(self.real, part)})
        definition = self.document["paths"][self.described.path][self.method.lower()]
        for content in definition.get("requestBody", {}).get("content", {}).values():
            for name, value in sample(content["schema"], self.document).items():
                known = self.real.body.get(name, value)
                for choice in (value | known if isinstance(value, dict) else known or value, None):
                    yield replace(self.real, body=self.real.body | {name: choice})

    def explore(self, modes):
        for mode in modes:
            self.generate(mode)
        fuller = [self.real, *self.with_one_more_field()]
        for call in (*fuller, *self.generated):
            self.attempt(call)
        done = set()
        for call in (*(call for call in fuller if call in self.accepted), *fuller):
            parts = {part: value for part, value in vars(call).items() if value}
            new = [
                (where, bad)
                for where, bad in spoiled(parts, unstorable)
                if where[0] in parts and where not in done
            ]
            done.update(where for where, _ in new)
            for _, bad in new:
                self.attempt(replace(call, **bad))


def targets_of(mia, console):
    targets, colleague = make_targets(mia, console), console.member("cleo@acme.example")
    link(mia, "ct_mia", mia)
    report(colleague.machine, "billing")
    form = {"user_code": targets["user_code"], "organization": targets["organization"], "decision": "approve"}
    mia.browser.submit("/cli/authorize", form)
    return targets | {"own_token": "none", "colleagues_machine": id_of(colleague.machine)}


def test_no_request_gets_a_500_or_hangs(console, mia):
    import schemathesis

    targets, document = targets_of(mia, console), mia.machine.get("/api/schema").json()
    described = [found.ok() for found in schemathesis.openapi.from_dict(document).get_all_operations()]
    assert LEFT_OUT.issubset(each.label for each in described)
    login, chat = mia.machine.login["accessToken"], ChatTurn(mia, contact="ct_mia").opened["token"]
    operations = [
        Operation(each, document, mia, chat if each.path in NEEDS_A_CHAT else login, targets)
        for each in described
        if each.label not in LEFT_OUT and re.search(ONLY, each.label)
    ]
    for operation in operations:
        operation.explore(schemathesis.GenerationMode)
        print(operation.label, dict(sorted(operation.statuses.items())))
    for operation in sorted(operations, key=lambda each: bool(TAKES_AWAY.search(each.label))):
        for call in (*operation.generated, operation.real):
            operation.send(call)
    sent = sum(operation.statuses.total() for operation in operations)
    print(f"{sent} requests to {len(operations)} operations on {connection.vendor}, with seed {SEED}")
    assert mia.machine.get("/api/cli/me").ok, "The login ended on the way."
    faults = [fault for operation in operations for fault in operation.faults]
    assert not faults, "\n".join(faults)
