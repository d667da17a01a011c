"""`ravi completion`, and the answers that its scripts ask for at each Tab."""

import click
from click.shell_completion import get_completion_class, shell_complete

from ravi_cli.errors import EXIT_FAILED
from ravi_cli.terminal.command import COMPLETE_VARIABLE, Command
from ravi_cli.terminal.output import show, show_result


@click.command(cls=Command, example="ravi completion bash\nravi completion fish")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that makes Tab complete commands, options and choices.

    In ~/.bashrc: `eval "$(ravi completion bash)"`. In ~/.zshrc, after compinit: the same with zsh.
    In fish's config.fish: `ravi completion fish | source`.
    """
    completer = get_completion_class(shell)
    assert completer
    script = completer(ctx.find_root().command, {}, "ravi", COMPLETE_VARIABLE).source()
    show_result({"shell": shell, "script": script}, lambda _: show(script.rstrip()))


def answer(root: click.Command, instruction: str) -> int:
    """Print the completions that the shell asks for in `instruction`, and return an exit code."""
    try:
        return shell_complete(root, {}, "ravi", COMPLETE_VARIABLE, instruction)
    except (Exception, KeyboardInterrupt):  # Any message would land in the line that is being typed.
        return EXIT_FAILED
