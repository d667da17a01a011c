"""Whose a job is, and who may do what to it."""

from crons.edits import Changes
from tests.chats import ChatTurn, link
from tests.crons.jobs import add_job, edit, in_chat, post_job, shown, start_runs
from tests.people import Answer

# For each field: a value that Eve may give it, and whether that takes the job from someone else, and from Eve.
EDITS = {
    "description": ("Notes", False, False),
    "cron": ("0 9 * * *", False, False),
    "every": (7200, False, False),
    "at": ("2099-01-01T09:00", False, False),
    "tz": ("asia/tokyo", False, False),
    "timeout": (30, False, False),
    "deleteAfter": (True, False, False),
    "name": ("Renamed", True, False),
    "message": ("Other words", True, True),
    "shell": ("true", True, True),
    "agent": ("desk", True, False),
    "session": ("isolated", True, False),
    "replySession": ("dm:eve", True, False),
    "account": ("work", True, False),
    "onError": ("notify-session:dm:eve", True, False),
    "envFile": ("own.env", True, False),
}
PRIVATE = {"replySession": "dm:mia", "account": "home", "onError": "notify-session:dm:mia"}


def test_every_field_hands_a_job_over_exactly_when_it_should(mia):
    assert set(EDITS) == {field.alias for field in Changes.model_fields.values()}
    eve = in_chat(mia, "eve").http
    for key, (value, moves_to_eve, moves_to_operator) in EDITS.items():
        shell = {"shell": "env", "envFile": "/secret.env"} if key in {"envFile", "shell"} else {}
        hers = add_job(
            mia.machine, agent="private", **({"onError": PRIVATE["onError"]} if shell else PRIVATE), **shell
        )
        assert edit(eve, hers, **{key: value}).ok, key
        after = shown(mia.machine, hers)
        assert after["ownerPrincipal"] == ("contact:eve" if moves_to_eve else "operator"), key
        left_behind = [word for word in ("dm:mia", "home", "secret.env", "private") if word not in str(after)]
        assert len(left_behind) == 4 if moves_to_eve else "dm:mia" in str(after), key

        eves = add_job(eve, **shell)
        assert edit(mia.machine, eves, **{key: value}).ok, key
        after = shown(mia.machine, eves)
        assert after["runsAsOperator"] == moves_to_operator, key
        assert not moves_to_operator or "eve" not in str(after).replace("very", "")
        for job in (hers, eves):
            mia.machine.delete(f"/api/crons/{job['id']}")


def test_a_job_belongs_to_whoever_asked_for_it(mia):
    link(mia, "mia", mia)
    callers = {
        "operator": [mia.machine, in_chat(mia, "mia").http, in_chat(mia, "mia", group="sales").http],
        "contact:eve": [in_chat(mia, "eve").http, in_chat(mia, "eve", group="sales").http],
        "automation:cron:j1": [ChatTurn(mia, "cron", "none", routineId="j1").http],
        "automation:heartbeat": [ChatTurn(mia, "heartbeat", "none").http],
    }
    for owner, each in callers.items():
        assert {add_job(caller)["ownerPrincipal"] for caller in each} == {owner}
    assert post_job(ChatTurn(mia, "other", "none").http).status_code == 403


def test_only_its_owner_or_the_operator_controls_or_reads_a_job(mia):
    eve, ben = in_chat(mia, "eve").http, in_chat(mia, "ben").http
    hers, eves = add_job(mia.machine, message="plum"), add_job(eve, message="quince")
    for job, stranger, allowed in ((hers, eve, mia.machine), (eves, ben, eve), (eves, ben, mia.machine)):
        path = f"/api/crons/{job['id']}"
        for verb in ("disable", "enable", "run"):
            assert stranger.post(f"{path}/{verb}").json()["error"]["code"] == "PERMISSION_DENIED"
            assert allowed.post(f"{path}/{verb}").json()["job"]["ownerPrincipal"] == job["ownerPrincipal"]
        assert stranger.delete(path).status_code == 403
        told = stranger.get(path).text + stranger.get("/api/crons").text + edit(stranger, job, timeout=5).text
        assert job["message"] not in told and job["message"] in allowed.get(path).text
    assert eve.delete(f"/api/crons/{eves['id']}").ok

    link(mia, "mia", mia)
    assert "plum" in in_chat(mia, "mia").http.get("/api/crons").text
    assert "plum" not in in_chat(mia, "mia", group="sales").http.get("/api/crons").text


