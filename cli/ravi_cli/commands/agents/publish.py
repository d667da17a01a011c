"""`ravi agents search` and `publish`: finding and sharing agent definitions in the Library."""

from dataclasses import replace

import click

from ravi_cli.actions.plans import execute_option, stop_at_plan
from ravi_cli.caller import refuse_inside_an_agent
from ravi_cli.commands.agents import definitions, origins
from ravi_cli.commands.library.reads import search_command
from ravi_cli.commands.library.writes import base_option, note_option
from ravi_cli.console.client import Console, open_console
from ravi_cli.errors import Json, usage_error
from ravi_cli.library import lookup, refs, submissions
from ravi_cli.library.kinds import AGENT
from ravi_cli.library.refs import API, Ref
from ravi_cli.library.submissions import Submission
from ravi_cli.library.working_copy import WorkingCopy, require_latest
from ravi_cli.runtime.machine import agents as stored
from ravi_cli.terminal.command import Command
from ravi_cli.terminal.output import say, show_result

search = search_command(AGENT)


@click.command(cls=Command, example="ravi agents publish desk --scope org --execute")
@click.argument("agent_id", metavar="ID")
@click.option("--scope", help="org, or a project.")
@click.option("--slug", help="The last part of its ref. The default is the agent's id.")
@click.option("--description", help="Instead of the agent's own.")
@note_option
@click.option("--propose", is_flag=True, help="Propose it for review instead.")
@base_option
@execute_option
def publish(
    agent_id: str,
    scope: str | None,
    slug: str | None,
    description: str | None,
    note: str | None,
    propose: bool,
    base: int | None,
    execute: bool,
) -> None:
    """Share an agent's instructions, preset, model, profile and skills in the Library.

    Its command, hosts, paths, variables, routes, contacts and credentials stay here.
    """
    message = "Agents can only search and read agent definitions."
    refuse_inside_an_agent("LIBRARY_AGENT_CANNOT_PUBLISH", message, "Ask the machine's operator.")
    agent, console = stored.get(agent_id), open_console()
    installed_from = origins.ref_of(console, agent)
    slug = refs.clean_slug(slug or (installed_from.slug if installed_from else refs.slug_from(agent.id)))
    ref = Ref(submissions.choose_scope(console, AGENT, scope), slug)
    manifest = definitions.manifest_of(agent, ref.scope)
    files = definitions.files_of(agent, manifest)
    current = lookup.find(console, AGENT, ref)
    known = current.item if current else {}
    if not (description := (description or agent.description or known.get("description", "")).strip()):
        raise usage_error(f"{agent.id} has no description.", "Say what it is for with --description.")
    submission = Submission(
        AGENT, ref, files, agent.name or known.get("name", ""), description, (note or "").strip()
    )
    copy = WorkingCopy(console, agent.folder, submission, current)
    if base is None and ref == installed_from:
        base = require_latest(
            submission, current, agent.origin["version"], f"Run `ravi agents update {agent.id}`."
        )
    else:
        base = copy.base(base)
    about = {"agent": agent.id, "manifest": manifest, "leftOut": definitions.left_out(agent, manifest)}
    left_out = f"Left out: {', '.join(about['leftOut'])}."
    if not execute:
        action = "propose" if propose else "publish"

        def preview() -> None:
            submissions.preview(action, submission, current)
            say(left_out)

        stop_at_plan(submissions.plan(action, submission, current, base) | about, preview=preview)
    if propose:
        outcome = _propose(console, submission, base)
        copy.remember(base)
        show_result(outcome | about, lambda _: submissions.show_proposed(outcome["proposal"]))
    else:
        outcome = submissions.publish(console, submission, base) | {"proposal": None}
        copy.remember(outcome["version"])
        if ref == installed_from:
            _record_published_version(agent, submission, outcome["version"])
        show_result(outcome | about, lambda _: submissions.show_published(outcome, submission, current))
    say(left_out)


def _propose(console: Console, submission: Submission, base: int) -> Json:
    """Propose the definition for review, and return an outcome with the same keys as that of publishing."""
    body = submission.body(base) | {"submit": True}
    proposal = submissions.propose(console, f"{API}/agents/proposals", body, approval=None, wait=False)
    nothing_published = {"version": None, "unchanged": False, "item": None}
    return {
        "ref": str(submission.ref),
        "contentHash": proposal["contentHash"],
        "proposal": proposal,
    } | nothing_published


def _record_published_version(agent: stored.Agent, submission: Submission, version: int) -> None:
    """Record the version that was just published as the installed agent's origin.

    The local edits are now the Library's text, so the next update must not report them as a conflict.
    """
    definition = definitions.read(submission.files)
    source = origins.Source(
        agent.origin["organization"], submission.ref, version, definition, definition.skills, []
    )
    origin = source.origin([skill for skill in agent.origin["granted"] if skill in definition.skills])
    stored.change(agent.id, lambda now: replace(now, origin=origin))
