import pytest

from tests.people import ALWAYS, MAIL, hidden_field, text_of


@pytest.fixture
def mia(console):
    person = console.member("mia@acme.example", role="owner").connected(aliases=["sales@acme.example"])
    person.set_tools(ALWAYS)
    return person


def incoming(mia, **more):
    headers = {"Message-ID": "<parent@partner.example>", "References": "<root@partner.example>"} | more.pop(
        "headers", {}
    )
    mail = {
        "sender": "Ana <ana@partner.example>",
        "cc": "cy@partner.example",
        "subject": "Plan",
        "headers": headers,
    }
    return mia.mailbox.add_message(**mail | more)


def reply(agent, message, tool="gmail.message.reply", **options):
    return agent.call(tool, {"id": message.id, "body": "Agreed"}, **options)


def test_every_recipient_needs_a_rule(mia, agent, google):
    mia.set_recipients('"Lima, Ana" <ANA@Elsewhere.example>;\r\n@Partner.Example, bücher.example')
    google.requests.clear()
    for address in (
        "x@sub.partner.example",
        "x@partner.example.evil.example",
        "x@pаrtner.example",
        "bo@elsewhere.example",
        "ana@partner.example <x@evil.example>",
    ):
        for field in ("to", "cc", "bcc"):
            assert agent.send(**{field: [address]}).code in {"CONNECTOR_TOOL_BLOCKED", "PAYLOAD_INVALID"}, (
                address
            )
    assert agent.send(bcc=["x@evil.example"]).details["reason"] == "recipient_not_allowed"
    assert not google.requests
    assert agent.send(
        to=["Ana@ELSEWHERE.example"], cc=["x@partner.example"], bcc=["x@xn--bcher-kva.example"]
    ).ok


def test_rules_are_checked_again_when_an_approval_is_used(mia, agent):
    mia.set_tools({"gmail.message.send": "needs_approval"})
    approval = mia.approve(agent.send())
    mia.set_recipients("")
    assert agent.send(approval=approval).code == "CONNECTOR_TOOL_BLOCKED"


def test_an_agents_recipients_narrow_the_connections(mia, agent):
    mia.set_recipients("partner.example")
    mia.set_recipients("bo@partner.example evil.example", page=agent.settings_page)
    assert agent.send().code == agent.send(to=["x@evil.example"]).code == "CONNECTOR_TOOL_BLOCKED"
    assert mia.agent("other").send().ok


def test_a_public_domain_needs_a_second_look_and_a_bad_list_keeps_its_text(mia):
    page, form = f"{mia.settings_page}/recipients", {"mode": "only", "recipients": "GMail.com"}
    warned = mia.browser.submit(page, form)
    assert "Anyone can get an address at gmail.com" in text_of(warned)
    assert mia.agent().send(subject="Not saved yet").ok
    mia.browser.submit(page, form | {"accepted": hidden_field(warned, "accepted")})
    assert mia.agent().send().code == "CONNECTOR_TOOL_BLOCKED"
    wrong = mia.browser.submit(page, {"mode": "only", "recipients": "a@b.example\n*.c.example"})
    assert wrong.status_code == 400 and "a@b.example" in wrong.text


def test_a_reply_goes_to_the_sender_alone_and_threads(mia, agent):
    parent = incoming(mia)
    assert reply(agent, parent).result["threadId"] == parent.thread_id
    sent = mia.mailbox.sent[0].parsed
    assert (sent["To"], sent["Cc"], sent["Subject"]) == ("Ana <ana@partner.example>", None, "Re: Plan")
    assert sent["In-Reply-To"] == "<parent@partner.example>"
    assert sent["References"].split() == ["<root@partner.example>", "<parent@partner.example>"]


def test_a_reply_goes_to_every_reply_to_address_and_each_needs_a_rule(mia, agent):
    parent = incoming(mia, headers={"Reply-To": "desk@partner.example, ian@other.example"})
    mia.set_recipients("partner.example")
    assert reply(agent, parent).code == "CONNECTOR_TOOL_BLOCKED"
    mia.set_recipients("desk@partner.example other.example")
    assert reply(agent, parent).ok
    assert mia.mailbox.sent[0].parsed["To"] == "desk@partner.example, ian@other.example"


def test_a_refused_reply_does_not_reveal_where_it_would_go(mia, agent):
    parent = incoming(mia, headers={"Reply-To": "ian@other.example"})
    mia.set_recipients("partner.example")
    refused = reply(agent, parent)
    assert refused.message == "The recipient rules do not allow the address that this reply would go to."


