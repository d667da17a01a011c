"""Only the owner's private turns are served."""

import pytest

from tests.people import context_header

OWN, NO, GROUP = None, "CONNECTOR_SPEAKER_NOT_OWNER", "CONNECTOR_GROUP_BLOCKED"
TURNS = [
    ({"kind": "terminal"}, "terminal", None, OWN),
    ({"kind": "owner"}, "terminal", None, OWN),
    ({"kind": "owner", "consoleUserId": "MIA"}, "dm", None, OWN),
    ({"kind": "contact", "contactId": "ct_1", "consoleUserId": "MIA"}, "dm", None, OWN),
    ({"kind": "automation"}, "automation", "cron", OWN),
    ({"kind": "automation"}, "dm", "heartbeat", OWN),
    ({"kind": "owner", "consoleUserId": "MIA"}, "group", None, GROUP),
    ({"kind": "contact", "contactId": "ct_2"}, "group", None, GROUP),
    ({"kind": "automation"}, "group", "cron", GROUP),
    ({"kind": "owner", "consoleUserId": "u_other"}, "dm", None, NO),
    ({"kind": "contact", "contactId": "ct_2"}, "dm", None, NO),
    ({"kind": "automation"}, "automation", "trigger", NO),
    ({"kind": "automation"}, "automation", None, NO),
    ({"kind": "agent"}, "automation", None, NO),
    ({"kind": "terminal"}, "dm", None, NO),
]


def test_whose_turns_are_served(mia, google):
    agent = mia.agent(via="upstream")
    for speaker, conversation, routine, expected in TURNS:
        named = {key: mia.membership.user_id if value == "MIA" else value for key, value in speaker.items()}
        agent.context = {
            "speaker": named,
            "conversation": conversation,
            "routine": routine and {"kind": routine},
        }
        google.requests.clear()
        assert agent.search().code == expected, agent.context
        assert bool(google.requests) == (expected is OWN)
        listed = mia.machine.get(
            "/cli/connect/list", headers={"X-Ravi-Exec-Context": context_header(**agent.context)}
        )
        assert listed.json().get("code") == expected


def test_a_refusal_has_the_upstream_shape_and_its_chat_line(mia):
    header = {"X-Ravi-Exec-Context": context_header(speaker={"kind": "owner"}, conversation="group")}
    reply = mia.machine.post(
        f"/cli/exec/{mia.connection_id}", json={"capability": "gmail.message.list"}, headers=header
    )
    assert (reply.status_code, reply.json()["error"], reply.json()["exitCode"]) == (
        403,
        "connector_group_blocked",
        3,
    )
    assert reply.json()["chatLine"] == "I can only use your Gmail in a direct chat with me. Ask me there."


def test_someone_elses_turn_cannot_start_a_connection(mia):
    reply = mia.machine.post(
        "/api/cli/connectors/connect/start",
        json={"provider": "google"},
        headers={"x-ravi-actor-contact": "ct_2"},
    )
    assert reply.json()["error"]["code"] == NO


@pytest.mark.parametrize(
    "header",
    [
        "",
        "not base64!",
        "bnVsbA",
        context_header(v=2),
        context_header(v=True),
        context_header(mode="shared"),
        context_header(turnKey="short"),
        context_header(agentId="a\0b"),
        context_header(routine={"kind": "cron", "id": "a\0b"}),
        context_header(routine={"kind": "cron", "id": "x" * 121}),
        context_header(speaker={"kind": "root"}),
        context_header(sessionName="x" * 2000),
    ],
)
def test_a_bad_context_header_is_refused(mia, header):
    body = {"capability": "gmail.message.list"}
    reply = mia.machine.post(
        f"/cli/exec/{mia.connection_id}", json=body, headers={"X-Ravi-Exec-Context": header}
    )
    assert (reply.status_code, reply.json()["error"]) == (400, "connector_exec_context_invalid")
