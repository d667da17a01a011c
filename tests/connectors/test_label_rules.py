import pytest

from tests.people import ALWAYS, context_header

MAIL = {
    "work": ["Work"],
    "nested": ["Work/Projects"],
    "workshop": ["Workshop"],
    "work and hr": ["Work", "HR"],
    "pay": ["INBOX", "HR/Pay"],
    "inbox": ["INBOX", "UNREAD", "STARRED", "IMPORTANT"],
    "archived": [],
    "chat": ["CHAT", "Work"],
}


@pytest.fixture
def labels(mia):
    ids = {
        name: mia.mailbox.add_label(name) for name in ("Work", "Work/Projects", "Workshop", "HR", "HR/Pay")
    }
    mia.mail = {
        subject: mia.mailbox.add_message(subject=subject, labels=names) for subject, names in MAIL.items()
    }
    return ids


def readable(mia, agent):
    """By search and by id, which must agree."""
    found = set(agent.subjects())
    assert found == {subject for subject, message in mia.mail.items() if agent.read(message).ok}
    return found


def restrict(mia, **body):
    return mia.machine.post(f"/api/connectors/{mia.connection_id}/restrict", json=body)


@pytest.mark.parametrize(
    ("only", "block", "expected"),
    [
        (None, [], set(MAIL) - {"chat"}),
        (None, ["HR"], {"work", "nested", "workshop", "inbox", "archived"}),
        (["Work"], [], {"work", "nested", "work and hr"}),
        (["Work"], ["HR", "Work/Projects"], {"work"}),
        (["INBOX", "Work/Projects"], ["HR"], {"inbox", "nested"}),
        (["HR/Pay"], ["HR"], set()),
        (["UNREAD", "STARRED", "IMPORTANT"], [], set()),
        ([], [], set()),
    ],
)
def test_what_a_rule_lets_through(mia, agent, labels, only, block, expected):
    mia.set_labels(
        only=only and [labels.get(name, name) for name in only], block=[labels[name] for name in block]
    )
    assert readable(mia, agent) == expected


def test_a_hidden_message_thread_or_label_answers_as_a_missing_one(mia, agent, labels):
    mia.set_labels(only=[labels["Work"]])
    mia.set_tools(ALWAYS)
    hidden = mia.mail["pay"]
    for tool, more in [
        ("gmail.message.read", {}),
        ("gmail.message.read", {"format": "metadata"}),
        ("gmail.thread.read", {}),
        ("gmail.message.reply", {"body": "Hi"}),
        ("gmail.draft.reply", {"body": "Hi"}),
    ]:
        answers = [agent.call(tool, {"id": i, **more}) for i in (hidden.id, "00000000deadbeef", "not-hex")]
        assert answers[0].code == "NOT_FOUND" and answers[0] == answers[1] == answers[2]
    assert [label["name"] for label in agent.call("gmail.label.list").result["labels"]] == [
        "Work",
        "Work/Projects",
    ]

    def asked():
        return [
            agent.search("label:HR"),
            agent.search("-label:hr"),
            agent.search(labelIds=["HR"]),
            agent.search(labelIds=[labels["HR"]]),
        ]

    while_hidden = asked()
    mia.mailbox.delete_label(labels["HR"])
    assert asked() == while_hidden


def test_allowing_goes_message_by_message_in_a_conversation(mia, agent, labels):
    thread = mia.mail["pay"].thread_id
    mia.mailbox.add_message(subject="Re: pay", body="Visible answer", labels=["Work"], thread_id=thread)
    mia.set_labels(only=[labels["Work"]])
    result = agent.call("gmail.thread.read", {"id": thread}).result
    assert [message["body"]["text"] for message in result["messages"]] == ["Visible answer"]


def test_an_agents_rule_narrows_the_connections(mia, agent, labels):
    mia.set_labels(block=[labels["HR"]])
    mia.set_labels(only=[labels["Work"], labels["HR"]], page=agent.settings_page)
    assert readable(mia, agent) == {"work", "nested"}
    assert readable(mia, mia.agent("other")) == {"work", "nested", "workshop", "inbox", "archived"}


