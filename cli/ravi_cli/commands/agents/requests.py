"""`ravi agents directory`, `ask`, and `requests list|cancel`: finding and asking agents on other machines."""

import textwrap
from itertools import repeat

import click

from ravi_cli import times
from ravi_cli.actions.approvals import WAIT_SECONDS, approval_options, post_with_approval
from ravi_cli.actions.plans import execute_option, stop_at_plan
from ravi_cli.caller import current_session, inside_a_turn
from ravi_cli.console.client import Console, open_console
from ravi_cli.console.polling import poll
from ravi_cli.console.replies import required
from ravi_cli.console.transport import path_part
from ravi_cli.errors import EXIT_MISUSE, CliError, Json, usage_error, without_none
from ravi_cli.library.refs import API
from ravi_cli.terminal.command import Command
from ravi_cli.terminal.layout import show_table
from ravi_cli.terminal.lists import mention_rest, paging_options
from ravi_cli.terminal.output import one_line, say, show, show_result

_LONGEST_MESSAGE = 8000
_OPEN = ("pending", "delivered")


def _target(party: Json, agent_id: str | None) -> str:
    """Return MACHINE/AGENT for a directory entry, or for the sender or receiver of a request."""
    machine = party["installation"] or {"name": "the Console", "id": ""}
    return one_line(f"{machine['name'] or machine['id']}/{agent_id or 'terminal'}")


def _search_directory(console: Console, **query: object) -> Json:
    """Search the directory, adding to each entry the `target` that `ravi agents ask` takes."""
    reply = console.call("GET", f"{API}/directory", query=without_none(**query))
    for entry in required(reply, "agents", list):
        entry["target"] = _target(entry, entry["agent"]["id"])
    return reply


@click.command(cls=Command, example="ravi agents directory finance")
@click.argument("words", nargs=-1)
@click.option("--project", help="Only this project's.")
@click.option("--full", is_flag=True, help="In an agent's turn, also show descriptions and long names.")
@paging_options
def directory(words: tuple[str, ...], project: str | None, full: bool, limit: int, offset: int) -> None:
    """Show the listed agents of the organization, and of the projects that you can read.

    WORDS are looked for in ids, names and descriptions. An agent's turn is shown only short names, unless it
    adds --full. That counts as a read, so its session's questions and writes then need approval.
    """
    query = " ".join(words) or None
    reply = _search_directory(
        open_console(), q=query, project=project, full=full or None, limit=limit, offset=offset
    )
    entries = reply["agents"] = reply["agents"][:limit]
    total = reply.get("total", len(entries))

    def row(entry: Json) -> list[object]:
        state = "this machine" if entry["self"] else "online" if entry["online"] else "offline"
        agent = entry["agent"]
        requests = "open" if entry["acceptsRequests"] else "closed"
        return [entry["target"], state, requests, (agent["project"] or {}).get("slug"), agent["description"]]

    def for_people(_: Json) -> None:
        if entries:
            headings = ["AGENT", "STATE", "REQUESTS", "PROJECT", "DESCRIPTION"]
            show_table(headings, [row(entry) for entry in entries], shrink=["DESCRIPTION"])
        none = (
            "No agent matches."
            if query or project
            else "No agent is listed. See `ravi agents listing --help`."
        )
        mention_rest({"total": total, "offset": offset, "returned": len(entries)}, when_empty=none)
        if reply.get("full") is False and not all(entry["self"] for entry in entries):
            say(
                "Descriptions and long names are searched, but not shown. --full shows them, "
                "and this session's questions and writes then need approval."
            )

    show_result({"query": query, "project": project, **reply, "total": total}, for_people)


def _find_entry(console: Console, target: str) -> Json:
    """Return the directory entry for MACHINE/AGENT, where MACHINE is an id or a name.

    Raise unless exactly one matches.
    """
    machine, _, agent_id = (part.strip() for part in target.rpartition("/"))
    if not (machine and agent_id):
        raise usage_error(f"{target!r} is not MACHINE/AGENT.", "`ravi agents directory` shows them.")
    found = _search_directory(console, q=agent_id, idsOnly="true", machine=machine)["agents"]
    with_id = [entry for entry in found if agent_id in (entry["agent"]["id"], entry.get("alias"))]
    matches = [entry for entry in with_id if entry["installation"]["id"] == machine] or [
        entry for entry in with_id if (entry["installation"]["name"] or "").casefold() == machine.casefold()
    ]
    if len(matches) > 1:
        candidates = [f"{entry['installation']['id']}/{agent_id}" for entry in matches]
        raise CliError(
            "LIBRARY_TARGET_AMBIGUOUS",
            f"{len(matches)} machines are called {machine!r}.",
            f"Name one by its id: {', '.join(candidates)}",
            exit_code=EXIT_MISUSE,
            details={"candidates": candidates},
        )
    if not matches:
        near = [entry["target"] for entry in found[:5]]
        hint = (
            f"Did you mean {' or '.join(near)}?"
            if near
            else "`ravi agents directory` shows those that you can."
        )
        raise CliError(
            "NOT_FOUND", f"{target} is no agent that you can ask.", hint, details={"suggestions": near}
        )
    return dict(matches[0])


