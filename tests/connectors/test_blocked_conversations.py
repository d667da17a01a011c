"""A block on one of the person's own labels hides each conversation that has it, later replies included."""

import random

import pytest

from connectors.google.gmail import store
from demo.google import Fault
from tests.clock import later
from tests.people import ALWAYS
from tests.ways_in import WAYS_IN

MISSING = "00000000deadbeef"


@pytest.fixture(autouse=True)
def no_rate_limits(settings):
    settings.GMAIL_QUOTA_PER_MINUTE = settings.RATE_LIMIT_PER_MINUTE = 10**9


@pytest.fixture
def first(mia):
    """The first message of a conversation that is labelled HR, which Mia blocks."""
    message = mia.mailbox.add_message(subject="Salary", body="68,400 a year", labels=["INBOX", "HR"])
    mia.set_labels(block=[mia.mailbox.add_label("HR")])
    return message


def reply_to(mia, message, **more):
    return mia.mailbox.add_message(subject="Re: Salary", body="> 68,400", thread_id=message.thread_id, **more)


def trips(google, action):
    google.requests.clear()
    action()
    return len(google.requests)


@pytest.mark.parametrize("way_in", WAYS_IN)
def test_a_later_reply_without_the_label_does_not_exist(mia, first, way_in):
    mia.set_tools(ALWAYS)
    agent = WAYS_IN[way_in](mia)
    other = mia.mailbox.add_message(subject="Lunch")
    assert agent.read(other).ok
    reply = reply_to(mia, first, headers={"Message-ID": "<reply@x.example>"})
    assert agent.subjects() == ["Lunch"] and agent.subjects("68,400") == []
    for tool, more in [
        ("gmail.message.read", {}),
        ("gmail.message.read", {"format": "metadata"}),
        ("gmail.message.reply", {"body": "Hi"}),
        ("gmail.draft.reply", {"body": "Hi"}),
    ]:
        hidden, missing = (agent.call(tool, {"id": i, **more}) for i in (reply.id, MISSING))
        assert hidden.code == "NOT_FOUND" and hidden == missing
    assert agent.call("gmail.thread.read", {"id": first.thread_id}).code == "NOT_FOUND"
    assert agent.send(inReplyTo="<reply@x.example>").code == "NOT_FOUND"


def test_labelling_and_unlabelling_take_effect_at_the_next_call(mia, agent, first):
    start = mia.mailbox.add_message(subject="Offer")
    middle, last = reply_to(mia, start), reply_to(mia, start)
    assert agent.read(start).ok
    for message in (middle, last):
        mia.mailbox.relabel(message, add=["HR"])
    assert agent.read(start).code == "NOT_FOUND"
    mia.mailbox.relabel(middle, remove=["HR"])
    assert agent.read(start).code == "NOT_FOUND"
    mia.mailbox.relabel(last, add=["TRASH"])
    assert agent.read(start).code == "NOT_FOUND"
    mia.mailbox.delete_message(last)
    assert agent.read(start).ok and agent.subjects() == ["Re: Salary", "Offer"]


def test_a_new_nested_label_and_one_agents_block_hide_conversations_too(mia, first):
    agent, other = mia.agent(), mia.agent("other")
    pay, family = (mia.mailbox.add_message(labels=[name]) for name in ("INBOX", "Family"))
    replies = [reply_to(mia, pay), reply_to(mia, family)]
    mia.set_labels(block=family.label_ids, page=agent.settings_page)
    assert [agent.read(reply).ok for reply in replies] == [True, False]
    mia.mailbox.relabel(pay, add=["HR/Pay"])
    assert [agent.read(reply).ok for reply in replies] == [False, False]
    assert [other.read(reply).ok for reply in replies] == [False, True]


def test_a_blocked_system_label_hides_only_its_own_message(mia, agent):
    trashed = mia.mailbox.add_message(subject="Salary", labels=["TRASH"])
    reply = reply_to(mia, trashed)
    mia.set_labels(block=["TRASH"])
    thread = agent.call("gmail.thread.read", {"id": trashed.thread_id}).result
    assert agent.read(reply).ok and [message["id"] for message in thread["messages"]] == [reply.id]


