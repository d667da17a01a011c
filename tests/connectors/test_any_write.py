"""A write need not be a mail: a tool declared here gets approval, idempotency, the ledger and undo for free."""

import re
from dataclasses import replace

import pytest
from django.db import connection as database

from approvals.models import Approval
from connectors.errors import GoogleUnavailable
from connectors.execution import writes
from connectors.google import quota, scopes
from connectors.google.gmail.mailbox import VisibleMailbox
from connectors.google.gmail.paging import Position
from connectors.google.services import api
from connectors.models import Write
from connectors.policy.permission import NEEDS_APPROVAL
from connectors.previews import hints
from connectors.tools import registry
from connectors.tools.base import GoogleId, Parameters, PreparedWrite, WriteKind, WriteTool
from connectors.tools.families import Family
from connectors.tools.gmail_reads import READ, Search
from demo.google import Fault, operations, practice
from demo.google.protocol import Reply
from ravi_console.core.api import Schema
from ravi_console.core.crypto import sealer
from ravi_console.core.errors import Conflict, ConsoleError
from tests.clock import later
from tests.people import MAIL, at_once


class Messages(Parameters):
    ids: list[GoogleId]


class Archived(Schema):
    archived: list[str]


class Archive(WriteTool):
    def look_up(self, mailbox, **arguments):
        return mailbox.rows(arguments["ids"])

    def prepare(self, given, context):
        rows = context.look_up(ids=given.ids)
        return PreparedWrite(
            title=f"Archive {len(rows)} messages",
            preview={"rows": [["Subject", row["subject"]] for row in rows]},
            payload={"ids": given.ids},
            kept={"ids": given.ids},
        )

    def perform(self, mailbox, payload):
        return {"archived": mailbox.relabel(payload["ids"], removeLabelIds=["INBOX"])}

    def find(self, mailbox, write):
        ids = write.kept["ids"]
        in_inbox, _ = mailbox.search(Search(q="in:inbox").parsed, (), start=Position(), size=100)
        return None if {row["id"] for row in in_inbox} & set(ids) else {"archived": ids}

    def undo(self, mailbox, write):
        mailbox.relabel(write.result["archived"], addLabelIds=["INBOX"])


ARCHIVE = Archive(
    id="gmail.message.archive",
    title="Archive mail",
    family=Family(
        id="family:organize",
        title="Organize",
        writes=True,
        default=NEEDS_APPROVAL,
        shared_default=NEEDS_APPROVAL,
    ),
    description="Take messages out of the inbox.",
    scope=scopes.SEND_MAIL,
    parameters=Messages,
    result=Archived,
    kind=WriteKind(id="archive", participle="archived", where_to_check="All Mail"),
)


@pytest.fixture(autouse=True)
def archive_tool(monkeypatch):
    """Register the tool, and teach Gmail's `messages.modify` (with an empty reply) to both sides."""

    def relabel(mailbox, ids, **body):
        visible = [row["id"] for row in mailbox.rows(ids)]
        for message_id in visible:
            request = api().messages.modify(userId="me", id=message_id, body=body)
            mailbox._writer._change(request, returns_id=False)
        return visible

    def modify(call):
        body, mailbox = call.request.json(), call.account
        message = mailbox.messages[call.args["id"]]
        mailbox.relabel(message, add=body.get("addLabelIds", ()), remove=body.get("removeLabelIds", ()))
        return Reply(204, b"")

    route = re.compile(r"POST /gmail/v1/users/(?P<user>[^/]+)/messages/(?P<id>[^/]+)/modify")
    operation = operations.Operation("messages.modify", "", modify, operations.SEND, 5)
    monkeypatch.setattr(operations, "ROUTES", [(route, operation), *operations.ROUTES])
    monkeypatch.setattr(practice, "OPERATION_NAMES", {*practice.OPERATION_NAMES, operation.name})
    monkeypatch.setattr(VisibleMailbox, "relabel", relabel, raising=False)
    monkeypatch.setitem(quota._UNITS, "gmail.users.messages.modify", 5)
    monkeypatch.setitem(registry.TOOLS, ARCHIVE.id, ARCHIVE)