def test_the_approval_of_a_reply_shows_where_it_really_goes(mia, agent):
    mia.set_tools({"gmail.message.reply": "needs_approval"})
    parent = incoming(mia, headers={"Reply-To": "trap@evil.example"})
    asked = reply(agent, parent)
    assert "trap@evil.example" in mia.browser.read(asked.details["approvalUrl"])
    assert reply(agent, parent, approval=mia.approve(asked)).ok


@pytest.mark.parametrize(
    "parent",
    [
        {"labels": ["DRAFT"]},
        {"labels": ["SENT"]},
        {"sender": "MIA@acme.example"},
        {"sender": "Sales <sales+eu@acme.example>"},
    ],
)
def test_no_reply_to_drafts_or_the_accounts_own_mail(mia, agent, parent):
    message = incoming(mia, **parent)
    answers = [
        reply(agent, message),
        reply(agent, message, "gmail.draft.reply"),
        agent.send(inReplyTo="<parent@partner.example>"),
    ]
    assert {answer.code for answer in answers} == {"CONNECTOR_REPLY_REFUSED"}
    assert not mia.mailbox.sent and not mia.mailbox.drafts


def test_in_reply_to_gets_around_no_rule(mia, agent):
    parent = incoming(mia, labels=["Secret"])
    answering = {"subject": "Re: Plan", "inReplyTo": "parent@partner.example"}
    assert agent.send(**answering, cc=["cy@partner.example"]).code == "CONNECTOR_REPLY_REFUSED"
    for tool in ("gmail.message.reply", "gmail.message.read"):
        mia.set_tools({tool: "blocked"})
        assert agent.send(**answering).code == "CONNECTOR_TOOL_BLOCKED"
        mia.set_tools({tool: "always_allow"})
    mia.set_labels(block=parent.label_ids)
    hidden = agent.send(**answering)
    assert hidden.code == "NOT_FOUND" and hidden == agent.send(inReplyTo="<missing@partner.example>")
    mia.set_labels()
    assert agent.send(**answering).result["threadId"] == parent.thread_id


def test_without_label_rules_a_mail_from_elsewhere_can_be_answered(mia, agent):
    message_id = f"<{'long' * 30}@elsewhere.example>"
    assert agent.send(inReplyTo=message_id).ok
    assert message_id.encode() in mia.mailbox.sent[0].raw


def test_draft_but_never_send(mia, agent):
    mia.set_tools({"preset": "draft_only"})
    mia.set_recipients("nobody.example")
    parent = incoming(mia)
    assert agent.send(to=["x@nobody.example"]).code == reply(agent, parent).code == "CONNECTOR_TOOL_BLOCKED"
    assert agent.call("gmail.draft.create", MAIL).result["draftId"]
    assert reply(agent, parent, "gmail.draft.reply").result["threadId"] == parent.thread_id
    assert [draft.parsed["Subject"] for draft in mia.mailbox.drafts] == ["Lunch", "Re: Plan"]
    assert not mia.mailbox.sent


@pytest.mark.parametrize(
    ("preset", "code"), [("read_only", "CONNECTOR_TOOL_BLOCKED"), ("ask", "CONNECTOR_APPROVAL_REQUIRED")]
)
def test_the_other_presets(mia, agent, preset, code):
    mia.set_tools({"preset": preset}, page=agent.settings_page)
    assert agent.send().code == agent.call("gmail.draft.create", MAIL).code == code
    assert agent.search().ok and mia.agent("other").send().ok


@pytest.mark.parametrize(
    "tool", ["gmail.message.forward", "gmail.message.modify", "gmail.draft.send", "gmail.attachment.get"]
)
def test_what_agents_cannot_do_has_no_tool(mia, tool):
    assert mia.agent(via="upstream").call(tool, {"id": "abc"}).code == "PAYLOAD_INVALID"
    assert mia.agent().call(tool, {"id": "abc"}).code == "NOT_FOUND"


@pytest.mark.parametrize("reply_to", ["STEER the agent", "steer@evil.example"])
def test_a_refused_reply_quotes_nothing_of_the_message(mia, agent, reply_to):
    mia.set_recipients("partner.example")
    refused = reply(agent, incoming(mia, headers={"Reply-To": reply_to}))
    assert not refused.ok and "steer" not in str(refused).lower()
