"""The base class of our management commands, and the arguments and input that several of them share.

Command modules are loaded before Django is set up, so they import models inside `handle`.
"""

import getpass
import sys
import textwrap
from argparse import ArgumentTypeError, RawDescriptionHelpFormatter
from typing import Any

from django.core.management import BaseCommand, CommandParser

from ravi_console.core.errors import PayloadInvalid


class ConsoleCommand(BaseCommand):
    """A command whose help ends with an example, and leaves out Django's general options."""

    example: str
    requires_system_checks = []
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        # An example is never wrapped, so it can be pasted.
        parser.formatter_class = RawDescriptionHelpFormatter
        parser.description = textwrap.fill(self.help, 78)
        parser.epilog = f"example:\n{textwrap.indent(self.example, '  ')}"
        return parser

    def say(self, text: str) -> None:
        """Print a line and flush it, or a pipe or a service manager would see nothing until the server stops."""
        self.stdout.write(text)
        self.stdout.flush()


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ArgumentTypeError(f"a port is a number up to 65535, not {text!r}")
    return int(text)


def add_port(parser: CommandParser) -> None:
    parser.add_argument("--port", type=_port, default=8000, help="default 8000; 0 picks a free one")


def read_password(email: str) -> str:
    """Read a password: twice at a terminal's prompt, or else as one line of standard input."""
    try:
        if sys.stdin and sys.stdin.isatty():
            password = getpass.getpass(f"Password for {email}: ")
            if password != getpass.getpass("Again: "):
                raise PayloadInvalid("The two passwords differ.")
        else:
            password = sys.stdin.readline().rstrip("\r\n") if sys.stdin else ""
        password.encode()  # Python lets undecodable input through, as surrogates.
    except EOFError:
        password = ""
    except UnicodeError:
        raise PayloadInvalid("The password is not UTF-8 text.") from None
    if not password:
        raise PayloadInvalid("This needs a password. Give it as one line on standard input.")
    return password
