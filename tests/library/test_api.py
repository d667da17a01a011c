"""Items, proposals and pins, on the wire."""

import pytest
from django.test import Client

from ravi_cli.library.display import visible
from ravi_console.core.filters import reveal
from tests.chats import ChatTurn, link
from tests.library.wire import API, SKILL, body, propose, publish
from tests.people import Answer, Http, at_once, context_header
from tests.requests.wire import reason, report

OTHER = {"SKILL.md": "Be kind.\n"}


def code(reply):
    return reply.json()["error"]["code"]


def test_versions_are_immutable_hashed_as_the_client_does_and_based_on_the_last(ada):
    first = publish(ada.machine, " Tone", {"SKILL.md": "hi\n"})
    vector = "eb843d516ca6095d84b5887025fd84ec98d0d9e2dd3d0349db5873852a963a48"
    assert (first.status_code, first.json()["version"]) == (201, {"number": 1, "contentHash": vector})
    assert publish(ada.machine, files={"SKILL.md": "hi\n"}, base=1).json()["unchanged"]
    stale = publish(ada.machine, files=OTHER).json()["error"]["details"]
    assert stale == {"reason": "stale_base", "currentVersion": 1, "baseVersion": 0}

    def race():
        with Http(ada.machine.base) as http:
            return http.post(
                f"{API}/skills",
                json=body(files={"SKILL.md": str(id(http))}, base=1),
                headers=ada.machine.headers,
            )

    assert sorted(reply.status_code for reply in at_once(4, race)) == [201, 409, 409, 409]
    assert ada.machine.get(f"{API}/skills/tone").json()["item"]["version"] == 2
    assert (
        ada.machine.get(f"{API}/skills/org/tone?version=1").json()["version"]["files"][0]["content"] == "hi\n"
    )
    assert ada.machine.get(f"{API}/agents/org/tone").status_code == 404


def test_a_bad_package_is_refused_by_name(ada):
    bad = [
        ({"../x": ""}, "relative path"),
        ({"/x": ""}, "relative path"),
        ({"a\\b": ""}, "relative path"),
        ({"skill.md": ""}, "differ only in case"),
        ({"A/x": "", "a/y": ""}, "differ only in case"),
        ({"a": "", "a/b": ""}, "same name"),
        ({"a/" * 8 + "x": ""}, "levels deep"),
        ({"logo.png": "\x89PNG\0"}, "is not text"),
        ({"big": "é" * 131_073}, "256 KiB"),
        ({f"f{n}": "x" * 250_000 for n in range(5)}, "1 MiB"),
        ({f"f{n}": "" for n in range(100)}, "at most 100"),
    ]
    for files, cause in bad:
        assert cause in publish(ada.machine, files=SKILL | files).json()["error"]["message"], cause
    assert "needs SKILL.md" in publish(ada.machine, files={"a": ""}).text
    assert reason(publish(ada.machine, "ravi-x")) == (409, "slug_reserved")
    assert publish(ada.machine, "-x").status_code == 400
    for manifest in ('{"command": "sh"}', '{"skills": ["shop/tone"]}', "[", '{"model": "/etc/passwd"}'):
        assert (
            publish(ada.machine, files={"AGENTS.md": "", "agent.json": manifest}, kind="agents").status_code
            == 400
        )


def test_roles_projects_and_slugs(console, ada):
    dev, viewer = console.member("dev@acme.example"), console.member("vi@acme.example", role="viewer")
    project = dev.machine.post("/api/cli/projects", json={"slug": "shop"}).json()["project"]
    assert publish(dev.machine).status_code == propose(viewer.machine).status_code == 403
    assert publish(dev.machine, project="shop").ok and publish(ada.machine, "voice").ok
    assert reason(publish(ada.machine)) == (409, "slug_taken_in_project")
    assert reason(publish(dev.machine, "voice", project="shop")) == (409, "slug_taken_in_org")

    def found(person, **query):
        return [item["ref"] for item in person.machine.get(f"{API}/skills", params=query).json()["items"]]

    assert found(dev, q="VOICE write", project="shop") == found(dev) == found(viewer) == ["org/voice"]
    assert found(dev, q="o", project="shop") == ["shop/tone", "org/voice"]
    assert viewer.machine.get(f"{API}/skills/shop/tone").status_code == 404
    assert found(console.member("olga@x.example", org="other", role="owner")) == []

    # A client that cached shop/tone@1 never sees another version 1.
    dev.browser.submit(f"/projects/{project['id']}/delete")
    dev.machine.post("/api/cli/projects", json={"slug": "shop"})
    assert dev.machine.get(f"{API}/skills/shop/tone").status_code == 404
    assert publish(dev.machine, files=OTHER, project="shop").json()["version"]["number"] == 2


def test_a_proposal_has_rounds_and_a_draft_is_not_for_everyone(console, ada):
    dev, other = (console.member(f"{name}@acme.example").machine for name in ("dev", "eve"))
    path = f"{API}/skills/org/tone/proposals"
    assert propose(dev, submit=False).json()["proposal"]["status"] == "draft"
    assert [caller.get(f"{path}/1").status_code for caller in (dev, ada.machine, other)] == [200, 200, 404]
    assert other.get(path).status_code == dev.get(f"{API}/skills/org/tone").status_code == 404

    def update(caller, files=OTHER, **more):
        return caller.post(
            f"{path}/1/update", json={k: v for k, v in body(files=files).items() if k != "baseVersion"} | more
        )

    assert [update(dev, submit=True).json()["proposal"][key] for key in ("status", "round")] == [
        "proposed",
        2,
    ]
    assert code(update(other)) == "LIBRARY_PROPOSAL_NOT_YOURS"
    publish(ada.machine)
    assert other.get(f"{API}/skills/proposals").json()["proposals"][0]["stale"]
    assert not update(dev, baseVersion=1).json()["proposal"]["stale"]
    assert reason(update(dev, SKILL)) == reason(propose(dev, base=1)) == (409, "unchanged")
    assert other.get(f"{API}/skills/proposals?mine=1").json()["proposals"] == []


