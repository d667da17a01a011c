"""Approved sends while everything crashes. `make test-faults` runs this at full size."""

import os
import secrets
import time
from collections import Counter

import pytest

from connectors.mail.compose import MARKER_HEADER
from tests.factories import PASSWORD
from tests.fleet import installs
from tests.fleet.errands import LOST, PLANTED, UNKNOWN
from tests.fleet.leaks import leaks
from tests.fleet.storm import SEND_FAULTS, Storm

pytestmark = pytest.mark.fleet

SENDS = int(os.environ.get("TEST_FAULT_SENDS", "40"))
SEED = os.environ.get("TEST_FAULT_SEED", "1")


def mails_out(storm):
    return [(box, mail) for box in storm.boxes for mail in box.account.sent]


def settled_ledger(storm, *, seconds):
    """Once the sweeps have nothing left to find, or as it stands when the time is up."""
    deadline = time.monotonic() + seconds
    while True:
        rows = {row.id: row for row in storm.install.ledger()}
        out = {mail.parsed[MARKER_HEADER] for _, mail in mails_out(storm)}
        waiting = [
            row
            for row in rows.values()
            if row.state in {"queued", "claimed"} or (row.state == "unknown" and row.id in out)
        ]
        if not waiting or time.monotonic() > deadline:
            return rows
        time.sleep(0.5)


def check_ledger(storm, rows):
    markers = [mail.parsed[MARKER_HEADER] for _, mail in mails_out(storm)]
    assert {row.state for row in rows.values()} <= {"sent", "failed", "unknown"}
    assert sorted(markers) == sorted(row.id for row in rows.values() if row.state == "sent")
    approved = {errand.approval_id for errand in storm.errands if errand.decision == "approve"}
    assert {row.approval_id for row in rows.values()} <= approved
    # An approval is used again only after a send that surely failed.
    spent = Counter(row.approval_id for row in rows.values() if row.state != "failed")
    assert [approval for approval, count in spent.items() if count > 1] == []


def check_errand(errand, out, rows):
    """`out` is every mail with this errand's subject, with its mailbox."""
    assert len(out) <= (errand.decision == "approve"), f"Sent twice or without approval: {errand}"
    claimed = {attempt.says_sent for attempt in errand.attempts} - {None}
    assert claimed <= {mail.id for _, mail in out}, f"Wrongly told that it was sent: {errand}"
    if not out:
        return
    [(box, mail)] = out
    row = rows[mail.parsed[MARKER_HEADER]]
    assert (box, row.approval_id) == (errand.box, errand.approval_id)
    assert ([mail.parsed["To"]], mail.parsed.get_content().strip()) == (
        errand.mail["to"],
        errand.mail["body"],
    )
    # Any other error tells an agent that this call did nothing.
    sender = [attempt for attempt in errand.attempts if attempt.started <= row.created_at.timestamp()][-1]
    assert sender.answer.code in {None, UNKNOWN, LOST}, (
        f"Sent by a call that answered {sender.answer}: {errand}"
    )
    denials = [
        later.answer for later in errand.attempts if later.started >= sender.started and later.says_not_sent
    ]
    assert denials == [], f"Wrongly told that it was not sent: {errand}"


def check_nothing_leaked(install):
    login, traces = install.person.machine.login, install.traces()
    planted = [*PLANTED.values(), *install.google.issued_tokens, *install.secrets.values(), PASSWORD]
    planted += [login["accessToken"], login["refreshToken"], install.settings["RAVI_SECRET_KEY"]]
    assert leaks([install.ledger()[0].id], traces), "The scan does not see the database."
    assert leaks(planted, traces) == []
    print(f"Scanned {sum(map(len, traces.values())) / 1e6:.1f} MB for {len(planted)} planted texts")


@pytest.mark.parametrize("kind", [installs.fleet, installs.embedded], ids=["workers", "embedded"])
def test_no_mail_goes_out_twice_unapproved_or_unaccounted_for(kind, tmp_path):
    seed = str(secrets.randbelow(10**6)) if SEED == "random" else SEED
    print(f"\n{kind.__name__}: make test-faults SENDS={SENDS} SEED={seed}")
    with kind(tmp_path, RAVI_GMAIL_QUOTA_PER_MINUTE="10000000") as install:
        storm, began = Storm(install, sends=SENDS, seed=seed), time.monotonic()
        storm.run()
        # A claim takes 45 s to go stale, and the wait for the next look is as long as the send is old.
        rows = settled_ledger(storm, seconds=time.monotonic() - began + 120)

        out = mails_out(storm)
        answers = Counter(
            attempt.answer.code or "ok" for errand in storm.errands for attempt in errand.attempts
        )
        for title, counts in {
            "Decisions": Counter(errand.decision for errand in storm.errands),
            "Crashes": storm.crashes,
            "Google's faults on sends": storm.faults.happened,
            "Answers": answers,
            "Ledger": Counter(row.state for row in rows.values()),
        }.items():
            print(f"{title}: {', '.join(f'{name} {count}' for name, count in counts.most_common())}")
        print(f"Mails that went out: {len(out)}")

        for errand in storm.errands:
            check_errand(
                errand, [pair for pair in out if pair[1].parsed["Subject"] == errand.mail["subject"]], rows
            )
        check_ledger(storm, rows)
        check_nothing_leaked(install)

        assert set(storm.crashes) == set(storm.targets) and set(storm.faults.happened) == set(SEND_FAULTS)
        assert answers["ok"] and answers[LOST] and answers[UNKNOWN]
        assert len(out) >= SENDS // 2, "Too few went out for the checks to mean much."
        assert all(process.running for process in install.processes)
