"""Whose account each kind of turn gets, in each mode."""

import random

import pytest

from connectors.models import AgentMode, Connection, Consent, Limits, Share
from tests.chats import ChatTurn, link, set_mode
from tests.factories import ConsentFactory
from tests.people import Answer, context_header

OWN, ASK, SHR = "own", "asker's", "shared"
NO, GRP, BAD = "CONNECTOR_SPEAKER_NOT_OWNER", "CONNECTOR_GROUP_BLOCKED", "PAYLOAD_INVALID"
MODES = ("owner", "person_asking", "shared")
SHARED_SESSION = {"sessionShared": True}

# The turn's facts; its context header; the account in each mode; and with --shared in the shared mode.
# The header cannot say what the upstream client refuses by itself, so those rows have none.
TABLE = {
    "terminal": (None, ("terminal", "terminal"), (OWN, OWN, OWN), BAD),
    "relay to no chat": (("operator", "none"), ("owner", "terminal"), (OWN, OWN, OWN), BAD),
    "owner's private chat": (("contact", "dm", "ct_mia"), ("owner", "dm", "ct_mia"), (OWN, OWN, OWN), SHR),
    "relay into it": (("operator", "dm", "ct_mia"), ("owner", "dm"), (OWN, OWN, OWN), SHR),
    "owner's chat, shared session": (("contact", "dm", "ct_mia", SHARED_SESSION), None, (GRP, GRP, GRP), SHR),
    "owner in a group": (("contact", "group", "ct_mia"), ("owner", "group", "ct_mia"), (GRP, GRP, GRP), SHR),
    "relay into another's chat": (("operator", "dm", "ct_bo"), None, (GRP, GRP, GRP), SHR),
    "relay into a group": (("operator", "group"), ("owner", "group"), (GRP, GRP, GRP), SHR),
    "relay to who knows where": (("operator", "unknown"), None, (GRP, GRP, GRP), GRP),
    "another person": (("contact", "dm", "ct_bo"), ("contact", "dm", "ct_bo"), (NO, ASK, SHR), SHR),
    "another person, shared session": (("contact", "dm", "ct_bo", SHARED_SESSION), None, (NO, GRP, SHR), SHR),
    "another person in a group": (
        ("contact", "group", "ct_bo"),
        ("contact", "group", "ct_bo"),
        (GRP, GRP, SHR),
        SHR,
    ),
    "routine posting nowhere": (("cron", "none"), ("automation", "automation"), (OWN, OWN, OWN), BAD),
    "routine into the owner's chat": (
        ("heartbeat", "dm", "ct_mia"),
        ("automation", "dm"),
        (OWN, OWN, OWN),
        SHR,
    ),
    "routine into another's chat": (("cron", "dm", "ct_bo"), None, (GRP, GRP, SHR), SHR),
    "routine into a group": (("cron", "group"), ("automation", "group"), (GRP, GRP, SHR), SHR),
    "routine into an unknown chat": (("cron", "unknown"), None, (GRP, GRP, SHR), SHR),
    "unknown sender": (None, ("contact", "dm"), (NO, NO, NO), NO),
    "anything else": (("other", "none"), ("agent", "automation"), (NO, NO, NO), NO),
    "anything else, into the owner's chat": (("other", "dm", "ct_mia"), ("agent", "dm"), (NO, NO, NO), NO),
}


@pytest.fixture
def stage(mia, consented, support, settings):
    settings.RATE_LIMIT_PER_MINUTE = settings.GMAIL_QUOTA_PER_MINUTE = 10**6
    link(mia, "ct_mia", mia)
    for name, mailbox in {
        OWN: mia.mailbox,
        ASK: consented.mailbox,
        SHR: support.allow_reading().mailbox,
    }.items():
        mailbox.add_message(subject=name)


def opened(mia, facts):
    more = facts[-1] if isinstance(facts[-1], dict) else {}
    return ChatTurn(mia, *(fact for fact in facts if fact is not more), **more)


def header(kind, conversation, contact=None):
    routine = {"kind": "cron", "id": "j1"} if kind == "automation" else None
    speaker = {"kind": kind, "contactId": contact}
    return {
        "X-Ravi-Exec-Context": context_header(
            speaker=speaker, conversation=conversation, routine=routine, agentId="desk"
        )
    }


def account_used(google, send):
    google.requests.clear()
    reply = send()
    answer = Answer.of(reply)
    assert bool(google.requests) == answer.ok, "a refusal must not reach Google"
    if answer.code in {NO, GRP}:
        error = reply.json() if isinstance(reply.json()["error"], str) else reply.json()["error"]
        assert (reply.status_code, error["exitCode"], error["replyTo"]) == (403, 3, "same_chat") and error[
            "chatLine"
        ]
    return answer.code or answer.result["messages"][0]["subject"]


