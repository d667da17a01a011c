"""The hidden `ravi cron with-env`, which the daemon runs in the sandbox to give a shell job its env file's
variables.
"""

import os
from pathlib import Path

import click
from dotenv import dotenv_values

from ravi_cli.errors import CliError
from ravi_cli.terminal.command import Command


@click.command("with-env", cls=Command, hidden=True, example="ravi cron with-env job.env 'echo $GREETING'")
@click.argument("path", type=click.Path(path_type=Path))
@click.argument("command")
def with_env(path: Path, command: str) -> None:
    """Run a shell command with a file's variables."""
    try:
        with path.expanduser().open(encoding="utf-8-sig") as file:
            values = {name: value for name, value in dotenv_values(stream=file).items() if value is not None}
        os.execve("/bin/sh", ["sh", "-c", command], os.environ | values)
    except (OSError, ValueError) as error:
        hint = "Set the job's env-file and its shell command again, at the terminal."
        raise CliError(
            "CONFIG_INVALID", f"The env file cannot be read in the sandbox: {error}.", hint
        ) from error
