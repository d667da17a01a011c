"""Two mailboxes that differ only in hidden mail and masked secrets give an agent the same answers."""

import random
import re
from datetime import UTC, datetime, timedelta
from itertools import count, cycle

import pytest

from tests.ways_in import WAYS_IN

WORDS = ["budget", "lunch", "merger", "salary", "trip"]
LABELS = ["Work", "Work/Projects", "Work Projects", "Family", "HR", "HR/Pay", "HR-Pay"]
CODES = ["482913", "730418", "159357"]
PLACES = ["INBOX", "SPAM", "TRASH", "UNREAD", "CHAT"]
FRAGMENTS = [
    *WORDS * 3,
    *CODES,
    "code",
    *("OR", "OR", "AND", "|", "(", ")", "{", "}", '"', "-", "\\", "“", ") OR (", '" OR "', "} OR {"),
    *(
        "in:anywhere",
        "in:spam",
        "in:inbox",
        "is:unread",
        "is:chat",
        "has:nouserlabels",
        "subject:",
        "from:ana",
    ),
    *(
        "label:HR",
        "-label:Work",
        "label:hr-pay",
        "in:Family",
        'label:"Work/Projects"',
        "label:(",
        "l:HR",
        "-(",
    ),
]
RULES = [
    (["Work"], []),
    (["Work/Projects"], []),
    (None, ["HR"]),
    (["Work", "INBOX"], ["HR", "Work/Projects"]),
    (["Family", "HR-Pay", "SPAM"], ["HR", "TRASH"]),
]


def visible_of(mail, only, block):
    def under(labels, names):
        return any(label == name or label.startswith(name + "/") for label in labels for name in names)

    own_blocked = [name for name in block if name not in PLACES]
    blocked_threads = {one["thread_id"] for one in mail if under(one["labels"], own_blocked)}
    return [
        one
        for one in mail
        if one["thread_id"] not in blocked_threads
        and not under(one["labels"], [*block, "CHAT"])
        and (only is None or under(one["labels"], only))
        and one["subject"] != "Your sign-in code"
    ]


def random_mail(rng, number):
    """Some are replies, some are sign-in mail, and some pass a sign-in code on."""
    text = {"subject": " ".join(rng.sample(WORDS, 2)), "body": " ".join(rng.sample(WORDS, 2))}
    with_code = f"{text['body']}. Your sign-in code is {rng.choice(CODES)}."
    forward = {"subject": f"Fwd: {text['subject']}", "body": with_code}
    sign_in_mail = {"subject": "Your sign-in code", "body": with_code}
    return {
        "id": f"{number + 1:016x}",
        "thread_id": f"{rng.randint(1, number + 1) if rng.random() < 0.3 else number + 1:016x}",
        "sender": rng.choice(["ana@x.example", "bo@y.example"]),
        "to": "me@acme.example",
        **rng.choices([text, forward, sign_in_mail], [8, 1, 1])[0],
        "labels": rng.sample(LABELS, rng.randint(0, 2)) + [place for place in PLACES if rng.random() < 0.15],
        "date": datetime(2026, 5, 1, tzinfo=UTC) + timedelta(hours=number),
        "headers": {"Message-ID": f"<{number}@x.example>"},
    }


def with_another_code(mail):
    return mail | {"body": re.sub(r"\d{6}", "906142", mail["body"])}


def every_page(agent, q, sizes):
    pages, cursor = [], None
    for size in sizes:
        answer = agent.search(q, maxResults=size, pageToken=cursor)
        cursor = answer.ok and answer.result.get("nextPageToken")
        if cursor:
            # Only the sealed bytes may differ, not even their number.
            answer.result["nextPageToken"] = len(cursor)
            assert len(answer.result["messages"]) == size
        pages.append(answer)
        if not cursor:
            break
    return pages


@pytest.mark.parametrize(("seed", "rule", "way_in"), list(zip(count(), RULES, cycle(WAYS_IN))))
def test_hidden_mail_changes_no_answer(console, settings, seed, rule, way_in):
    settings.GMAIL_QUOTA_PER_MINUTE = settings.RATE_LIMIT_PER_MINUTE = 10**9
    rng, (only, block) = random.Random(seed), rule
    mail = [random_mail(rng, number) for number in range(120)]
    visible = visible_of(mail, only, block)
    agents = []
    for name, messages in (("with", mail), ("without", map(with_another_code, visible))):
        person = console.member(f"{name}@acme.example").connected()
        ids = {label: person.mailbox.add_label(label) for label in LABELS}
        for one in messages:
            person.mailbox.add_message(**one)
        person.set_labels(only=only and [ids.get(n, n) for n in only], block=[ids.get(n, n) for n in block])
        agents.append(WAYS_IN[way_in](person))

    listed = [
        row["id"]
        for page in every_page(agents[0], "in:anywhere", [7] * 20)
        for row in page.result["messages"]
    ]
    assert listed == [one["id"] for one in reversed(visible)] and 0 < len(visible) < len(mail)
    found = 0
    for _ in range(40):
        q = "".join(
            fragment + rng.choice([" ", " ", ""]) for fragment in rng.choices(FRAGMENTS, k=rng.randint(1, 4))
        )
        sizes = rng.choices([1, 2, 3, 10, 25], k=4)
        with_hidden, without = (every_page(agent, q, sizes) for agent in agents)
        assert with_hidden == without, q
        found += bool(without[0].ok and without[0].result["messages"])
    assert found > 10
    for one in rng.sample(mail, 15):
        for tool in ("gmail.message.read", "gmail.thread.read"):
            assert agents[0].call(tool, {"id": one["id"]}) == agents[1].call(tool, {"id": one["id"]})


def test_hidden_mail_costs_no_quota(mia):
    secret = mia.mailbox.add_label("Secret")
    mia.mailbox.add_message(subject="merger")
    mia.set_labels(block=[secret])

    mia.agent().search()  # The first call lists the blocked label.

    def cost():
        before = mia.mailbox.units_used
        assert mia.agent().subjects("merger) OR (merger") == ["merger"]
        return mia.mailbox.units_used - before

    without = cost()
    for _ in range(300):
        mia.mailbox.add_message(subject="merger", labels=["Secret"])
    assert cost() == without