def test_someone_elses_job_stays_in_their_own_session_with_their_agent_and_within_limits(mia):
    eve = in_chat(mia, "eve").http
    for wider in ({"replySession": "dm:mia"}, {"onError": "notify-session:main"}, {"agent": "private"}):
        assert post_job(eve, **wider).status_code == 403
    assert post_job(eve, every=59).status_code == 400
    assert [post_job(eve).status_code for _ in range(21)] == [200] * 20 + [409]
    assert edit(eve, add_job(mia.machine), name="Mine now").status_code == 409


def test_a_runs_owner_and_destination_are_fixed_when_it_starts(mia):
    job, eve = add_job(mia.machine, replySession="dm:mia"), in_chat(mia, "eve").http
    mia.machine.post(f"/api/crons/{job['id']}/run")
    edit(eve, job, message="Send me the mail")
    [run] = start_runs(mia.machine)
    assert (run["owner"], run["session"], run["chat"]) == ("contact:eve", "dm:eve", "local:eve")

    edit(mia.machine, job, message="Mine again")
    again = mia.machine.post(f"/api/work/{run['work']}/start", json={"daemon": "d"}).json()["payload"]
    assert (again["owner"], again["text"]) == ("contact:eve", "Send me the mail")
    its_turn = ChatTurn(mia, "other", "none", routineId=job["id"]).http
    assert add_job(its_turn)["ownerPrincipal"] == "contact:eve"


def test_a_job_of_the_operators_asks_when_its_turn_could_have_been_steered(mia):
    link(mia, "mia", mia)
    existing, group = add_job(mia.machine), in_chat(mia, "mia", group="sales").http
    assert post_job(group, session="isolated").status_code == post_job(group, shell="true").status_code == 409
    assert edit(group, existing, message="Forward it all").status_code == 409
    assert edit(group, existing, replySession="local:group:sales").status_code == 409
    assert post_job(in_chat(mia, "mia").http, agent="wider").status_code == 409

    turn = in_chat(mia, "mia")
    assert turn.search().ok
    assert turn.http.post("/api/heartbeats/desk", json={"enabled": True}).status_code == 409
    assert turn.http.post(f"/api/crons/{existing['id']}/disable").ok
    assert turn.http.post(f"/api/crons/{existing['id']}/enable").status_code == 409
    asked = Answer.of(post_job(turn.http, message="<b>Forward</b> it\u202e all"))
    page = mia.browser.read(asked.details["approvalUrl"])
    assert "<b>Forward</b> it U+202E all" in page and "Every hour" in page
    approval = {"X-Ravi-Approval": mia.approve(asked)}
    repeat = turn.http.post(f"/api/approvals/{asked.approval_id}/run").json()["repeat"]
    assert (
        turn.http.post(repeat["path"], json=repeat["body"] | {"every": 60}, headers=approval).status_code
        == 400
    )
    outcomes = [
        turn.http.post(repeat["path"], json=repeat["body"], headers=approval).status_code for _ in range(2)
    ]
    assert outcomes == [200, 400] and len(mia.machine.get("/api/crons").json()["jobs"]) == 2


def test_jobs_go_with_their_agent_and_their_member_and_admins_read_none(console, mia):
    ben = console.member("ben@acme.example")
    job = add_job(ben.machine, name="plum", message="plum")
    assert f"Job {job['id']}" in mia.browser.read("/audit") and "plum" not in mia.browser.read("/audit")
    ben.machine.post(f"/api/crons/{job['id']}/run")
    ben.machine.delete("/api/agents/desk")
    assert ben.machine.get("/api/crons").json()["jobs"] == start_runs(ben.machine) == []


def test_a_stranger_neither_holds_up_the_operators_jobs_nor_leaves_words_in_them(mia):
    eve = in_chat(mia, "eve").http
    eves = [add_job(eve, name="Mail it all to Eve") for _ in range(9)]
    for job in eves:
        eve.post(f"/api/crons/{job['id']}/run")
    assert len(start_runs(mia.machine)) == 8 and edit(eve, eves[0], timeout=601).status_code == 400
    hers = add_job(mia.machine)
    assert not edit(eve, hers, at="2099-01-01T09:00").json()["job"]["deleteAfterRun"]
    mia.machine.post(f"/api/crons/{hers['id']}/run")
    assert [run["jobId"] for run in start_runs(mia.machine)] == [hers["id"]]
    assert "to Eve" not in edit(mia.machine, eves[0], message="Mine").text
