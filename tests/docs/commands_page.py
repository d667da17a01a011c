"""docs/commands.md, from the commands' own help."""

import inspect
import re
from collections.abc import Iterator

import click

from ravi_cli.main import ravi
from ravi_console.main import COMMANDS, load_command
from ravi_console.management.completion import shown_actions
from tests.docs.pages import ROOT

PAGE = ROOT / "docs" / "commands.md"

_INTRODUCTION = """\
# Commands

Every command of `ravi` and [`ravi-console`](#ravi-console), with its usage, options and examples (after `$`).
`make docs` writes this page from their `--help`, so make changes there. See also
[exit codes](api.md#ravi-in-a-script) and [Tab completion](getting-started.md#help-and-tab-completion).

All commands take `-h` or `--help`, and both programs `--version`. Every `ravi` command takes `--json`."""


def render() -> str:
    root = click.Context(ravi, info_name="ravi")
    nouns = list(_children(root))
    index = ", ".join(_link(noun.command_path, noun.info_name) for noun in nouns)
    # A command with two paths is described under the shorter.
    described = {noun.command: noun.command_path for noun in nouns}
    sections = [section for noun in nouns for section in _ravi_sections(noun, described)]
    console = map(_console_section, COMMANDS)
    return "\n\n".join([_INTRODUCTION, f"`ravi`: {index}.", *sections, "## ravi-console", *console]) + "\n"


def _children(ctx: click.Context) -> Iterator[click.Context]:
    for name in ctx.command.list_commands(ctx):
        if not (command := ctx.command.get_command(ctx, name)).hidden:
            yield click.Context(command, parent=ctx, info_name=name)


def _ravi_sections(ctx: click.Context, described: dict[click.Command, str]) -> Iterator[str]:
    command, path = ctx.command, ctx.command_path
    yield f"{'###' if ctx.parent.parent else '##'} {path}"
    if (first := described.setdefault(command, path)) != path:
        yield f"The same as {_link(first, first)}."
    elif isinstance(command, click.Group):
        notes = [f"`{alias}` is another name for `{name}`." for alias, name in command._aliases.items()]
        yield " ".join([_prose(command.help), *notes])
        for child in _children(ctx):
            yield from _ravi_sections(child, described)
    else:
        options = [p for p in command.params if isinstance(p, click.Option) and p.name != "wants_json"]
        rows = [row for option in options if (row := option.get_help_record(ctx))]
        pieces = [piece for piece in command.collect_usage_pieces(ctx) if rows or piece != "[OPTIONS]"]
        yield _prose(command.help)
        yield _block(" ".join([path, *pieces]), rows, command.example)


def _console_section(name: str) -> str:
    command = load_command(name)
    usage, rows = [f"ravi-console {name}"], []
    for action in shown_actions(command.create_parser("ravi-console", name)):
        choices = action.choices and f"{{{'|'.join(action.choices)}}}"
        value = [] if action.nargs == 0 else [choices or action.metavar or action.dest.upper()]
        form = " ".join([*action.option_strings, *value])
        usage.append(form if action.required else f"[{form}]")
        if action.help:
            rows.append((form, action.help))
    block = _block(" ".join(usage), rows, command.example)
    return f"### ravi-console {name}\n\n{_prose(command.help)}\n\n{block}"


def _block(usage: str, rows: list[tuple[str, str]], example: str) -> str:
    width = max((len(form) for form, _ in rows if len(form) <= 26), default=0)
    options = (f"  {form:{width}}  {' '.join(text.split())}".rstrip() for form, text in rows)
    return "\n".join(["```text", usage, *options, *(f"$ {line}" for line in example.splitlines()), "```"])


def _prose(help_text: str) -> str:
    text = " ".join(inspect.cleandoc(help_text).replace("\b", "").split())
    return re.sub(r"(`[^`]*`)|[<*~]", lambda match: match[1] or f"\\{match[0]}", text)


def _link(path: str, text: str) -> str:
    return f"[`{text}`](#{path.replace(' ', '-')})"
