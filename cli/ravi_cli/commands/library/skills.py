"""`ravi skills pin|unpin|pins|grant|revoke|who`: which agents load a skill."""

from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import urlencode

import click

from ravi_cli.actions.plans import execute_option, stop_at_plan
from ravi_cli.caller import refuse_inside_an_agent
from ravi_cli.errors import CliError, Json, login_required
from ravi_cli.library.refs import API, ORG, invalid, parse
from ravi_cli.runtime.daemon import projects, reports
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.machine import agents
from ravi_cli.runtime.skills import assignments
from ravi_cli.terminal.command import Command
from ravi_cli.terminal.layout import show_table
from ravi_cli.terminal.output import one_line, say, show, show_result

_agent = click.option("--agent", "agent_id", required=True, help="An agent of this machine.")


def _operators_login() -> Login:
    """Return the active login, or raise if an agent is running this command."""
    message = "Agents cannot change which skills load. Only the operator can, at the terminal."
    refuse_inside_an_agent("LIBRARY_AGENT_CANNOT_PIN", message)
    return Login.active()


def _names_skill(text: str, whole: str) -> bool:
    """Return whether a typed ref, which may be a bare slug, names the skill with the full ref `whole`."""
    ref, other = parse(text), parse(whole)
    return ref.slug == other.slug and ref.scope in {"", other.scope}


def _full_ref(text: str, loaded: Iterable[str]) -> str:
    """Return the full ref for a typed one.

    A bare slug means the skill of that name in `loaded`, else the organization's.
    """
    ref, found = parse(text), sorted(whole for whole in loaded if _names_skill(text, whole))
    if len(found) > 1:
        raise invalid(f"{text!r} could be {' or '.join(found)}.", "Write the one that you mean.")
    return found[0] if found else f"{ref.scope or ORG}/{ref.slug}"


def _fetch_published(login: Login, text: str, agent: agents.Agent) -> Json:
    """Fetch a skill that is published and not archived.

    A bare slug is looked up in the organization and the agent's project.
    """
    ref = parse(text)
    if not login.key:
        raise login_required()
    project = None if ref.scope else projects.of_agent(agent, projects.saved_for(login))
    query = f"?{urlencode({'project': project})}" if project else ""
    try:
        item: Json = login.call("GET", ref.path("skills") + query)["item"]
    except CliError as error:
        if error.code != "NOT_FOUND":
            raise
        raise CliError(
            "SKILL_NOT_FOUND", f"The Library has no skill {ref}.", "See `ravi skills search`."
        ) from None
    if item["archived"]:
        raise CliError("CONFLICT", f"{ref} is archived.", details={"conflict": "not_published"})
    return item


def _show_now_loads(agent_id: str, item: Json, *, local: bool) -> None:
    """Print that the agent loads the skill. `local` says whether its files are on this machine yet."""
    when = "now loads {} in {}." if local else "will load {} in {} once it is fetched. See `ravi skills who`."
    show(one_line(f"{agent_id} {when.format(item['ref'], _describe_turns(item))}"))


def _describe_turns(item: Json) -> str:
    """Describe in which turns a skill loads."""
    return "every turn" if item["externalAllowed"] else "your own turns"


def _try_sync(login: Login) -> Json | None:
    """Sync this machine's skills with the Console and return their state. If that fails, say so and return None."""
    try:
        return assignments.refresh(login)
    except CliError as error:
        say(f"This machine's copy is as of its last sync. {error.message}")
        return None


@click.command(cls=Command, example="ravi skills pin org/tone-of-voice --agent finance --execute")
@click.argument("ref")
@_agent
@execute_option
def pin(ref: str, agent_id: str, execute: bool) -> None:
    """Have a listed agent load a skill, always at its latest version."""
    login = _operators_login()
    agent = agents.get(agent_id)
    item = _fetch_published(login, ref, agent)
    if not agent.listed:
        hint = f"Run `ravi agents listing {agent.id} on --execute`, or use `ravi skills grant`."
        raise CliError("LIBRARY_AGENT_NOT_LISTED", f"{agent.id} is not listed.", hint)
    outcome = {"ref": item["ref"], "agent": agent.id}
    if not execute:
        sentence = f"Would have {agent.id} load {item['ref']}, now at version {item['version']}, in {_describe_turns(item)}."
        stop_at_plan(outcome | {"version": item["version"]}, preview=lambda: show(one_line(sentence)))
    was_pinned = {"agentId": agent.id, "ref": item["ref"]} in reports.send(login, reports.current(login))[
        "pins"
    ]
    made = login.call("POST", f"{API}/skills/{item['ref']}/pin", {"agentId": agent.id})["pin"]
    synced = _try_sync(login)
    outcome |= {
        "local": bool(synced and item["ref"] in synced["skills"]),
        "created": not was_pinned,
        "pin": made,
    }
    show_result(outcome, lambda _: _show_now_loads(agent.id, item, local=outcome["local"]))


