"""--execute: a command that writes or widens access only shows its plan until it is given this option."""

from collections.abc import Callable
from typing import NoReturn

import click

from ravi_cli.console.client import open_console
from ravi_cli.errors import EXIT_HELD, CliError, Json
from ravi_cli.terminal.output import invocation

execute_option = click.option("--execute", is_flag=True, help="Do it. Without this, only show the plan.")


def stop_at_plan(plan: Json, *, preview: Callable[[], None], needs_login: bool = True) -> NoReturn:
    """Show what the command would do, and end it with exit code 3.

    `plan` is for --json; `preview` prints it for people.
    """
    if needs_login:
        open_console()  # Raises if nobody is logged in, since the plan could then not be run.
    if not invocation.wants_json:
        preview()
    raise CliError(
        "WRITE_REQUIRES_EXECUTE",
        "This is only a plan. Nothing was done.",
        "Repeat the command with --execute to do it.",
        exit_code=EXIT_HELD,
        details={"dryRun": True, "plan": plan},
    )
