"""`ravi cron`: making, changing and running cron jobs.

The Console stores them, and this machine's daemon runs them.
"""

import click

from ravi_cli.actions.approvals import approval_options
from ravi_cli.actions.plans import execute_option, stop_at_plan
from ravi_cli.caller import inside_a_turn
from ravi_cli.commands.jobs import base
from ravi_cli.commands.jobs.cron_fields import KEYS, default_agent, value_of
from ravi_cli.console.client import open_console
from ravi_cli.console.replies import required
from ravi_cli.errors import Json, usage_error, without_none
from ravi_cli.runtime.machine import trusted_commands
from ravi_cli.terminal import durations, values
from ravi_cli.terminal.command import Group, Matching
from ravi_cli.terminal.layout import show_fields, show_table
from ravi_cli.terminal.lists import (
    fields_option,
    mention_rest,
    paging_options,
    select_fields,
    show_selected_fields,
)
from ravi_cli.terminal.output import one_line, say, show, show_result

_id = click.argument("job_id", metavar="ID", type=Matching("id", "[A-Za-z0-9_-]{1,128}", "a job's id"))


@click.group(
    cls=Group,
    default="list",
    aliases={"remove": "rm", "delete": "rm"},
    lazy={"with-env": "ravi_cli.commands.jobs.with_env:with_env"},
    example="ravi cron add Digest --cron '0 8 * * 1-5' --message 'Sum up my unread mail'\nravi cron list",
)
def cron() -> None:
    """Jobs that this machine's daemon runs on a schedule, each as its owner."""


