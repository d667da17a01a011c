"""Renders docs/commands.md: an index of every command, with the first sentence of its help."""

import re
from collections.abc import Iterator

import click

from ravi_cli.main import ravi
from ravi_console.main import COMMANDS, load_command
from tests.docs.pages import ROOT

PAGE = ROOT / "docs" / "commands.md"

_INTRODUCTION = """\
# Commands

`ravi` is the client, and [`ravi-console`](#ravi-console) runs the server. Add `--help` to any command for its options
and an example, or set up [Tab completion](getting-started.md#tab-completion). `make docs` writes this index from the
help texts.

Commands such as `ravi gmail send` only show their plan until you add `--execute`. Every `ravi` command takes
`--json`, and [scripts](api.md#ravi-in-a-script) can rely on these exit codes:

| Exit code | Means |
|---|---|
| 0 | Done |
| 1 | Failed |
| 2 | Misuse or invalid input |
| 3 | Held: a plan, a refusal by policy, or an approval to wait for |
| 130 | Interrupted |"""


def render() -> str:
    nouns = list(_children(click.Context(ravi, info_name="ravi")))
    # A command with two paths is described under the shorter.
    described = {noun.command: noun.command_path for noun in nouns}
    groups = [noun for noun in nouns if isinstance(noun.command, click.Group)]
    single = [line for noun in nouns if noun not in groups for line in _lines(noun, "ravi", described)]
    sections = [_section("ravi", single)]
    for group in groups:
        heading = group.command_path
        sections.append(_section(heading, list(_lines(group, heading, described))))
    console = [f"- `{name}`: {_summary(load_command(name).help)}" for name in COMMANDS]
    return "\n\n".join([_INTRODUCTION, *sections, _section("ravi-console", console)]) + "\n"


def _section(heading: str, lines: list[str]) -> str:
    return "\n".join([f"## {heading}", "", *lines])


def _children(ctx: click.Context) -> Iterator[click.Context]:
    for name in ctx.command.list_commands(ctx):
        if not (command := ctx.command.get_command(ctx, name)).hidden:
            yield click.Context(command, parent=ctx, info_name=name)


def _lines(ctx: click.Context, heading: str, described: dict[click.Command, str]) -> Iterator[str]:
    """Yield a list item for this command, or for each command under it, named as it follows `heading`."""
    command, path = ctx.command, ctx.command_path
    name = path.removeprefix(f"{heading} ")
    if (first := described.setdefault(command, path)) != path:
        yield f"- `{name}`: The same as `{first}`."
    elif isinstance(command, click.Group):
        for child in _children(ctx):
            yield from _lines(child, heading, described)
    else:
        yield f"- `{name}`: {_summary(command.help)}"


def _summary(help_text: str) -> str:
    """Return the first sentence of a help text, escaped for Markdown."""
    text = " ".join(help_text.replace("\b", "").split())
    sentence = re.split(r"(?<=\.) ", text, maxsplit=1)[0]
    return re.sub(r"(`[^`]*`)|[<*~]", lambda match: match[1] or f"\\{match[0]}", sentence)