def _show_request(request: Json) -> None:
    other = request["to"] if request["direction"] == "sent" else request["from"]
    way = "to" if request["direction"] == "sent" else "from"
    when = times.local(request["createdAt"])
    show(one_line(f"{request['id']} {request['status']}, {way} {_target(other, other['agentId'])}, {when}"))
    for label, key in (("Question", "message"), ("Answer, untrusted", "reply"), ("Reason", "failureReason")):
        if request[key]:
            show(f"  {label}:\n{textwrap.indent(request[key], '    > ', lambda _: True)}")


def _await_answer(console: Console, request: Json) -> Json:
    """Wait until the request ends or time is up, and return its latest state.

    The request has been sent, so an unreachable Console is not an error here.
    """

    def ended() -> Json | None:
        nonlocal request
        path = f"{API}/requests/{path_part(request['id'])}"
        request = required(console.call("GET", path, query={"wait": 20}), "request", dict)
        return None if request["status"] in _OPEN else request

    return poll(ended, seconds=WAIT_SECONDS, pauses=repeat(0.05)) or request


@click.command(
    cls=Command,
    example="ravi agents ask support-server/finance 'When is the October close?' --execute --wait",
)
@click.argument("target", metavar="MACHINE/AGENT")
@click.argument("message")
@execute_option
@approval_options
def ask(target: str, message: str, execute: bool, approval: str | None, wait: bool) -> None:
    """Ask an agent on another machine. With --wait, also wait up to 10 minutes for its answer."""
    if not 1 <= len(message := message.strip()) <= _LONGEST_MESSAGE:
        raise usage_error(f"A message has 1 to {_LONGEST_MESSAGE} characters.")
    console = open_console()
    entry = _find_entry(console, target)
    if entry["self"] or not entry["acceptsRequests"]:
        why, reason = (
            ("on this machine", "same_installation")
            if entry["self"]
            else ("closed to requests", "not_accepting")
        )
        raise CliError("CONFLICT", f"{entry['target']} is {why}.", details={"conflict": reason})
    if not execute:
        plan = {
            "target": entry["target"],
            "installation": entry["installation"],
            "messageChars": len(message),
        }
        stop_at_plan(plan, preview=lambda: show(f"Would ask {entry['target']}:\n\n{message}\n"))
    body = {
        "to": {"installationId": entry["installation"]["id"], "agentId": entry["agent"]["id"]},
        "message": message,
    }
    reply = post_with_approval(console, f"{API}/requests", body, approval_id=approval, wait=wait)
    request = required(reply, "request", dict)
    if not entry["online"]:
        say("That machine is offline. The request waits for it for 24 hours.")
    if wait:
        request = _await_answer(console, request)
    coming = (
        "The answer will arrive in this session." if inside_a_turn() else "ravi agents requests list --all"
    )
    following = coming if request["status"] in _OPEN else None
    if request["status"] not in (*_OPEN, "answered"):
        reason = request["failureReason"] or f"It is {request['status']}."
        raise CliError(
            "LIBRARY_REQUEST_FAILED", f"There is no answer. {reason}", details={"request": request}
        )
    outcome = {"target": entry["target"], "request": request, "session": current_session(), "next": following}
    show_result(outcome, lambda _: _show_request(request))
    if following:
        say(following if inside_a_turn() else f"The answer will be in `{following}`.")


@click.command("list", cls=Command, example="ravi agents requests list --all")
@click.option("--received", is_flag=True, help="Those to this machine's agents, not those sent from it.")
@click.option("--all", "also_ended", is_flag=True, help="Also those that have ended, with their answers.")
def list_requests(received: bool, also_ended: bool) -> None:
    """Show this machine's open requests, the latest first."""
    query = {"box": "received" if received else "sent", "state": "all" if also_ended else "open"}
    reply = open_console().call("GET", f"{API}/requests", query=query)
    found = required(reply, "requests", list)

    def for_people(_: Json) -> None:
        for request in found:
            _show_request(request)
        if not found:
            say("No requests." if also_ended else "No open requests. --all adds those that have ended.")

    show_result({**query, "stale": False, "total": len(found), **reply}, for_people)


@click.command(cls=Command, example="ravi agents requests cancel r_3f9c")
@click.argument("request_id", metavar="ID")
def cancel(request_id: str) -> None:
    """Cancel a request that the other machine has not taken yet."""
    reply = open_console().call("POST", f"{API}/requests/{path_part(request_id.strip())}/cancel")
    show_result(reply, lambda _: show(f"Cancelled {request_id}."))
