"""`publish` and `propose`, for every kind of Library item that is made from a folder."""

from pathlib import Path
from typing import Any

import click

from ravi_cli.actions.approvals import approval_options
from ravi_cli.actions.plans import execute_option, stop_at_plan
from ravi_cli.caller import current_agent, inside_an_agent, refuse_inside_an_agent
from ravi_cli.console.client import Console, open_console
from ravi_cli.console.replies import required
from ravi_cli.errors import EXIT_HELD, CliError, Json, usage_error, without_none
from ravi_cli.library import lookup, submissions
from ravi_cli.library.kinds import SKILL, Kind
from ravi_cli.library.refs import API
from ravi_cli.library.submissions import Submission
from ravi_cli.library.working_copy import WorkingCopy, require_latest
from ravi_cli.terminal.command import Command, Decorator, with_options
from ravi_cli.terminal.output import say, show_result

note_option = click.option("--note", help="What changed, in up to 500 characters.")
base_option = click.option(
    "--base",
    type=click.IntRange(0),
    metavar="VERSION",
    help="The version that you edited. Fail if the Library has a later one. Default: the one that this copy last built on.",
)


def _submission_options(kind: Kind) -> Decorator:
    default = " The default is the current project." if kind.compiled else ""
    slug = "its name, else the folder's" if kind is SKILL else "the folder's name"
    external = click.option("--external", is_flag=True, help="Let it load in turns of other people too.")
    return with_options(
        click.argument("folder", type=click.Path(path_type=Path)),
        click.option("--scope", help=f"org, or a project.{default}"),
        click.option("--slug", help=f"The last part of its ref. The default is {slug}."),
        click.option("--name", help=f"Instead of the name in {kind.main_file}."),
        note_option,
        *([external] if kind is SKILL else []),
        base_option,
        execute_option,
    )


def publish_command(kind: Kind) -> click.Command:
    """Make the `publish` command for a kind."""

    @click.command(
        cls=Command,
        example=f"ravi {kind.plural} publish ./{kind.example} --scope org --execute",
        help=f"Publish a folder as the next version of a {kind.name}.",
    )
    @_submission_options(kind)
    def publish(folder: Path, base: int | None, execute: bool, **options: Any) -> None:
        hint = f"Use `ravi {kind.plural} propose`."
        refuse_inside_an_agent("LIBRARY_AGENT_CANNOT_PUBLISH", "Agents only propose.", hint)
        console = open_console()
        submission = submissions.from_folder(console, kind, folder, **options)
        current = lookup.find(console, kind, submission.ref)
        base = (copy := WorkingCopy(console, folder, submission, current)).base(base)
        if not execute:
            plan = submissions.plan("publish", submission, current, base)
            stop_at_plan(plan, preview=lambda: submissions.preview("publish", submission, current))
        outcome = submissions.publish(console, submission, base)
        copy.remember(outcome["version"])
        show_result(outcome, lambda _: submissions.show_published(outcome, submission, current))

    return publish


def _own_open_proposal(console: Console, submission: Submission, number: int) -> Json:
    """Fetch proposal `number`, and raise unless it is the caller's own and still open."""
    reply = console.call("GET", f"{submission.ref.path(submission.kind.plural)}/proposals/{number}")
    proposal: Json = required(reply, "proposal", dict)
    if not proposal["author"]["self"]:
        message = f"Proposal {number} for {submission.ref} is someone else's."
        hint = "Leave out --update to make your own."
        raise CliError("LIBRARY_PROPOSAL_NOT_YOURS", message, hint, exit_code=EXIT_HELD)
    if (status := proposal["status"]) not in ("draft", "proposed"):
        message, hint = f"Proposal {number} is {status}.", "Leave out --update to make a new one."
        raise CliError("CONFLICT", message, hint, details={"conflict": "proposal_closed"})
    return proposal


def _next_step(proposal: Json) -> str:
    again = f"propose it again with --update {proposal['number']}"
    if proposal["stale"]:
        return f"Version {proposal['currentVersion']} came since. Take in what changed, and {again} --rebase."
    if proposal["status"] == "draft":
        return f"To submit the draft, {again} and without --draft."
    return "An admin reviews it in the Console."


def propose_command(kind: Kind) -> click.Command:
    """Make the `propose` command for a kind."""

    @click.command(
        cls=Command,
        example=f"ravi {kind.plural} propose ./{kind.example} --scope org --note 'Shorter' --execute",
        help=f"Propose a folder as a {kind.name}'s next version, for review in the Console.",
    )
    @_submission_options(kind)
    @click.option("--draft", is_flag=True, help="Do not ask for a review yet.")
    @click.option("--update", type=click.IntRange(1), metavar="N", help="Replace your open proposal N.")
    @click.option("--rebase", is_flag=True, help="With --update: it now builds on the latest version.")
    @approval_options
    def propose(
        folder: Path,
        base: int | None,
        execute: bool,
        draft: bool,
        update: int | None,
        rebase: bool,
        approval: str | None,
        wait: bool,
        **options: Any,
    ) -> None:
        if rebase and not update:
            raise usage_error("--rebase goes with --update N.")
        console = open_console()
        submission = submissions.from_folder(console, kind, folder, **options)
        current = lookup.find(console, kind, submission.ref)
        copy = WorkingCopy(console, folder, submission, current)
        # An update keeps its proposal's base, and --rebase says that the latest has been taken in.
        base = require_latest(submission, current, base) if update else copy.base(base)
        path, body = f"{API}/{kind.plural}/proposals", submission.body(base)
        if update:
            earlier = _own_open_proposal(console, submission, update)
            path = f"{submission.ref.path(kind.plural)}/proposals/{update}/update"
            body = submission.content() | ({"baseVersion": base} if rebase else {})
            base = base if rebase else earlier["baseVersion"]
        if not execute:
            plan = submissions.plan("propose", submission, current, base) | {"draft": draft, "update": update}
            action = f"update proposal {update} for" if update else "draft" if draft else "propose"
            stop_at_plan(plan, preview=lambda: submissions.preview(action, submission, current))
        agent = current_agent() if inside_an_agent() else None
        body |= without_none(submit=not draft, agent={"id": agent} if agent else None)
        proposal = submissions.propose(console, path, body, approval=approval, wait=wait)
        copy.remember(proposal["baseVersion"])
        keys = ("ref", "number", "status", "round", "baseVersion", "currentVersion", "stale", "reviewUrl")
        more = {"created": not update, "next": _next_step(proposal), "proposal": proposal}

        def for_people(outcome: Json) -> None:
            submissions.show_proposed(proposal)
            say(outcome["next"])

        show_result({key: proposal[key] for key in keys} | more, for_people)

    return propose
