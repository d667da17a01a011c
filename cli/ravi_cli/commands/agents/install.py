"""`ravi agents install` and `update`: making an agent from a Library definition, and following its new versions."""

from dataclasses import replace
from itertools import count

import click

from ravi_cli.actions.plans import execute_option, stop_at_plan
from ravi_cli.caller import refuse_inside_an_agent
from ravi_cli.commands.agents import origins
from ravi_cli.commands.agents.group import report_deletions
from ravi_cli.commands.agents.origins import Side, Source, Update
from ravi_cli.commands.library.reads import project_option
from ravi_cli.console.client import open_console
from ravi_cli.errors import CliError, Json, usage_error, without_none
from ravi_cli.library import display, lookup, refs
from ravi_cli.library.kinds import AGENT
from ravi_cli.runtime import presets
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.machine import agent_fields
from ravi_cli.runtime.machine import agents as stored
from ravi_cli.runtime.machine.agents import HEARTBEAT, INSTRUCTIONS, Agent
from ravi_cli.runtime.skills import assignments
from ravi_cli.terminal.command import Command, complete_from
from ravi_cli.terminal.output import one_line, say, show, show_result


def _refuse_agents() -> None:
    message = "Agents cannot install or update agents."
    refuse_inside_an_agent("LIBRARY_AGENT_CANNOT_INSTALL", message, "Ask the machine's operator.")


def _shortened(text: str, limit: int) -> str:
    """Return `text` as one printable line, cut to `limit` characters with an ellipsis."""
    line = one_line("".join(char for char in text if char.isprintable() or char.isspace()))
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def _describe_skipped_skills(source: Source) -> str:
    return "; ".join(f"{each['skill']} ({each['reason']})" for each in source.skipped)


def _fetch_skills(granted: list[str]) -> None:
    """Download newly granted skills now. If that fails, the daemon's next sync fetches them."""
    if not granted:
        return
    try:
        assignments.refresh(Login.active())
    except CliError as error:
        say(f"Its skills will load after the daemon's next sync. {one_line(error.message)}")


def _new_agent(agent_id: str, item: Json, source: Source, command: str | None, preset: str | None) -> Agent:
    """Build an agent from a definition. --command or --preset replaces the definition's provider."""
    definition = source.definition
    runs = without_none(command=command, preset=preset) or {"preset": definition.preset}
    if not any(runs.values()):
        raise usage_error(
            f"{source.ref} names no provider that has a preset, and a definition never brings a command.",
            f"Give --preset {' or '.join(presets.NAMES)}, or --command CMD.",
        )
    agent = agent_fields.with_values(Agent(agent_id), runs)
    return replace(
        agent,
        name=_shortened(item["name"], 120),
        description=_shortened(item["description"], 300),
        # One provider's model means nothing to another.
        model=definition.model if agent.preset and agent.preset == definition.preset else "",
        profile=definition.profile,
        skills=source.skills,
        origin=source.origin(source.skills),
    )


@click.command(
    cls=Command,
    example="ravi agents install org/desk --execute\nravi agents install org/desk --id bot --command ./bot",
)
@click.argument("ref")
@click.option("--id", "agent_id", help="Its id on this machine. The default is its slug.")
@click.option(
    "--preset",
    shell_complete=complete_from(*presets.NAMES),
    help=f"Instead of the definition's provider: {' or '.join(presets.NAMES)}.",
)
@click.option("--command", help="Instead of a preset, as for `ravi agents create`.")
@click.option("--cwd", hidden=True)
@project_option
@execute_option
def install(
    ref: str,
    agent_id: str | None,
    preset: str | None,
    command: str | None,
    cwd: str | None,
    project: str | None,
    execute: bool,
) -> None:
    """Make an agent from a definition in the Library. It starts unlisted, closed and with no routes.

    It needs --execute if it gets tools or skills.
    """
    _refuse_agents()
    if cwd:
        hint = "Leave it out. `ravi agents set ID paths FOLDER` lets the agent read a folder."
        raise usage_error("There is no --cwd: each session has a sandboxed folder of its own.", hint)
    parsed, console = refs.parse(ref), open_console()
    if stored.find(agent_id := stored.clean_id(agent_id or parsed.slug)):
        hint = f"Choose another --id, or run `ravi agents update {agent_id}`."
        raise CliError("AGENT_ALREADY_EXISTS", f"This machine has an agent {agent_id!r} already.", hint)
    found = lookup.get(console, AGENT, parsed, project=project)
    source = origins.source_of(console, found)
    agent = _new_agent(agent_id, found.item, source, command, preset)
    texts = {name: text for name, text in source.definition.texts.items() if text}
    outcome = {
        "ref": str(source.ref),
        "version": source.version,
        "agent": agent.id,
        "profile": agent.profile,
        "granted": agent.skills,
        "skipped": source.skipped,
    }

    def describe(verb: str) -> None:
        show(f"{verb} {source.ref}, version {source.version}, as {agent.id}: unlisted and closed.")
        display.show_labelled(
            {
                "Runs": agent.preset or agent.command,
                "Model": agent.model,
                "Profile": agent.profile,
                "Skills": ", ".join(agent.skills),
                "Skipped": _describe_skipped_skills(source),
            }
        )

    def preview() -> None:
        describe("Would install")
        for name, text in texts.items():
            display.show_file(name, text)
        show()

    if not execute and (agent.profile == "full-access" or agent.skills):
        stop_at_plan(outcome, preview=preview)
    stored.add(agent, texts.get(INSTRUCTIONS, ""))
    if HEARTBEAT in texts:
        agent.write(HEARTBEAT, texts[HEARTBEAT])
    report_deletions()
    _fetch_skills(agent.skills)
    show_result(outcome, lambda _: describe("Installed"))
    say(f"Try it with `ravi agents check {agent.id}`.")


