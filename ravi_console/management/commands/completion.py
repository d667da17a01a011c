"""`ravi-console completion`, which prints a shell's completion script."""

from typing import Any

from django.core.management import CommandParser

from ravi_console.management.base import ConsoleCommand


class Command(ConsoleCommand):
    help = "Print the script that makes Tab complete commands, options and choices."
    example = 'eval "$(ravi-console completion bash)"\nravi-console completion fish | source'

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("shell", choices=["bash", "zsh", "fish"])

    def handle(self, *, shell: str, **options: Any) -> None:
        from ravi_console.management import completion

        self.say(completion.script(shell))
