"""What is known about the running command, for output and errors that happen far from its options."""

import click


class Invocation:
    name = "ravi"
    wants_json = False
    # That of the last command or group that was found.
    context: click.Context | None = None


invocation = Invocation()