@pytest.mark.parametrize("history_has_labels", [True, False])
def test_a_read_takes_one_round_trip_and_a_search_two_while_mail_arrives(
    mia, first, google, history_has_labels
):
    mia.mailbox.history_has_labels = history_has_labels
    agent = mia.agent()
    # The first call lists the blocked label.
    assert trips(google, lambda: agent.read(MISSING)) == 2
    for number in range(30):
        newest = mia.mailbox.add_message(subject=str(number))
        reply_to(mia, first)
    assert trips(google, lambda: agent.read(newest).result["id"]) == 1
    assert trips(google, lambda: agent.call("gmail.thread.read", {"id": newest.id}).result["id"]) == 1
    assert trips(google, agent.search) == 2
    assert agent.subjects() == [str(number) for number in range(29, 4, -1)]


def test_hidden_replies_are_not_fetched_however_many_there_are(mia, first, google):
    agent = mia.agent()
    mia.mailbox.add_message(subject="Lunch")
    for _ in range(600):
        reply_to(mia, first)
    google.requests.clear()
    assert agent.subjects() == ["Lunch"]
    assert sum(trip.operations.count("messages.get") for trip in google.requests) == 1


def test_a_label_too_large_to_list_in_one_call_still_hides_from_the_first(mia, first, monkeypatch):
    monkeypatch.setattr(store, "_INDEXING_SECONDS", 0)
    hidden, agent = reply_to(mia, first), mia.agent()
    mia.mailbox.add_message(subject="Lunch")
    assert agent.read(hidden).code == "NOT_FOUND" and agent.subjects() == ["Lunch"]


def test_every_page_of_a_large_label_counts(mia, first, google):
    for _ in range(520):
        mia.mailbox.add_message(labels=["HR"])
    hidden = reply_to(mia, first)
    google.fail("messages.list", Fault(empty_page=True))
    assert mia.agent().read(hidden).code == "NOT_FOUND"


def test_a_change_that_the_history_never_reported_is_found_within_a_day(mia, first):
    start = mia.mailbox.add_message()
    reply, agent = reply_to(mia, start), mia.agent()
    assert agent.read(reply).ok
    start.label_ids = first.label_ids
    with later(hours=25):
        mia.machine.refresh()
        assert agent.read(reply).code == "NOT_FOUND"


def test_a_label_that_the_history_never_reported_counts_once_it_is_seen(mia, first):
    start = mia.mailbox.add_message()
    reply, agent = reply_to(mia, start), mia.agent()
    assert agent.read(reply).ok
    start.label_ids = first.label_ids
    assert agent.read(start).code == agent.read(reply).code == "NOT_FOUND"


def test_nothing_is_shown_while_the_history_cannot_be_read(mia, first, google):
    other, agent = mia.mailbox.add_message(), mia.agent()
    assert agent.read(other).ok
    google.fail("history.list", Fault(status=403, reason="domainPolicy"))
    assert not agent.read(other).ok and agent.read(other).ok


@pytest.mark.parametrize("seed", range(3))
def test_whatever_happens_in_gmail_an_agent_sees_the_conversations_without_the_label(mia, first, seed):
    rng, mailbox, agent = random.Random(seed), mia.mailbox, mia.agent()
    mailbox.history_has_labels = seed != 0

    def some_message():
        return rng.choice(list(mailbox.messages.values()))

    def some_labels():
        return rng.choices([["INBOX"], [], ["HR"], ["HR/Pay"]], [6, 2, 1, 1])[0]

    changes = [
        lambda: mailbox.add_message(labels=some_labels()),
        lambda: mailbox.add_message(labels=some_labels(), thread_id=some_message().thread_id),
        lambda: mailbox.relabel(some_message(), add=["HR"]),
        lambda: mailbox.relabel(some_message(), remove=["HR", "HR/Pay"]),
        lambda: len(mailbox.messages) > 1 and mailbox.delete_message(some_message()),
        mailbox.expire_history,
        store._cache.clear,  # As a restart does.
    ]
    for _ in range(25):
        for change in rng.choices(changes, [5, 8, 2, 6, 2, 0.5, 0.5], k=4):
            change()
        blocked = {i for i, name in mailbox.labels.items() if name.startswith("HR")}
        hidden_threads = {one.thread_id for one in mailbox.messages.values() if blocked & set(one.label_ids)}
        visible = {one.id for one in mailbox.messages.values() if one.thread_id not in hidden_threads}
        wanted = some_message()
        assert agent.read(wanted).ok == (wanted.id in visible)
        if rng.random() < 0.5:
            assert {row["id"] for row in agent.search(maxResults=100).result["messages"]} == visible