def test_renaming_an_allowed_label_keeps_its_mail_and_adopts_no_other(mia, agent, labels):
    mia.set_labels(only=[labels["Work"]])
    mia.mailbox.delete_label(labels["HR"])
    mia.mailbox.rename_label(labels["Work"], "HR")
    mia.mailbox.rename_label(labels["Work/Projects"], "HR/Projects")
    mia.mailbox.rename_label(labels["Workshop"], "Work")
    assert readable(mia, agent) == {"work", "nested", "work and hr"}


def test_a_new_label_is_allowed_only_if_it_is_made_under_an_allowed_one(mia, agent, labels):
    mia.set_labels(only=[labels["Work"]], block=[labels["HR"]])
    mia.mail |= {name: mia.mailbox.add_message(subject=name, labels=[name]) for name in ("Work/New", "New")}
    assert readable(mia, agent) == {"work", "nested", "Work/New"}
    mia.mailbox.rename_label(mia.mail["New"].label_ids[0], "Work/Moved")
    assert readable(mia, agent) == {"work", "nested", "Work/New"}
    assert "Moved under an allowed label" in mia.browser.read(f"{mia.settings_page}/labels")


def test_deleting_the_only_allowed_label_allows_nothing(mia, agent, labels):
    mia.set_labels(only=[labels["Workshop"]])
    mia.mailbox.delete_label(labels["Workshop"])
    mia.mail["again"] = mia.mailbox.add_message(subject="again", labels=["Workshop"])
    assert readable(mia, agent) == set()


def test_a_blocked_label_stays_blocked_wherever_it_moves(mia, agent, labels):
    mia.set_labels(block=[labels["HR"]])
    mia.mailbox.rename_label(labels["HR/Pay"], "Pay")
    mia.mailbox.rename_label(labels["HR"], "People")
    mia.mail |= {name: mia.mailbox.add_message(subject=name, labels=[name]) for name in ("People/New", "HR")}
    assert readable(mia, agent) == {"work", "nested", "workshop", "inbox", "archived"}
    assert "stays blocked" in mia.browser.read(f"{mia.settings_page}/labels")


def test_deleting_a_blocked_label_pauses_reading_until_its_holder_has_looked(mia, agent, labels):
    mia.set_labels(block=[labels["HR"]])
    mia.mailbox.delete_label(labels["HR/Pay"])
    for answer in (agent.search(), agent.read(mia.mail["pay"]), agent.read("00000000deadbeef")):
        assert (answer.code, answer.details["reason"]) == ("CONNECTOR_TOOL_BLOCKED", "labels_changed")
    assert "Reading is paused" in mia.browser.read(mia.settings_page)
    assert "HR/Pay was blocked and has been deleted" in mia.browser.read(f"{mia.settings_page}/labels")
    mia.set_labels(block=[labels["HR"]])
    assert agent.search().ok


def test_labels_that_gmails_search_confuses_are_still_told_apart(mia, agent, labels):
    mia.mail |= {
        name: mia.mailbox.add_message(subject=name, labels=[name])
        for name in ("Work Projects", "HR-Pay", 'R&D "x" (a|b)')
    }
    odd = mia.mail['R&D "x" (a|b)'].label_ids[0]
    mia.set_labels(only=[labels["Work"], odd, mia.mail["HR-Pay"].label_ids[0]], block=[labels["HR"]])
    assert readable(mia, agent) == {"work", "nested", "HR-Pay", 'R&D "x" (a|b)'}


def test_spam_and_trash_come_only_when_asked_for(mia, agent, labels):
    mia.mailbox.add_message(subject="binned", labels=["TRASH", "Work"])
    mia.mailbox.add_message(subject="junk", labels=["SPAM"])
    mia.set_labels(only=[labels["Work"], "SPAM"], block=[labels["HR"]])
    assert set(agent.subjects()) == {"work", "nested"}
    assert set(agent.subjects("in:anywhere")) == {"work", "nested", "binned", "junk"}
    assert agent.subjects(labelIds=["spam"]) == ["junk"]


def test_rules_cost_no_round_trip(mia, labels, google):
    for number in range(60):
        mia.mailbox.add_message(subject=str(number), labels=["Work" if number % 2 else "HR"])
    mia.set_labels(only=[labels["Work"], "INBOX"], block=[labels["HR"]])
    agent = mia.agent()
    agent.search()  # The first call lists the blocked label.
    google.requests.clear()
    assert agent.read(mia.mail["work"]).ok and len(google.requests) == 1
    assert len(agent.subjects()) == 25 and len(google.requests) == 3