@click.command(cls=Command, example="ravi skills unpin org/tone-of-voice --agent finance")
@click.argument("ref")
@_agent
def unpin(ref: str, agent_id: str) -> None:
    """Take a pinned skill off an agent."""
    login, agent_id = _operators_login(), agent_id.strip().lower()
    pinned = (_try_sync(login) or assignments.state(login))["pins"]
    ref = _full_ref(ref, (each["ref"] for each in pinned if each["agentId"] == agent_id))
    removed = login.call("POST", f"{API}/skills/{ref}/unpin", {"agentId": agent_id})["removed"]
    outcome = {"ref": ref, "agent": agent_id, "local": bool(_try_sync(login)), "removed": removed}
    show_result(
        outcome, lambda _: show(f"Unpinned {ref}." if removed else f"{ref} was not pinned to {agent_id}.")
    )


def _show_loaded(known: Json, rows: list[Json], *, stale: bool, key: str) -> None:
    """Print which agents load which skills.

    `known` is the state from the last sync, and `key` names the rows in --json.
    """
    for row in rows:
        skill = known["skills"].get(row["ref"]) or {}
        row |= {"version": skill.get("version"), "externalAllowed": skill.get("external_allowed", False)}
    unavailable = [each for each in known["unavailable"] if each["ref"] in {row["ref"] for row in rows}]

    def for_people(_: Json) -> None:
        cells = [
            (r["agentId"], r["ref"], r["version"], r["by"], _describe_turns(r) if r["version"] else "nothing")
            for r in rows
        ]
        show_table(["AGENT", "SKILL", "VERSION", "BY", "LOADS IN"], cells) if rows else say("No skills.")
        for each in unavailable:
            say(one_line(f"{each['ref']}: {each['reason']}"))

    head = {name: known[name] for name in ("installation", "revision", "syncedAt")}
    show_result(
        {**head, "stale": stale, "total": len(rows), key: rows, "unavailable": unavailable}, for_people
    )


def _list_loaded(ref: str | None, agent_id: str | None, *, with_grants: bool) -> None:
    """Sync, and print the pins (and grants, if asked) for one skill, for one agent, or all of them."""
    login, ref = Login.active(), ref and str(parse(ref))
    synced = _try_sync(login)
    known = synced or assignments.state(login)
    rows = [each | {"by": "pin"} for each in known["pins"]]
    if with_grants:
        rows += [
            {"agentId": agent.id, "ref": each, "by": "grant"}
            for agent in agents.every()
            for each in agent.skills
        ]
    wanted = [
        row
        for row in rows
        if (not ref or _names_skill(ref, row["ref"]))
        and (agent_id or row["agentId"]).lower() == row["agentId"]
    ]
    _show_loaded(known, wanted, stale=not synced, key="skills" if with_grants else "pins")


@click.command(cls=Command, example="ravi skills pins --agent finance")
@click.argument("ref", required=False)
@click.option("--agent", "agent_id", help="Only this agent's.")
def pins(ref: str | None, agent_id: str | None) -> None:
    """Show the skills that are pinned to this machine's agents."""
    _list_loaded(ref, agent_id, with_grants=False)


@click.command(cls=Command, example="ravi skills who org/tone-of-voice")
@click.argument("ref", required=False)
def who(ref: str | None) -> None:
    """Show which of this machine's agents load a skill, by pin or by grant."""
    _list_loaded(ref, None, with_grants=True)


@click.command(cls=Command, example="ravi skills grant finance org/tone-of-voice")
@click.argument("agent_id", metavar="AGENT")
@click.argument("ref")
def grant(agent_id: str, ref: str) -> None:
    """Have an agent load a skill, without listing it or telling the Console."""
    login = _operators_login()
    item = _fetch_published(login, ref, agents.get(agent_id))
    agent = agents.change(agent_id, lambda now: replace(now, skills=sorted({*now.skills, item["ref"]})))
    outcome = {
        "agent": agent.id,
        "ref": item["ref"],
        "granted": True,
        "local": item["ref"] in (_try_sync(login) or {}).get("skills", {}),
    }
    show_result(outcome, lambda _: _show_now_loads(agent.id, item, local=outcome["local"]))


@click.command(cls=Command, example="ravi skills revoke finance org/tone-of-voice")
@click.argument("agent_id", metavar="AGENT")
@click.argument("ref")
def revoke(agent_id: str, ref: str) -> None:
    """Take back a grant. A pin of the same skill stays."""
    _operators_login()
    granted = agents.get(agent_id).skills
    had = (ref := _full_ref(ref, granted)) in granted
    agent = agents.change(
        agent_id, lambda now: replace(now, skills=[each for each in now.skills if each != ref])
    )
    sentence = f"Revoked {ref}." if had else f"{agent.id} had no grant of {ref}."
    show_result({"agent": agent.id, "ref": ref, "revoked": had}, lambda _: show(sentence))