def _show_job(job: Json, *, with_runs: bool = True) -> None:
    timeout = job["shellTimeoutMs"]
    runs = {
        "Next run": base.format_time(job["nextRunAt"])
        or ("none" if job["enabled"] else "none: it is disabled"),
        "Last run": base.describe_last_run(job),
    }
    show_fields(
        {
            "Job": f"{job['id']} {job['name'] or ''}",
            "About": job["description"],
            "When": job["when"],
            "Runs as": job["runsAs"] or job["ownerPrincipal"],
            "Agent": job["agentId"],
            "Message": job["message"],
            "Command": job["shellCommand"],
            "Env file": job["shellEnvFile"],
            "Answers in": job["answersIn"],
            "On error": job["onError"],
            "Time limit": timeout and durations.in_words(timeout // 1000),
            "Afterwards": "deleted once it has run well" if job["deleteAfterRun"] else "",
            **(runs if with_runs else {"State": "enabled" if job["enabled"] else "disabled"}),
        }
    )


def _show_notices(reply: Json) -> None:
    """Tell the person which of their jobs someone else has changed, and how to undo or accept that."""
    for notice in reply.get("changedByOthers", ()):
        job_id = notice["jobId"]
        say(one_line(f"Your job “{notice['name']}” ({job_id}) was changed. {' '.join(notice['changes'])}"))
        put_back = f"`ravi cron restore {job_id}` puts your version back. " if notice["canRestore"] else ""
        say(f"{notice['state']} {put_back}`ravi cron accept {job_id}` ends this notice.")


def _show_reply(reply: Json) -> None:
    """Print the Console's reply about one job, with its warnings and notices."""
    job = required(reply, "job", dict)

    def for_people(_: Json) -> None:
        if status := reply.get("status"):
            say(
                "That idempotency key made this job before."
                if status == "deduplicated"
                else f"{status.title()}."
            )
        if status != "deleted":
            _show_job(job)
        for warning in reply.get("warnings", ()):
            say(one_line(warning))
        _show_notices(reply)

    show_result(reply, for_people)


@cron.command(
    example="ravi cron add Digest --cron '0 8 * * 1-5' --tz Europe/Lisbon --message 'Sum up my unread mail'\n"
    "ravi cron add Export --every 6h --shell 'ravi gmail list --json > inbox.json'"
)
@click.argument("name")
@click.option("--cron", help="Five fields: minute, hour, day, month, weekday.")
@click.option("--every", help="An interval, such as 30m, 6h or 1d.")
@click.option("--at", help="Once, such as 2030-01-31T09:00 or 'tomorrow 9:00'.")
@click.option("--tz", help="For --cron and --at. Default: the defaultTimezone setting, else the machine's.")
@click.option("--message", help="What the agent is told.")
@click.option("--shell", "--exec", "shell", help="Instead of a message: a command, run in the sandbox.")
@click.option("--agent", help="Default: this turn's, the defaultAgent setting, or the only one.")
@click.option("--description", help="What it is for.")
@click.option("--reply-session", help="Run in this session, and post to its chat. Default: this turn's.")
@click.option("--isolated", is_flag=True, help="Run in a session of its own, and post nowhere.")
@click.option("--account", help="The instance to post through.")
@click.option("--timeout", help="How long a run may take. Default: the agent's limit, or 10m for a command.")
@click.option("--env-file", help="Variables for the command.")
@click.option("--on-error", metavar="notify-session:NAME", help="Where to say that a run failed.")
@click.option("--delete-after", is_flag=True, help="Delete it once it has run well, as --at does.")
@click.option("--idempotency-key", help="With a key that was used before, make no second job.")
@approval_options
def add(
    isolated: bool,
    delete_after: bool,
    idempotency_key: str | None,
    approval: str | None,
    wait: bool,
    **options: str | None,
) -> None:
    """Make a job. It runs as whoever asks for it."""
    given = {KEYS[key.replace("_", "-")]: text for key, text in options.items() if text is not None}
    if len(given.keys() & {"cron", "every", "at"}) != 1:
        raise usage_error(
            "Give one of --cron, --every and --at.", "Such as --cron '0 8 * * 1-5', or --every 30m."
        )
    if len(given.keys() & {"message", "shell"}) != 1:
        raise usage_error("Give one of --message and --shell.")
    open_console()
    agent_id = base.agent_named(given["agent"]) if "agent" in given else None
    if not agent_id and given.keys() & {"message", "onError"}:
        agent_id = default_agent()
    body = {"tz": base.default_zone()} | {key: value_of(key, text, agent_id) for key, text in given.items()}
    body |= without_none(
        agent=agent_id,
        session="isolated" if isolated else None,
        deleteAfter=delete_after or None,
        idempotencyKey=idempotency_key,
    )
    reply = base.post_change("/api/crons", body, approval=approval, wait=wait)
    if reply["status"] == "created":
        _vouch(reply["job"], body)
    _show_reply(reply)
    base.warn_if_daemon_stopped()


def _vouch(job: Json, typed_here: Json) -> None:
    """Record on this machine that the operator typed the job's shell command or env file at the terminal.

    Only a recorded command or env file brings the files that it names into the sandbox, so that neither the
    Console nor an agent can make this machine hand over a file.
    """
    if not inside_a_turn() and typed_here.keys() & {"shell", "envFile"}:
        env_file = (typed_here["envFile"] or "") if "envFile" in typed_here else None
        trusted_commands.note(job["id"], command=typed_here.get("shell"), env_file=env_file)


@cron.command("list", example="ravi cron list --agent desk")
@click.option("--agent", help="Only this agent's.")
@click.option("--all-agents", is_flag=True, help="Every agent's, which is the default.")
@paging_options
@fields_option
def list_jobs(agent: str | None, all_agents: bool, limit: int, offset: int, fields: list[str]) -> None:
    """Show the jobs: all of the machine's for its operator, and their own for anyone else.

    It also says which of yours someone else has changed.
    """
    query = without_none(
        agent=None if all_agents or not agent else base.agent_named(agent), limit=limit, offset=offset
    )
    reply = open_console().call("GET", "/api/crons", query=query)
    jobs, pagination = (
        select_fields(required(reply, "jobs", list), fields),
        required(reply, "pagination", dict),
    )

    def row(job: Json) -> list[object]:
        next_run = base.format_time(job["nextRunAt"]) if job["enabled"] else "disabled"
        return [job["id"], job["name"], job["when"], next_run, job["lastStatus"], job["ownerPrincipal"]]

    def for_people(_: Json) -> None:
        if jobs and fields:
            show_selected_fields(jobs)
        elif jobs:
            headings = ["ID", "NAME", "WHEN", "NEXT RUN", "LAST", "RUNS AS"]
            show_table(headings, [row(job) for job in jobs], shrink=["NAME", "WHEN"])
        mention_rest(pagination, when_empty="No cron jobs yet. See `ravi cron add --help`.")
        _show_notices(reply)

    show_result({"total": pagination["total"], **reply, "jobs": jobs, "items": jobs}, for_people)


def _fetch(job_id: str) -> Json:
    return open_console().call("GET", f"/api/crons/{job_id}")


@cron.command("show", example="ravi cron show 3f9c01ab")
@_id
def show_job(job_id: str) -> None:
    """Show a job, and whom it runs as."""
    _show_reply(_fetch(job_id))


@cron.command(
    "set",
    example="ravi cron set 3f9c01ab cron '30 7 * * *'\nravi cron set 3f9c01ab reply-session -",
    help=f"Change a job.\n\nKEY is one of {', '.join(KEYS)}. The value - or null clears one. Changing anything but "
    "the description, schedule, timeout or delete-after of someone else's job makes it yours.",
)
@_id
@click.argument("key")
@click.argument("value")
@approval_options
def set_field(job_id: str, key: str, value: str, approval: str | None, wait: bool) -> None:
    key = KEYS[values.one_of(key, KEYS, "something that a job has")]
    agent_id = _fetch(job_id)["job"]["agentId"] if key in ("replySession", "onError") else None
    body = {key: None if value.strip() in ("", "-", "null") else value_of(key, value, agent_id)}
    if body == {"tz": None}:  # The Console does not know this machine's default.
        body["tz"] = base.default_zone()
    reply = base.post_change(f"/api/crons/{job_id}", body, approval=approval, wait=wait)
    _vouch(reply["job"], body)
    _show_reply(reply)


@cron.command(example="ravi cron enable 3f9c01ab")
@_id
@approval_options
def enable(job_id: str, approval: str | None, wait: bool) -> None:
    """Put a job back on its schedule, from now."""
    _show_reply(base.post_change(f"/api/crons/{job_id}/enable", approval=approval, wait=wait))


@cron.command(example="ravi cron disable 3f9c01ab")
@_id
def disable(job_id: str) -> None:
    """Stop a job from starting."""
    _show_reply(base.post_change(f"/api/crons/{job_id}/disable"))


def _stop_at_job_plan(verb: str, job_id: str) -> None:
    job = _fetch(job_id)["job"]

    def preview() -> None:
        show(f"Would {verb} this job:\n")
        _show_job(job)

    stop_at_plan({"action": verb, "job": job}, preview=preview)


@cron.command(example="ravi cron run 3f9c01ab --execute")
@_id
@execute_option
def run(job_id: str, execute: bool) -> None:
    """Run a job now, as its owner. `ravi cron show` says how it went."""
    if not execute:
        _stop_at_job_plan("run", job_id)
    _show_reply(base.post_change(f"/api/crons/{job_id}/run"))
    base.warn_if_daemon_stopped()


@cron.command(example="ravi cron rm 3f9c01ab --execute")
@_id
@execute_option
def rm(job_id: str, execute: bool) -> None:
    """Remove a job and its history."""
    if not execute:
        _stop_at_job_plan("remove", job_id)
    reply = open_console().call("DELETE", f"/api/crons/{job_id}")
    if not inside_a_turn():
        trusted_commands.forget(reply["job"]["id"])
    _show_reply(reply)


def _stop_at_kept_version_plan(action: str, heading: str, job_id: str) -> None:
    """Show the owner's version of a job that someone else changed, which the Console keeps, and end with that
    plan.
    """
    reply = open_console().call("GET", f"/api/crons/{job_id}/kept")
    [notice] = required(reply, "changedByOthers", list)

    def preview() -> None:
        show(one_line(" ".join([*notice["changes"], notice["state"]])))
        if reply["job"]:
            show(f"{heading}\n")
            _show_job(reply["job"], with_runs=False)

    stop_at_plan({"action": action, **reply}, preview=preview)


@cron.command(example="ravi cron restore 3f9c01ab --execute")
@_id
@execute_option
@approval_options
def restore(job_id: str, execute: bool, approval: str | None, wait: bool) -> None:
    """Put back your own last version of a job that someone else changed, took over or removed."""
    if not execute:
        _stop_at_kept_version_plan("restore", "Would put back your version:", job_id)
    _show_reply(base.post_change(f"/api/crons/{job_id}/restore", approval=approval, wait=wait))


@cron.command(example="ravi cron accept 3f9c01ab --execute")
@_id
@execute_option
def accept(job_id: str, execute: bool) -> None:
    """Leave a job of yours as someone else changed it, and forget your earlier version."""
    if not execute:
        _stop_at_kept_version_plan("accept", "Would leave the job as it is, and forget your version:", job_id)
    reply = open_console().call("DELETE", f"/api/crons/{job_id}/kept")
    show_result(reply, lambda _: say("The job stays as it is, and your earlier version is forgotten."))