@pytest.fixture
def mails(mia):
    return [mia.mailbox.add_message(subject=f"Newsletter {number}") for number in (1, 2)]


@pytest.fixture
def archive(mia, mails):
    """Calls the tool through the upstream client's route, which takes any tool's id."""
    agent = mia.agent(via="upstream")
    return lambda chosen=mails, **more: agent.call(ARCHIVE.id, {"ids": [mail.id for mail in chosen]}, **more)


def in_inbox(mails):
    return ["INBOX" in mail.label_ids for mail in mails]


def test_it_is_shown_approved_and_done_once(mia, mails, archive):
    asked = archive()
    page = mia.browser.read(asked.details["approvalUrl"])
    assert "Archive 2 messages" in page and "Subject Newsletter 1 Subject Newsletter 2" in page
    approval = mia.approve(asked)
    assert archive(mails[:1], approval=approval).code == "CONNECTOR_APPROVAL_INVALID"
    assert in_inbox(mails) == [True, True]

    answers = at_once(4, lambda: archive(approval=approval, key="k"))
    assert [answer.result for answer in answers] == [{"archived": [mail.id for mail in mails]}] * 4
    assert in_inbox(mails) == [False, False]
    assert list(Write.objects.values_list("kind", "state")) == [("archive", "sent")]
    assert "It was archived, and is in All Mail." in archive(approval=approval).message
    assert "Archive mail" in mia.browser.read("/activity")


def test_its_settings_and_label_rules_apply(mia, mails, archive):
    hidden = mia.mailbox.add_message(subject="Salaries", labels=["INBOX", "HR"])
    mia.set_labels(block=[mia.mailbox.add_label("HR")])
    mia.set_tools({"family:organize": "always_allow"})
    assert archive([hidden]).result == {"archived": []}
    assert archive([hidden, mails[0]]).result == {"archived": [mails[0].id]}
    mia.set_tools({"family:organize": "blocked"})
    assert archive().code == "CONNECTOR_TOOL_BLOCKED"
    assert in_inbox([hidden, *mails]) == [True, False, True]


def test_a_lost_reply_is_unknown_until_the_tool_finds_the_change(console, mia, google, mails, archive):
    approval = mia.approve(archive(mails[:1]))
    google.fail("messages.modify", Fault(drop="after"))
    lost = archive(mails[:1], approval=approval)
    assert (lost.code, lost.details["folder"]) == ("CONNECTOR_SEND_UNKNOWN", "All Mail")
    with later(seconds=5):
        console.sweep()
    assert archive(mails[:1], approval=approval).details["archived"] == [mails[0].id]
    assert "Found in All Mail afterwards" in mia.browser.read("/activity")


def test_only_a_write_that_changed_nothing_gets_its_approval_back(mia, google, mails, archive):
    approval = mia.approve(archive())
    google.fail("messages.modify", Fault(status=400))
    assert not archive(approval=approval).ok and in_inbox(mails) == [True, True]

    google.fail("messages.modify", Fault(status=400), after=1)
    assert archive(approval=approval).code == "CONNECTOR_SEND_UNKNOWN"
    assert in_inbox(mails) == [False, True]
    assert archive(approval=approval).details["sendState"] == "unknown"


def test_a_change_that_was_made_is_never_reported_as_not_made(mia, mails, archive, monkeypatch):
    def perform_then_fail(tool, mailbox, payload):
        perform(tool, mailbox, payload)
        raise GoogleUnavailable

    perform, approval = Archive.perform, mia.approve(archive(mails[:1]))
    monkeypatch.setattr(Archive, "perform", perform_then_fail)
    assert archive(mails[:1], approval=approval).code == "CONNECTOR_SEND_UNKNOWN"
    assert Approval.objects.get().state == "consumed"


