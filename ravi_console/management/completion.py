"""Tab completion for `ravi-console`: click does the work, on a copy of each command's argparse options."""

import argparse
from pathlib import Path

import click
from click.shell_completion import get_completion_class, shell_complete

from ravi_console.main import COMMANDS, COMPLETE_VARIABLE, load_command


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command = load_command(cmd_name)
        actions = shown_actions(command.create_parser("ravi-console", cmd_name))
        return click.Command(cmd_name, params=[*map(_parameter, actions)], help=command.help)


def shown_actions(parser: argparse.ArgumentParser) -> list[argparse.Action]:
    """Return the arguments and options that `--help` lists, except `--help` itself."""
    return [
        action for action in parser._actions if action.help != argparse.SUPPRESS and action.dest != "help"
    ]


def _parameter(action: argparse.Action) -> click.Parameter:
    kind = click.Choice(action.choices) if action.choices else click.Path() if action.type is Path else None
    if not action.option_strings:
        return click.Argument([action.dest], type=kind)
    return click.Option(action.option_strings, type=kind, is_flag=action.nargs == 0, help=action.help)


_ROOT = _Commands(params=[click.Option(["--version"], is_flag=True, help="show the version")])


def script(shell: str) -> str:
    """Return the completion script for this shell."""
    completer = get_completion_class(shell)
    assert completer
    return completer(_ROOT, {}, "ravi-console", COMPLETE_VARIABLE).source()


def answer(instruction: str) -> int:
    """Print the completions that the shell asked for, and return the exit code."""
    try:
        return shell_complete(_ROOT, {}, "ravi-console", COMPLETE_VARIABLE, instruction)
    except (Exception, KeyboardInterrupt):  # Any message would land in the line that is being typed.
        return 1
