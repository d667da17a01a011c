"""`proposals` and `proposal`, for every kind of Library item. Reviewing is done in the Console."""

import click

from ravi_cli.commands.library.reads import project_option
from ravi_cli.console.client import Console, open_console
from ravi_cli.console.replies import required
from ravi_cli.errors import Json, without_none
from ravi_cli.library import display, lookup, package, refs
from ravi_cli.library.display import visible
from ravi_cli.library.kinds import SKILL, Kind
from ravi_cli.library.refs import Ref
from ravi_cli.library.submissions import with_review_url
from ravi_cli.terminal.command import Command
from ravi_cli.terminal.layout import show_table
from ravi_cli.terminal.output import one_line, say, show, show_result


def _full_ref(console: Console, kind: Kind, text: str, project: str | None) -> Ref:
    """Parse a typed ref. For a bare slug, look the item up to find its scope."""
    if (ref := refs.parse(text)).scope:
        return ref
    if found := lookup.find(console, kind, ref, project=project):
        return found.ref
    raise refs.invalid(f"No published {kind.name} is called {ref}.", f"Write org/{ref} or PROJECT/{ref}.")


def _status(proposal: Json) -> str:
    return f"{proposal['status']}, stale" if proposal["stale"] else str(proposal["status"])


def _author(author: Json | None) -> str:
    name, agent = (author or {}).get("name") or "A former member", (author or {}).get("agentId")
    return visible(f"{name}, through {agent}" if agent else name)


def list_command(kind: Kind) -> click.Command:
    """Make the `proposals` command for a kind."""

    @click.command(
        cls=Command,
        example=f"ravi {kind.plural} proposals --mine\nravi {kind.plural} proposals org/{kind.example}",
        help=f"List the proposals for all {kind.plural}, or for one.",
    )
    @click.argument("ref", required=False)
    @project_option
    @click.option(
        "--state",
        type=click.Choice(["open", "closed", "all"], case_sensitive=False),
        help="The default is open, or all for one item.",
    )
    @click.option("--mine", is_flag=True, help="Only your own.")
    def proposals(ref: str | None, project: str | None, state: str | None, mine: bool) -> None:
        console, state = open_console(), state or ("all" if ref else "open")
        if ref:
            reply = console.call(
                "GET", f"{_full_ref(console, kind, ref, project).path(kind.plural)}/proposals"
            )
        else:
            project = lookup.current_project(console, project)
            query = without_none(project=project, state=state, mine=1 if mine else None)
            reply = console.call("GET", f"{refs.API}/{kind.plural}/proposals", query=query)
        found = [
            with_review_url(console, each)
            for each in required(reply, "proposals", list)
            if state in ("all", "open" if each["status"] in ("draft", "proposed") else "closed")
            and (each["author"]["self"] or not mine)
        ]
        rows = [
            (it["ref"], it["number"], _status(it), _author(it["author"]), visible(it["note"] or ""))
            for it in found
        ]
        show_result(
            reply | {"state": state, "total": len(found), "proposals": found},
            lambda _: (
                show_table(["REF", "N", "STATUS", "AUTHOR", "NOTE"], rows, shrink=["AUTHOR", "NOTE"])
                if rows
                else say("No proposals." if state == "all" else f"No {state} proposals.")
            ),
        )

    return proposals


def show_command(kind: Kind) -> click.Command:
    """Make the `proposal` command for a kind."""

    @click.command(cls=Command, example=f"ravi {kind.plural} proposal org/{kind.example} 1")
    @click.argument("ref")
    @click.argument("number", type=click.IntRange(1), metavar="N")
    @project_option
    def proposal(ref: str, number: int, project: str | None) -> None:
        """Show a proposal: what it changes, and its comments."""
        console = open_console()
        path = _full_ref(console, kind, ref, project).path(kind.plural)
        reply = console.call("GET", f"{path}/proposals/{number}")
        reply["proposal"] = with_review_url(console, required(reply, "proposal", dict))
        show_result(reply, lambda _: _show_proposal(kind, reply))

    return proposal


def _show_proposal(kind: Kind, reply: Json) -> None:
    proposal, base = reply["proposal"], reply["base"] or {"number": 0, "files": []}
    display.show_labelled(
        {
            "Proposal": f"{proposal['number']} for {proposal['ref']}, round {proposal['round']}",
            "Status": _status(proposal),
            "Author": _author(proposal["author"]),
            "Name": proposal["name"],
            "Description": proposal["description"],
            "Loads in": display.audience(proposal["externalAllowed"]) if kind is SKILL else None,
            "Note": proposal["note"],
            "Decided by": (proposal["decidedBy"] or {}).get("name"),
            "Reason": proposal["decisionReason"],
            "Review": proposal["reviewUrl"],
        }
    )
    old, new = package.from_api(base["files"]), package.from_api(reply["files"])
    old_name = f"version {base['number']}" if base["number"] else "new"
    show(f"\n{display.diff(old, new, old_name, 'proposed') or 'No line changes.'}")
    for comment in reply["comments"]:
        where = ":".join(str(comment[key]) for key in ("path", "line") if comment[key])
        marks = [
            where,
            "outdated" if comment["outdated"] else "",
            "resolved" if comment["resolvedAt"] else "",
        ]
        show("\n" + one_line(visible(", ".join(filter(None, [_author(comment["author"]), *marks])))) + ":")
        display.show_quoted(comment["body"])