def _backup_name(agent: Agent, name: str) -> str:
    """Return an unused name, such as AGENTS.md.local.2, for the copy of an edited file. Earlier copies are kept."""
    names = (f"{name}.local{f'.{number}' * (number > 1)}" for number in count(1))
    return next(each for each in names if not (agent.folder / each).exists())


def _apply(change: Update, before: Agent, now: Agent) -> Agent:
    """Write an update's files and return the updated agent.

    Raise if the stored agent (`now`) is no longer the one that was read (`before`).
    """
    if now != before:
        raise CliError("CONFLICT", f"{now.id} was changed meanwhile.", "Try again.", retryable=True)
    for name, text in change.replaced.items():
        now.write(_backup_name(now, name), text)
    for name, text in change.written.items():
        now.write(name, text)
    return change.agent


def _show_update(verb: str, before: Agent, source: Source, change: Update) -> None:
    after = change.agent
    show(f"{verb} {source.ref}, version {source.version}.")
    display.show_labelled(
        {
            "Files": ", ".join(change.written),
            "Your edits stay in": ", ".join(change.kept),
            "Your edits move to": ", ".join(f"{after.folder / name}.local*" for name in change.replaced),
            "Profile": after.profile if after.profile != before.profile else None,
            "Model": (after.model or "the default") if after.model != before.model else None,
            "New skills": ", ".join(change.granted),
            "Dropped skills": ", ".join(change.revoked),
            "Skipped": _describe_skipped_skills(source),
        }
    )


@click.command(cls=Command, example="ravi agents update desk\nravi agents update desk --keep-local")
@click.argument("agent_id", metavar="ID")
@click.option("--keep-local", is_flag=True, help="Keep a file that both you and the Library changed.")
@click.option("--take-library", is_flag=True, help="Replace the files that you edited, keeping a copy.")
@execute_option
def update(agent_id: str, keep_local: bool, take_library: bool, execute: bool) -> None:
    """Bring an installed agent to its definition's latest version, keeping your edits.

    It needs --execute if it gets tools or new skills.
    """
    _refuse_agents()
    if keep_local and take_library:
        raise usage_error("Give --keep-local or --take-library, not both.")
    prefer: Side | None = "local" if keep_local else "library" if take_library else None
    before, console = stored.get(agent_id), open_console()
    if not (ref := origins.ref_of(console, before)):
        message = f"{before.id} was not installed from this organization's Library."
        raise CliError("LIBRARY_AGENT_NO_ORIGIN", message, "`ravi agents search` shows what it has.")
    source = origins.source_of(console, lookup.get(console, AGENT, ref))
    change = origins.update(before, source, prefer)
    outcome = {
        "ref": str(ref),
        "agent": before.id,
        "version": source.version,
        "previousVersion": before.origin["version"],
        "upToDate": change.agent == before and not change.written,
        "written": list(change.written),
        "kept": change.kept,
        "profile": change.agent.profile,
        "granted": change.granted,
        "revoked": change.revoked,
        "skipped": source.skipped,
    }

    def preview() -> None:
        _show_update(f"Would update {before.id} to", before, source, change)
        local = {name: before.read(name) for name in change.written}
        show(f"\n{display.diff(local, change.written, 'yours', f'version {source.version}')}")

    gets_tools = change.agent.profile == "full-access" and before.profile != "full-access"
    if not execute and (gets_tools or change.granted):
        stop_at_plan(outcome, preview=preview)
    stored.change(before.id, lambda now: _apply(change, before, now))
    _fetch_skills(change.granted)
    verb = f"{before.id} is up to date with" if outcome["upToDate"] else f"Updated {before.id} to"
    show_result(outcome, lambda _: _show_update(verb, before, source, change))