def test_the_preview_shows_unsaved_choices_and_saves_nothing(mia, labels):
    form = {"mode": "only", f"label:{labels['Work/Projects']}": "allow", "preview": ""}
    page = mia.browser.submit(f"{mia.settings_page}/labels", form).text
    assert "<bdi>nested</bdi>" in page and "<bdi>archived</bdi>" not in page
    assert "archived" in mia.agent().subjects()


def test_allowing_labels_while_every_label_is_chosen_is_questioned(mia, labels):
    reply = mia.browser.submit(
        f"{mia.settings_page}/labels", {"mode": "every", f"label:{labels['Work']}": "allow"}
    )
    assert reply.status_code == 400 and "while Every label was chosen" in reply.text


def test_restrict_narrows_at_once_and_never_widens(mia, labels):
    agent = mia.agent()
    assert restrict(mia, onlyLabels=["work", "Inbox"], onlyTo=["Partner.example"]).json()["changed"]
    assert restrict(mia, blockLabels=["HR"]).ok
    assert readable(mia, agent) == {"work", "nested", "inbox"}
    for wider in (
        {"onlyLabels": ["Workshop"]},
        {"onlyTo": ["other.example"]},
        {"onlyLabels": ["HR/Pay"], "agent": "desk"},
    ):
        assert restrict(mia, **wider).json()["error"]["code"] == "CONNECTOR_WIDENING_REFUSED"
    assert restrict(mia, agent="desk", onlyLabels=["Work / Projects"], onlyTo=["ana@partner.example"]).ok
    assert restrict(mia, agent="desk", onlyLabels=["Work"]).status_code == 403
    assert readable(mia, agent) == {"nested"}
    assert readable(mia, mia.agent("other")) == {"work", "nested", "inbox"}


def test_restrict_tells_no_hidden_label_from_a_missing_one(mia, labels):
    assert restrict(mia, blockLabels=["Typo"]).status_code == 404
    assert restrict(mia, onlyLabels=["Starred"]).status_code == 400
    restrict(mia, onlyLabels=["Work"])
    for option in ("onlyLabels", "blockLabels"):
        hidden, missing = (
            restrict(mia, **{option: [name]}).text.replace(name, "X") for name in ("Workshop", "Absent")
        )
        assert hidden == missing


def test_the_consoles_own_mail_and_account_links_are_hidden(console, mia, agent, settings):
    link = f"{console.url}/accounts/password/reset/key/abc-SECRETKEY/"
    own = mia.mailbox.add_message(
        sender=f"Ravi Console <{settings.DEFAULT_FROM_EMAIL}>", subject="Reset", body=link
    )
    wrapped = "https://filter.example/?url=" + link.replace("/", "%2F")
    passed_on = mia.mailbox.add_message(
        subject=f"Fwd: {link}", body=link, html=f'<a href="{wrapped}">Reset</a> {link}'
    )
    assert agent.read(own).code == "NOT_FOUND"
    seen = [agent.search(), agent.read(passed_on), agent.read(passed_on, format="metadata")]
    assert all(answer.ok for answer in seen) and len(seen[0].result["messages"]) == 1
    assert "SECRETKEY" not in str(seen)


def test_no_search_tells_that_visible_mail_has_a_hidden_label(mia, agent):
    mia.mailbox.add_message(subject="tagged", labels=["INBOX", "Archive"])
    mia.mailbox.add_message(subject="plain", labels=["INBOX"])
    mia.set_labels(only=["INBOX"])
    assert agent.subjects("has:userlabels") == agent.subjects("label:archive") == []
    assert agent.subjects("has:nouserlabels") == ["plain", "tagged"]


def test_an_agent_cannot_block_a_hidden_label_to_see_what_vanishes(mia, labels):
    mia.set_labels(only=[labels["Work"]])
    mia.machine.headers["X-Ravi-Exec-Context"] = context_header(agentId="desk")
    hidden, missing = (restrict(mia, agent="probe", blockLabels=[name]) for name in ("HR", "Zz"))
    assert hidden.status_code == 404 and hidden.text.replace("HR", "Zz") == missing.text
    assert "work and hr" in mia.agent("probe").subjects()
