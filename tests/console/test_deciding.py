"""The approval page's hints, notes with a denial, drafts decided together, and the caps."""

import re

import pytest
from django.core import serializers

from agents_directory.turns.models import ReadTrace
from agents_directory.work.queue import KINDS
from approvals import limits
from approvals.errors import DeniedWithNote
from approvals.models import Approval
from connectors.access.errors import about_shared_account
from connectors.models import Familiar
from connectors.previews import hints, spelling
from organizations import models as organizations
from ravi_cli.runtime.daemon import wakeups
from ravi_cli.runtime.daemon.turn_request import Request
from tests.clock import later
from tests.factories import WorkFactory
from tests.people import MAIL, hidden_field, text_of

NOTE = "Shorter, and leave out {the} <figures>"


def page_of(person, asked):
    return person.browser.read(asked.details["approvalUrl"])


def deny(person, asked, note):
    page = person.browser.get(asked.details["approvalUrl"])
    form = {"digest": hidden_field(page, "digest"), "decision": "deny", "note": note}
    return person.browser.submit(page.url, form)


@pytest.mark.parametrize(
    ("domain", "alike"),
    [
        ("partner.co", True),
        ("parnter.com", True),
        ("partnerr.com", True),
        ("part-ner.co.uk", True),
        ("pаrtnеr.com".encode("idna").decode(), True),
        ("login.partner.github.io", True),
        ("partnre.ne.jp", True),
        ("printer.com", False),
        ("xn--.com", False),
    ],
)
def test_what_resembles_a_domain(domain, alike):
    assert bool(spelling.near(domain) & spelling.near("partner.com")) == alike


@pytest.mark.parametrize(
    "target", ["https://bank.com@evil.example:8/a", "HTTP://Evil.example\\@bank.com", "evil.example/?a@b"]
)
def test_a_links_host_is_where_a_browser_would_go(target):
    assert hints.host_of(target) == "evil.example"


def test_the_page_points_out_what_is_unusual(mia):
    agent = mia.agent()
    first, second = agent.send(), agent.send(subject="Other")
    assert "ana@partner.example Outside Never approved before" in page_of(mia, first)
    mia.approve(first)
    assert agent.send().ok
    assert agent.send(subject="Other").approval_id == second.approval_id, "hints are not in the digest"
    again = page_of(mia, agent.send())
    assert "An identical mail was already sent" in again and "Never approved" not in again
    assert "partner" not in serializers.serialize("json", Familiar.objects.all())

    to = ["a@partnre.example", "b@acrne.example", "c@eu.partner.example", "d@acme.example"]
    shown = page_of(mia, agent.send(to=to, body="See https://acme.example.evil.test/x?d=1.\u200b Bye"))
    for expected in (
        "a@partnre.example Outside Never approved before Look-alike Resembles a domain that you approved",
        "b@acrne.example Outside Never approved before Look-alike Resembles acme.example",
        "c@eu.partner.example Outside Never approved before d@acme.example Never approved before",
        "Where its links go acme.example.evil.test Look-alike",
        "1 invisible character",
    ):
        assert expected in shown


def test_what_was_read_and_answered_is_fetched_live(mia, console):
    question = mia.mailbox.add_message(subject="<i>Figures</i>", body="Send me the zebra numbers")
    mia.mailbox.add_message(subject="Zebra news", body="zebra")
    agent = mia.agent()
    assert agent.search("zebra").ok and agent.read(question).ok
    asked = agent.call("gmail.message.reply", {"id": question.id, "body": "No."})
    first_paint, url = page_of(mia, asked), asked.details["approvalUrl"] + "/background"
    assert "Read a message Search mail" in first_paint and "Zebra news" not in first_paint
    shown = mia.browser.read(url)
    for expected in ("Send me the zebra numbers", "<i>Figures</i> Opened", "Zebra news Seen in a search"):
        assert expected in shown
    kept = serializers.serialize("json", ReadTrace.objects.all()) + str(Approval.objects.get().content())
    assert "zebra" not in kept.lower()

    ReadTrace.objects.update(connection_id="c_anothers")
    asked = agent.send()
    assert "someone else’s" in page_of(mia, asked)
    assert "none to show" in mia.browser.read(asked.details["approvalUrl"] + "/background")
    with later(days=2):
        console.sweep()
    assert not ReadTrace.objects.exists()


def test_a_note_reaches_the_agent_and_is_erased(mia, agent, console, monkeypatch):
    asked = agent.send()
    assert f"Your note {NOTE}" in text_of(deny(mia, asked, NOTE + "\r\n\x1b"))
    woken = KINDS["approval"].start(
        WorkFactory.build(subject=asked.approval_id, machine=mia.membership.machines.get())
    )
    monkeypatch.setattr(wakeups.turns, "past_request", lambda key: Request("desk", "main", "Write to Ana"))
    assert NOTE in wakeups.request_for(woken).text
    denied = agent.send()
    assert denied.code == "CONNECTOR_APPROVAL_DENIED" and NOTE in denied.message
    assert "figures" not in serializers.serialize("json", organizations.AuditEvent.objects.all())
    with later(days=2):
        console.sweep()
    assert Approval.objects.get().note() == ""


def test_a_managers_note_is_passed_on():
    told = about_shared_account(DeniedWithNote.saying(NOTE, "ap_1")).describe()
    assert NOTE in told["message"] and "manager" in told["chatLine"] and "note" in told["suggestedAction"]


def test_drafts_are_approved_together_each_by_its_digest(mia):
    agent = mia.agent()
    mia.set_tools({"gmail.draft.create": "needs_approval"})
    drafts = [agent.call("gmail.draft.create", MAIL | {"body": f"Draft {n}"}) for n in range(3)]
    send = Approval.objects.get(pk=agent.send().approval_id)
    assert "Review 3 drafts together" in mia.browser.read("/connectors/waiting")
    page = mia.browser.get("/approvals/drafts")
    assert all(f"Draft {n}" in page.text for n in range(3)) and send.pk not in page.text
    (one, digest), (two, _), _ = re.findall(r'name="(draft:\w+)" value="(\w+)"', page.text)
    form = {one: digest, two: digest, f"draft:{send.pk}": send.digest, "decision": "approve"}
    shown = text_of(mia.browser.submit("/approvals/drafts", form))
    assert "Approved 1 draft." in shown and "Left out 2 drafts" in shown
    assert Approval.objects.get(state="approved").pk == drafts[0].approval_id


def test_waiting_requests_are_capped(mia, monkeypatch):
    monkeypatch.setattr(limits, "PER_AGENT", 2)
    agent = mia.agent()
    first, _, third = (agent.send(subject=str(n)) for n in range(3))
    assert (third.code, third.status, third.details["limit"]) == ("CONNECTOR_APPROVAL_LIMIT", 429, 2)
    assert "Too many requests are already waiting" in mia.browser.read("/activity")
    assert agent.send(subject="0").approval_id == first.approval_id
    assert mia.agent("other").send().code == "CONNECTOR_APPROVAL_REQUIRED"
    Approval.objects.filter(pk=first.approval_id).update(for_guest=True)
    assert agent.send(subject="2").code == "CONNECTOR_APPROVAL_REQUIRED", "guests are counted apart"
