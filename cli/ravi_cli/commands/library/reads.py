"""`search` and `show`, for every kind of Library item."""

import sys

import click

from ravi_cli.console.client import open_console
from ravi_cli.console.replies import required
from ravi_cli.errors import CliError, Json, without_none
from ravi_cli.library import display, lookup, refs
from ravi_cli.library.display import visible
from ravi_cli.library.kinds import AGENT, SKILL, Kind
from ravi_cli.library.lookup import Published
from ravi_cli.library.refs import Ref
from ravi_cli.terminal.command import Command, with_options
from ravi_cli.terminal.layout import show_table
from ravi_cli.terminal.output import say, show, show_result

project_option = click.option("--project", help="Look in this project, beside the organization.")
_local_option = click.option("--local", is_flag=True, help="Only those that this machine's agents load.")
_FROM_CACHE = (
    "The Console is away. This comes from the skills that this machine's agents load, and may be old."
)


def search_command(kind: Kind) -> click.Command:
    """Make the `search` command for a kind."""

    @click.command(
        cls=Command,
        example=f"ravi {kind.plural} search {kind.example}",
        help=f"Find the Library's {kind.plural}: the organization's, and the current project's.",
    )
    @click.argument("words", nargs=-1)
    @project_option
    @click.option("--limit", type=click.IntRange(1, 50), default=10, help="At most this many (10).")
    @with_options(*([_local_option] if kind is SKILL else []))
    def search(words: tuple[str, ...], project: str | None, limit: int, local: bool = False) -> None:
        query = " ".join(words)
        items, status = _search_cache(query, limit) if local else _search(kind, query, project, limit)
        outcome: Json = {"query": query, "total": len(items), "items": items}
        if not kind.compiled:
            outcome |= {"stale": status == "stale", "library": {"status": status}}
        none = f"The Library has no {kind.plural} here yet. See `ravi {kind.plural} publish --help`."
        if query or status != "ok":
            none = f"No {kind.name} matches."
        show_result(outcome, lambda _: _show_items(items, limit) if items else say(none))

    return search


def _search_cache(query: str, limit: int) -> tuple[list[Json], str]:
    """Search this machine's cached skills.

    Return them with the status "skipped", since the Console was not asked.
    """
    from ravi_cli.commands.library import offline

    return offline.search(query)[:limit], "skipped"


def _search(kind: Kind, query: str, project: str | None, limit: int) -> tuple[list[Json], str]:
    """Search the Library, and return the items with the status "ok".

    If the Console is unreachable, return cached skills with the status "stale".
    """
    console = open_console()
    try:
        asked = without_none(q=query, project=lookup.current_project(console, project), limit=limit)
        return required(console.call("GET", f"{refs.API}/{kind.plural}", query=asked), "items", list), "ok"
    except CliError as error:
        from ravi_cli.commands.library import offline

        if not (kind is SKILL and offline.may_answer_after(error) and (held := offline.search(query))):
            raise
        say(_FROM_CACHE)
        return held[:limit], "stale"


def _get(kind: Kind, ref: Ref, project: str | None, version: int | None) -> tuple[Published, bool]:
    """Fetch an item, or a skill's cached copy if the Console is unreachable.

    Also return whether it is the cached copy.
    """
    try:
        return lookup.get(open_console(), kind, ref, project=project, version=version), False
    except CliError as error:
        from ravi_cli.commands.library import offline

        if not (kind is SKILL and offline.may_answer_after(error) and (held := offline.find(ref, version))):
            raise
        say(_FROM_CACHE)
        return held, True


def _show_items(items: list[Json], limit: int) -> None:
    rows = [(it["ref"], it["version"], visible(it["name"]), visible(it["description"])) for it in items]
    show_table(["REF", "VERSION", "NAME", "DESCRIPTION"], rows, shrink=["NAME", "DESCRIPTION"])
    if len(items) == limit:
        say("There may be more. Add a word, or raise --limit.")


def show_command(kind: Kind) -> click.Command:
    """Make the `show` command for a kind."""

    @click.command(
        "show",
        cls=Command,
        example=f"ravi {kind.plural} show org/{kind.example}",
        help=f"Show a {kind.name} of the Library, with invisible characters spelled out.",
    )
    @click.argument("ref")
    @with_options(
        project_option,
        click.option("--version", type=click.IntRange(1, 2**31 - 1), help="Not the latest, but this one."),
        click.option("--file", metavar="PATH", help=f"Show this file, not {kind.main_file}."),
        click.option("--raw", is_flag=True, help="Only the file's text."),
    )
    def show_one(ref: str, project: str | None, version: int | None, file: str | None, raw: bool) -> None:
        show_item(kind, ref, project=project, version=version, file=file, raw=raw)

    return show_one


def show_item(
    kind: Kind,
    ref: str,
    *,
    project: str | None = None,
    version: int | None = None,
    file: str | None = None,
    raw: bool = False,
) -> None:
    """Print an item's details and one of its files, or all of them for an agent definition."""
    found, stale = _get(kind, refs.parse(ref), project, version)
    path = (file or kind.main_file).removeprefix("./")
    if path not in found.files:
        raise CliError("NOT_FOUND", f"{found.ref} has no file {path}.", f"It has {', '.join(found.files)}.")

    def for_people(_: Json) -> None:
        if raw:
            text = found.files[path].removesuffix("\n")
            show(visible(text) if sys.stdout and sys.stdout.isatty() else text)
            return
        item, is_latest = found.item, found.number == found.item["version"]
        display.show_labelled(
            {
                kind.name.title(): f"{found.ref} (archived)" if item["archived"] else found.ref,
                "Name": item["name"],
                "Description": item["description"],
                "Version": found.number if is_latest else f"{found.number}, of {item['version']}",
                "Published": display.who_published(item) if is_latest and not stale else None,
                "Note": found.version.get("note"),
                "Loads in": display.audience(item["externalAllowed"]) if kind is SKILL else None,
                "Files": ", ".join(found.files),
            }
        )
        for each in found.files if kind is AGENT else [path]:
            display.show_file(each, found.files[each])

    chosen = {"file": path, "content": found.files[path], "stale": stale}
    show_result({"ref": str(found.ref), "item": found.item, "version": found.version, **chosen}, for_people)