def test_every_row_of_the_table(mia, stage, google):
    def tool(http, headers=None, **query):
        return account_used(
            google, lambda: http.post("/api/tools/gmail.message.list", params=query, headers=headers)
        )

    def upstream(headers, route, **body):
        body["capability"] = "gmail.message.list"
        return account_used(google, lambda: mia.machine.post(route, json=body, headers=headers))

    for column, mode in enumerate(MODES):
        AgentMode.objects.update(google=mode)
        for row, (facts, wire, accounts, with_shared) in TABLE.items():
            expected = accounts[column]
            callers = [(opened(mia, facts).http, None)] if facts else []
            callers += [(mia.machine, header(*wire))] if wire else []
            for http, headers in callers:
                assert tool(http, headers) == expected, (row, mode)
                named = tool(http, headers, connector=mia.connection_id)
                assert named == (BAD if expected in {ASK, SHR} else expected), (row, mode)
                asked_for = tool(http, headers, shared="true")
                assert asked_for == with_shared if mode == "shared" else asked_for in {BAD, NO, GRP}, (
                    row,
                    mode,
                )
            if wire:
                # The upstream client states the mode: the stored one makes no difference.
                assert upstream(header(*wire), f"/cli/exec/{mia.connection_id}") == accounts[0], row
                assert (
                    upstream(header(*wire), "/cli/agent-exec", provider="google", mode="shared")
                    == with_shared
                ), row
                if accounts[1] != OWN:
                    assert (
                        upstream(header(*wire), "/cli/agent-exec", provider="google", mode="person_asking")
                        == accounts[1]
                    ), row


def test_connections_are_managed_as_in_the_owner_column_whatever_the_mode(mia, stage):
    set_mode(mia.machine, "shared")
    for row, (facts, _, accounts, _) in TABLE.items():
        if facts:
            listed = opened(mia, facts).http.get("/cli/connect/list").json()
            assert listed.get("code", OWN) == accounts[0], row


def test_naming_the_actor_does_not_make_a_group_private(mia, stage):
    headers = header("contact", "group", "ct_mia") | {"X-Ravi-Actor-Contact": "ct_mia"}
    assert Answer.of(mia.machine.post("/api/tools/gmail.message.list", headers=headers)).code == GRP


def test_the_chat_lines(mia, stage):
    def line(facts):
        turn = opened(mia, facts)
        turn.search()
        return turn.chat_line

    set_mode(mia.machine, "owner")
    assert line(TABLE["another person in a group"][0]) == "I can't use my owner's Gmail for your request."
    set_mode(mia.machine, "person-asking")
    assert "Ask me there" in line(TABLE["another person in a group"][0])
    assert (
        line(TABLE["owner in a group"][0])
        == "I can only use your Gmail in a direct chat with me. Ask me there."
    )
    assert line(TABLE["another person, shared session"][0]) == "I can't use your Gmail in this conversation."
    assert line(TABLE["owner's chat, shared session"][0]) == (
        "I can't use your Gmail in this conversation: other people's chats share its session. "
        "Give each person their own session (dmScope per-peer), then ask me again."
    )


@pytest.mark.parametrize("seed", range(3))
def test_tightening_any_one_setting_never_allows_what_was_refused(mia, stage, support, seed):
    rng, consent_row = random.Random(seed), Consent.objects.get()
    levels, tools = (
        ["always_allow", "needs_approval", "blocked"],
        ["gmail.message.list", "gmail.message.send"],
    )
    # Each setting's values, loosest first.
    settings = {
        name: [True, False]
        for name in ("google", "writing", "sharing", "dm", "groups", "running", "consent", "own session")
    }
    settings |= {f"{layer} {tool}": levels for layer in ("org", "account") for tool in tools}

    def apply(chosen, mode):
        def layer(name):
            return {tool: chosen[f"{name} {tool}"] for tool in tools}

        switches = {
            "google_enabled": chosen["google"],
            "writes_allowed": chosen["writing"],
            "shared_allowed": chosen["sharing"],
        }
        Limits.objects.update(**switches, ceilings=layer("org"))
        Connection.objects.update(tools=layer("account"))
        Connection.objects.filter(is_shared=True).update(paused=not chosen["running"])
        Share.objects.update(private_chats=chosen["dm"], groups=chosen["groups"])
        AgentMode.objects.update(google=mode)
        Consent.objects.all().delete()
        if chosen["consent"]:
            ConsentFactory(agent=consent_row.agent, connection=consent_row.connection)

    def openness(chosen, mode, facts, tool, shared):
        apply(chosen, mode)
        turn = ChatTurn(
            mia, *(fact for fact in facts if isinstance(fact, str)), sessionShared=not chosen["own session"]
        )
        mail = {"to": ["a@x.example"], "subject": str(rng.random()), "body": "."}
        answer = turn.call(tool, mail if tool.endswith("send") else {}, shared=shared)
        return 2 if answer.ok else answer.code == "CONNECTOR_APPROVAL_REQUIRED"

    narrowed = 0
    for _ in range(40):
        chosen = {
            name: values[0] if rng.random() < 0.85 else rng.choice(values)
            for name, values in settings.items()
        }
        mode, facts = rng.choice(MODES), rng.choice([row[0] for row in TABLE.values() if row[0]])
        call = (facts, rng.choice(tools), rng.random() < 0.2)
        before = openness(chosen, mode, *call)
        assert openness(chosen, "owner", *call) <= before
        for name in rng.sample(sorted(settings), 3):
            values = settings[name]
            tighter = rng.choice(values[values.index(chosen[name]) + 1 :] or values[-1:])
            after = openness(chosen | {name: tighter}, mode, *call)
            assert after <= before, (name, chosen, mode, call)
            narrowed += after < before
    assert narrowed