def test_agents_only_propose_and_others_turns_see_only_what_may_go_outside(console, mia):
    publish(mia.machine, "private"), publish(mia.machine, "public")
    publish(mia.machine, "public", OTHER, base=1, externalAllowed=True)
    report(mia.machine, "desk")
    own, stranger = ChatTurn(mia, "operator", "none"), ChatTurn(mia, contact="eve").http
    with Http(console.url) as coding_agent:
        context = context_header(speaker={"kind": "owner"}, agentId="claude-code")
        coding_agent.headers.update({**mia.machine.headers, "X-Ravi-Exec-Context": context})
        for agent in (own.http, coding_agent):
            assert (
                code(publish(agent))
                == code(propose(agent, files={"AGENTS.md": ""}, kind="agents"))
                == "LIBRARY_AGENT_CANNOT_PUBLISH"
            )
            assert (
                code(agent.post(f"{API}/skills/org/public/pin", json={"agentId": "desk"}))
                == "LIBRARY_AGENT_CANNOT_PIN"
            )
    assert code(publish(mia.machine, agent={"id": "desk"})) == "LIBRARY_AGENT_CANNOT_PUBLISH"
    assert propose(own.http).json()["proposal"]["author"] == {"name": "Mia", "agentId": "desk", "self": True}

    assert [item["slug"] for item in stranger.get(f"{API}/skills").json()["items"]] == ["public"]
    hidden = ("org/private", "org/public?version=1", "org/tone/proposals/1", "proposals")
    assert not any(stranger.get(f"{API}/skills/{path}").ok for path in hidden)
    assert code(propose(stranger)) == "ACTOR_NOT_LINKED"
    link(mia, "eve", console.member("eve@acme.example"))
    assert propose(stranger).json()["proposal"]["author"]["name"] == "Eve"

    assert propose(mia.machine, "private", OTHER, base=1).ok
    assert stranger.get(f"{API}/skills/org/private/proposals/1").status_code == 404
    assert code(propose(stranger, "private", base=1)) == "LIBRARY_SKILL_EXTERNAL_DENIED"

    assert own.search().ok
    held = Answer.of(propose(own.http, "notes", {"SKILL.md": "All her mail"}))
    assert "All her mail" in mia.browser.read(held.details["approvalUrl"])
    mia.approve(held)
    assert propose(own.http, "notes", {"SKILL.md": "All her mail"}, externalAllowed=True).status_code == 409
    assert propose(own.http, "notes", {"SKILL.md": "All her mail"}).status_code == 201


def test_a_pin_follows_the_latest_version_and_outlives_the_report(console, ada):
    dev = console.member("dev@acme.example").machine
    ada.machine.post("/api/cli/projects", json={"slug": "shop"})
    publish(ada.machine), publish(ada.machine, "prices", project="shop"), propose(ada.machine, "unborn")
    report(ada.machine, "desk", {"id": "till", "project": "shop"}), report(dev, "desk")

    def pin(ref, agent="desk", caller=ada.machine, verb="pin", **more):
        return caller.post(f"{API}/skills/{ref}/{verb}", json={"agentId": agent, **more})

    assert [pin("org/tone").status_code for _ in range(2)] == [201, 200] and pin("shop/prices", "till").ok
    assert reason(pin("shop/prices")) == (409, "agent_out_of_scope")
    assert reason(pin("org/unborn")) == (409, "not_published")
    assert pin("org/tone", caller=dev).status_code == 403 and pin("org/tone", "unlisted").status_code == 404
    assert pin("org/tone", installationId=dev.login["installation"]["id"]).status_code == 404

    publish(ada.machine, files=OTHER, base=1)
    loaded = report(ada.machine).json()["pins"]
    assert [(each["agentId"], each["item"]["version"]) for each in loaded] == [("desk", 2), ("till", 1)]
    assert not ada.machine.get(f"{API}/skills/org/tone/pins").json()["pins"][0]["agent"]["reported"]
    assert [pin("org/tone", verb="unpin").json()["removed"] for _ in range(2)] == [True, False]


def test_a_skills_pins_are_listed_with_a_fixed_number_of_queries(ada, django_assert_num_queries):
    ada.machine.post("/api/cli/projects", json={"slug": "shop"})
    publish(ada.machine), report(ada.machine, "desk", {"id": "till", "name": "Till", "project": "shop"})
    pins = [
        ada.machine.post(f"{API}/skills/org/tone/pin", json={"agentId": agent}).json()["pin"]
        for agent in ("desk", "till")
    ]
    with django_assert_num_queries(3):
        assert Client().get(f"{API}/skills/org/tone/pins", headers=ada.machine.headers).json()["pins"] == pins


@pytest.mark.parametrize("hidden", "\u200b\u202e\u2065\ufff0\u200a\ufe0f\u3164\U000e0041")
def test_the_page_and_the_terminal_both_show_what_draws_nothing(hidden):
    assert all(f"U+{ord(hidden):04X}" in show(f"a{hidden}b") for show in (reveal, visible))
    assert reveal("❤\ufe0f 1\ufe0f\u20e3 é") == "❤\ufe0f 1\ufe0f\u20e3 é"