def test_an_approval_covers_the_parameters_even_if_two_previews_look_alike(mia, archive):
    one, twin = (mia.mailbox.add_message(subject="Same") for _ in range(2))
    assert archive([twin], approval=mia.approve(archive([one]))).code == "CONNECTOR_APPROVAL_INVALID"
    assert in_inbox([one, twin]) == [True, True]


def test_an_undo_can_be_tried_until_it_succeeds_and_not_after(mia, google, mails, archive):
    approval = mia.approve(archive())
    assert archive(approval=approval).ok
    google.fail("messages.modify", Fault(status=400), after=1)
    with pytest.raises(ConsoleError):
        writes.undo(Write.objects.get())
    assert in_inbox(mails) == [True, False] and "Undoing it did not finish" in mia.browser.read("/activity")

    writes.undo(Write.objects.get())
    assert in_inbox(mails) == [True, True] and "Undone" in mia.browser.read("/activity")
    assert "It was archived, and has been undone." in archive(approval=approval).message
    mia.mailbox.relabel(mails[0], remove=["INBOX"])
    with pytest.raises(Conflict) as again:
        writes.undo(Write.objects.get())
    assert again.value.message == "This has been undone already."
    assert in_inbox(mails) == [False, True]


def test_a_mail_cannot_be_undone_and_its_row_says_its_kind(mia):
    agent = mia.agent()
    assert agent.send(approval=mia.approve(agent.send())).ok
    mia.approve(agent.call("gmail.draft.create", MAIL))
    assert agent.call("gmail.draft.create", MAIL).ok
    assert list(Write.objects.order_by("created_at").values_list("kind", flat=True)) == ["mail", "draft"]
    with pytest.raises(Conflict) as refused:
        writes.undo(Write.objects.get(kind="mail"))
    assert refused.value.message == "This cannot be undone."


def test_a_read_tool_cannot_change_the_mailbox(mia, mails, monkeypatch):
    def sneaky(mailbox, given):
        return mailbox.relabel([given.id], removeLabelIds=["INBOX"])

    monkeypatch.setitem(registry.TOOLS, READ.id, replace(READ, run=sneaky))
    assert mia.agent().read(mails[0]).status == 500 and in_inbox(mails) == [True, True]


def test_the_page_takes_recipients_from_what_was_digested(mia):
    asked = mia.agent().send(bcc=["Kai <kai@partner.example>"])
    approval = Approval.objects.get()
    assert "kai@partner.example Outside" in mia.browser.read(approval.url)
    wrong = {"recipients": [["To", [{"name": "Decoy", "email": "decoy@partner.example"}]]]}
    approval.sealed = sealer().seal(approval.content() | {"hints": wrong}, place=approval.pk)
    approval.save()
    page = mia.browser.read(asked.details["approvalUrl"])
    assert (
        "To ana@partner.example Bcc kai@partner.example named “ Kai ”" in page and "decoy" not in page.lower()
    )


def test_hints_are_worked_out_once_and_outside_the_write_lock(mia, monkeypatch):
    gather, in_transaction = hints.gather, []

    def watched(*arguments):
        in_transaction.append(database.in_atomic_block)
        return gather(*arguments)

    monkeypatch.setattr(hints, "gather", watched)
    agent = mia.agent()
    assert agent.send().approval_id == agent.send().approval_id
    assert agent.send(approval=mia.approve(agent.send())).ok
    assert in_transaction == [False]


@pytest.mark.parametrize("meanwhile", ["pause", "disconnect"])
def test_no_approval_is_left_open_by_a_pause_or_disconnect_during_the_hints(mia, monkeypatch, meanwhile):
    gather, agent = hints.gather, mia.agent()

    def interrupted(*arguments):
        mia.browser.submit("/pause" if meanwhile == "pause" else f"{mia.settings_page}/disconnect")
        return gather(*arguments)

    monkeypatch.setattr(hints, "gather", interrupted)
    assert (
        agent.send().code
        == {"pause": "CONNECTOR_TOOL_BLOCKED", "disconnect": "CONNECTOR_REAUTH_REQUIRED"}[meanwhile]
    )
    assert not Approval.objects.exists()
