"""Jobs made with the real `ravi`, and run by the real daemon."""

from pathlib import Path

from tests.daemon.conftest import SECRET, bare, box  # noqa: F401
from tests.daemon.machines import OBEDIENT
from tests.daemon.test_waking import SEND, decide
from tests.journeys.pages import chromium, follow, new_page, press, shows, sign_in  # noqa: F401
from tests.journeys.terminal import eventually
from tests.sandbox.marks import needs_sandbox

pytestmark = needs_sandbox


def add(machine, *options):
    return machine.ok("cron", "add", "Digest", *options, "--json").json["job"]["id"]


def run(machine, mia, job_id):
    def state():
        return mia.machine.get(f"/api/crons/{job_id}").json()["job"]

    before = state()["lastRunAt"]
    assert mia.machine.post(f"/api/crons/{job_id}/run").ok
    return eventually(lambda: (job := state())["lastRunAt"] != before and job)


def test_a_digest_reads_its_owners_mail_but_not_for_a_group_or_after_a_stranger_edits_it(box, mia, console):
    box.agent().agent("shell", OBEDIENT).run_daemon().link_chat("mia", mia)
    box.chat("mia", "hello", "--group", "sales")
    digest = ("--agent", "desk", "--message", "inbox", "--reply-session")
    job = add(box, "--every", "1s", *digest, "dm:local:mia")
    eventually(lambda: console.sweep() or "for operator" in box.daemon.said)
    assert SECRET in box.arrives("mia")
    said = box.ok("cron", "set", job, "cron", " 0  8 * * MON-FRI").out
    assert "Runs as:    operator" in said and "At 08:00 on Monday through Friday" in said

    box.ok("cron", "set", job, "reply-session", "agent:desk:local:group:sales")
    refused = run(box, mia, job)
    assert refused["lastStatus"] == "error" and "never answer in a group" in refused["lastError"]
    assert SECRET not in box.arrives("eve", "--group", "sales")

    box.ok("cron", "set", job, "reply-session", "dm:local:mia")
    assert "now runs as" in box.chat(
        "eve", f"ravi cron set {job} shell 'ravi gmail list; cat'", agent="shell"
    )
    taken = run(box, mia, job)
    assert taken["ownerPrincipal"] == "contact:local:eve" and "owner's own requests" in taken["lastError"]
    assert SECRET not in str(box.transcript(f"cron:{job}", "shell"))

    box.ok("contacts", "block", "local:eve")
    assert "blocked" in run(box, mia, job)["lastError"]


def test_an_env_file_is_read_inside_the_sandbox(box, mia):
    (box.folder / "job.env").write_bytes("\ufeffexport WORD='a plum'\r\n".encode())
    (box.folder / "other.env").write_text("WORD=quince")
    box.agent("desk", OBEDIENT).run_daemon()
    job = add(box, "--every", "1d", "--shell", "echo $WORD", "--env-file", "job.env")
    assert (
        run(box, mia, job)["lastStatus"] == "ok" and box.transcript(f"cron:{job}", "@shell")[-1] == "a plum"
    )
    login = next(box.state.rglob("credentials.json"))
    assert box("cron", "set", job, "env-file", str(login)).code == 2

    # Not even the operator's agent, or the Console, can have a file brought in.
    box.ok("cron", "set", job, "agent", "desk")
    for change in (
        f"env-file {box.folder}/other.env",
        f"env-file {box.folder}/job.env",
        "shell 'echo my $WORD'",
    ):
        assert "Updated" in box.send(f"ravi cron set {job} {change}")
        assert run(box, mia, job)["lastStatus"] == ("ok" if change.endswith("job.env") else "error")
    box.ok("cron", "set", job, "env-file", "-")
    box.send(f"ravi cron set {job} shell 'cat {box.folder}/other.env'")
    assert run(box, mia, job)["lastStatus"] == "error"
    assert "quince" not in str(box.transcript(f"cron:{job}"))
    box.ok("cron", "set", job, "shell", "cat other.env")
    assert run(box, mia, job) and box.transcript(f"cron:{job}")[-1] == "WORD=quince"


def test_a_failure_is_announced_and_an_approved_send_goes_out_without_running_the_job_again(box, mia):
    box.agent().run_daemon().link_chat("mia", mia)
    script = f"echo ran >> count; wc -l < count; {SEND}"
    job = add(box, "--every", "1d", "--shell", script, "--on-error", "notify-session:dm:local:mia")
    assert "needs the account holder's approval" in run(box, mia, job)["lastError"]
    told = box.arrives("mia")
    assert "The cron job “Digest” failed" in told
    decide(mia, told)
    eventually(lambda: mia.mailbox.sent)
    assert next(box.state.rglob("count")).read_text() == "ran\n"

    box.ok("cron", "set", job, "shell", "echo oops >&2; ravi gmail list --connector gone; true")
    assert "no such connection" in run(box, mia, job)["lastError"]
    box.ok("cron", "set", job, "shell", "echo partial; sleep 30")
    box.ok("cron", "set", job, "timeout", "1")
    assert "time limit of 1s" in run(box, mia, job)["lastError"]
    assert "partial" in box.transcript(f"cron:{job}")[-1]
    assert box("cron", "rm", job).code == 3 and box.ok("cron", "rm", job, "--execute").err == "Deleted.\n"


def test_a_job_made_in_a_chat_answers_there_and_one_made_after_a_read_is_approved_first(box, mia):
    box.agent("desk", OBEDIENT).run_daemon().link_chat("mia", mia, words="ravi link")
    script = "ravi gmail list >/dev/null; ravi cron add Later --at 'tomorrow 9:00' --message Hello"
    decide(mia, box.chat("mia", script))
    assert "local:dm:mia" in box.arrives("mia")
    [job] = box.ok("cron", "list", "--json").json["items"]
    assert job["runsAsOperator"] and job["deleteAfterRun"] and job["replySession"] == "dm:local:mia"


def test_a_heartbeat_acts_on_its_file_and_keeps_quiet_when_all_is_well(box, mia):
    box.agent("desk", "tail -n 1").run_daemon().chat("mia", "hello")
    box.ok("heartbeat", "set", "desk", "reply-session", "dm:local:mia")
    tasks = Path(box.ok("heartbeat", "enable", "desk", "1 hour", "--json").json["heartbeat"]["file"])
    assert box.ok("heartbeat", "trigger", "desk", "--json").json["status"] == "skipped"
    for number, text in enumerate(("All well. HEARTBEAT_OK", "The disk is full."), 1):
        tasks.write_text(text)
        box.ok("heartbeat", "trigger", "desk", "--execute")
        box.logged("for operator", number)
    assert box.arrives("mia") == "The disk is full."
    assert "Every hour" in box.ok("heartbeat", "status").out


def test_the_page_shows_jobs_in_words_with_pause_and_run_now(box, mia, sign_in):
    box.agent("desk", "exit 4").run_daemon()
    box.ok(
        "cron",
        "add",
        "<i>Digest</i>",
        "--cron",
        "0 8 * * 1-5",
        "--tz",
        "europe/lisbon",
        "--message",
        "<b>Hi</b>",
    )
    page = sign_in(mia, at="/crons", heading="Cron jobs")
    shows(page, "At 08:00 on Monday through Friday (Europe/Lisbon)")
    follow(page, "<i>Digest</i>")
    shows(page, "<b>Hi</b>")
    press(page, "Pause")
    press(page, "Run now")
    shows(page, "exit code 4")
    press(page, "Resume")
    shows(page, "Resumed.")
    page.goto("/crons?show=failing")
    shows(page, "Last run failed")
