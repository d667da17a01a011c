"""What every command and group has in common: --json, an example, aliases and lazy loading."""

import importlib
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import click

from ravi_cli.terminal.output import invocation

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

COMPLETE_VARIABLE = "_RAVI_COMPLETE"


class _WithExample(click.Command):
    """A click command that shows an example in its help, and records its name in `invocation`."""

    def __init__(self, *args: Any, example: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.example = example

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            for line in self.example.splitlines():  # Never wrapped, so that it can be pasted.
                formatter.write(f"  {line}\n")

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        invocation.context = ctx
        if ctx.parent:  # Named by `self.name`, so that an alias reports the real command.
            invocation.name = f"{invocation.name} {self.name}" if ctx.parent.parent else str(self.name)
        return super().parse_args(ctx, args)


class Command(_WithExample):
    """The class of every `ravi` command. It adds --json, and completes file names for path options."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params.append(click.Option(["--json", "wants_json"], is_flag=True, help="Print JSON."))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:  # Tab offers files for a PATH, even one that the command checks itself.
            for param in self.params:
                if param.metavar in ("PATH", "[PATH]") or param.opts[0].endswith(("-file", "-path")):
                    param.shell_complete = _files  # type: ignore[method-assign]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        invocation.wants_json = ctx.params.pop("wants_json")
        return super().invoke(ctx)


class Group(_WithExample, click.Group):
    """The class of every `ravi` group.

    `lazy` maps a command's name to "module:attribute", which is imported only when needed. `aliases` maps other
    names to commands. `default` is the command to run when the first argument is an option.
    """

    command_class = Command

    def __init__(
        self,
        *args: Any,
        lazy: Mapping[str, str] | None = None,
        aliases: Mapping[str, str] | None = None,
        default: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self._lazy = lazy or {}
        self._aliases = aliases or {}
        self._default = default

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *self._lazy})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = self._aliases.get(cmd_name, cmd_name)
        if name in self._lazy and name not in self.commands:
            module, attribute = self._lazy[name].split(":")
            self.add_command(getattr(importlib.import_module(module), attribute), name)
        return self.commands.get(name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if self._default and args and args[0].startswith("-") and args[0] not in ctx.help_option_names:
            args = [self._default, *args]
        return super().parse_args(ctx, args)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem[str]]":
        if self._default and incomplete.startswith("-") and (verb := self.get_command(ctx, self._default)):
            return verb.shell_complete(click.Context(verb, parent=ctx), incomplete)
        return super().shell_complete(ctx, incomplete)


def _files(ctx: click.Context, incomplete: str) -> "list[CompletionItem[str]]":
    from click.shell_completion import CompletionItem

    return [CompletionItem(incomplete, type="file")]


def complete_from(*words: str) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """Return a `shell_complete` function that offers `words`.

    Use it instead of `click.Choice` when the command checks the value itself.
    """
    return lambda _, __, typed: [word for word in words if word.startswith(typed)]


class Matching(click.ParamType[str]):
    """A parameter type for text that must match a regular expression, such as an id that is sent in a header."""

    def __init__(self, name: str, pattern: str, description: str) -> None:
        self.name = name
        self._pattern = pattern
        self._description = description

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not re.fullmatch(self._pattern, value):
            self.fail(f"{value!r} is not {self._description}.", param, ctx)
        return str(value)


def with_options(*options: Decorator) -> Decorator:
    """Combine several options into one decorator. The help lists them in the order given."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def split_commas(*texts: str) -> list[str]:
    """Return the non-empty items of some comma-separated lists, as one list."""
    return [item.strip() for text in texts for item in text.split(",") if item.strip()]


console_option = click.option(
    "--console", "url", metavar="URL", help="Fail unless logged in to this Console."
)
