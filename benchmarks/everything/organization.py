"""Mia's organization at one size, with the tests' people in it."""

import time
from dataclasses import dataclass

from django.conf import settings

from benchmarks.audit_rows import fill_log
from benchmarks.everything.filling import fill
from demo.google import PracticeGoogle
from demo.sample import fill_bulk
from tests import people
from tests.assistants import Assistant
from tests.routes.calls import Caller, make_callers
from tests.routes.targets import make_targets

# At the usual size.
MEMBERS, AUDIT_ROWS, MAILS, LABELS = 60, 100_000, 2_000, 30


@dataclass(frozen=True)
class Organization:
    times: int
    # When the things that rows aim at were new. Many last only minutes.
    made_at: float
    google: PracticeGoogle
    mia: people.Person
    callers: dict[str, Caller]
    # What `{name}` stands for in a row.
    targets: dict[str, str]


def build(url: str, google: PracticeGoogle, times: int) -> Organization:
    console = people.Console(url, google)
    mia = console.member("mia@acme.example", role="owner").connected()
    callers, targets = make_callers(mia, console), make_targets(mia, console)
    callers["monitor"] = Caller(token=settings.METRICS_TOKEN)
    assistant = Assistant(mia, "refreshing").allowed()
    held = mia.machine.post("/api/tools/gmail.message.send", json=people.MAIL)
    targets |= {
        "runnable_id": people.Answer.of(held).approval_id,
        "mcp_client_id": assistant.client_id,
        "mcp_refresh_token": assistant.tokens["refresh_token"],
    }
    made_at = time.time()
    labels = [mia.mailbox.add_label(f"Team {n}") for n in range(LABELS * times)]
    fill_bulk(mia.mailbox, MAILS * times)
    mia.set_labels(block=labels[::6])
    mia.set_recipients(
        " ".join(
            ["acme.example", "partner.example", "x.example", *(f"c{n}.example" for n in range(20 * times))]
        )
    )
    idle, *others = (member.pk for member in fill(MEMBERS * times, targets))
    fill_log(AUDIT_ROWS * times, mia.membership, others)
    return Organization(
        times, made_at, google, mia, callers, targets | {"idle_id": idle, "colleague_id": others[0]}
    )


def in_words(times: int) -> str:
    return (
        f"The larger organization has {MEMBERS * times:,} members and {AUDIT_ROWS * times:,} audit rows, "
        f"and its mailbox {MAILS * times:,} mails and {LABELS * times} labels."
    )
