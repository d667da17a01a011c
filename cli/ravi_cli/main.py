"""The entry point: finds the command, and turns every way of failing into an error and an exit code."""

import os
import sys
from contextlib import suppress

import click

from ravi_cli import __version__, settings
from ravi_cli.errors import EXIT_FAILED, EXIT_INTERRUPTED, CliError, Json, as_cli_error, usage_error
from ravi_cli.terminal.command import COMPLETE_VARIABLE, Group
from ravi_cli.terminal.output import OutputFailed, invocation, say, show_error


@click.group(
    cls=Group,
    lazy={
        "agents": "ravi_cli.commands.agents.group:agents",
        "approvals": "ravi_cli.commands.approvals:approvals",
        "calendar": "ravi_cli.commands.calendar:calendar",
        "chat": "ravi_cli.commands.chat:chat",
        "cloud": "ravi_cli.commands.projects.group:cloud",
        "completion": "ravi_cli.commands.completion:completion",
        "connectors": "ravi_cli.commands.connectors.group:connectors",
        "contacts": "ravi_cli.commands.contacts:contacts",
        "cron": "ravi_cli.commands.jobs.cron:cron",
        "daemon": "ravi_cli.commands.daemon:daemon",
        "gmail": "ravi_cli.commands.gmail.group:gmail",
        "heartbeat": "ravi_cli.commands.jobs.heartbeat:heartbeat",
        "identity": "ravi_cli.commands.link:identity",
        "instances": "ravi_cli.commands.instances.group:instances",
        "link": "ravi_cli.commands.link:link",
        "login": "ravi_cli.commands.auth.login:login",
        "logout": "ravi_cli.commands.auth.logout:logout",
        "mcp": "ravi_cli.commands.mcp:mcp",
        "projects": "ravi_cli.commands.projects.group:projects",
        "routes": "ravi_cli.commands.routes:routes",
        "sessions": "ravi_cli.commands.sessions:sessions",
        "settings": "ravi_cli.commands.settings:settings",
        "skills": "ravi_cli.commands.library.groups:skills",
        "themes": "ravi_cli.commands.library.groups:themes",
        "unlink": "ravi_cli.commands.link:unlink",
        "whoami": "ravi_cli.commands.auth.whoami:whoami",
        "widgets": "ravi_cli.commands.library.groups:widgets",
    },
    example="ravi login --console https://console.example.com\nravi gmail list",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="ravi %(version)s")
def ravi() -> None:
    """Use Gmail and Calendar through your Ravi Console, without holding a Google token, and run agents that do.

    Exit codes: 0 done, 1 failed, 2 misuse, 3 held (a plan, a refusal by policy, or an approval to wait for).
    """


def main() -> None:
    """Run the command in `sys.argv` and exit, or answer the shell if it is asking for completions."""
    if instruction := os.environ.get(COMPLETE_VARIABLE):
        from ravi_cli.commands.completion import answer

        sys.exit(answer(ravi, instruction))
    sys.exit(run(sys.argv[1:]))


def run(args: list[str]) -> int:
    """Run one command and return its exit code, also when its output cannot be written."""
    invocation.name, invocation.context = "ravi", None
    invocation.wants_json = "--json" in args  # A guess, for errors that come before the options are parsed.
    try:
        return _run_and_report(args)
    except (BrokenPipeError, OutputFailed) as error:
        if isinstance(error, OutputFailed):  # A closed pipe, as under `| head`, needs no comment.
            with suppress(BrokenPipeError, OutputFailed):
                say(f"OUTPUT_FAILED: The command ran, but its output could not be written: {error}.")
        # Python flushes both streams once more on its way out, and would complain.
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        return EXIT_FAILED


def _run_and_report(args: list[str]) -> int:
    """Run the command, print any failure as an error, and return the exit code."""
    try:
        _refuse_undecodable(args)
        settings.load_env_file()
        with ravi.make_context("ravi", list(args)) as context:
            ravi.invoke(context)
        return 0
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except (BrokenPipeError, OutputFailed):
        raise
    except (Exception, KeyboardInterrupt) as failure:
        error = _to_cli_error(failure)
        if error.code == "USAGE_ERROR" and invocation.context:
            error.details |= _usage_details(invocation.context)
        if isinstance(failure, click.exceptions.NoArgsIsHelpError) and not invocation.wants_json:
            say(failure.format_message())
        else:
            show_error(error)
        return error.exit_code


def _refuse_undecodable(args: list[str]) -> None:
    try:
        "".join(args).encode()
    except UnicodeEncodeError:
        raise usage_error("An argument is not valid text.", "Check that your terminal uses UTF-8.") from None


def _to_cli_error(failure: BaseException) -> CliError:
    """Convert click's usage errors, Ctrl-C and any other exception to a `CliError`."""
    if isinstance(failure, click.UsageError):
        command = failure.ctx.command_path if failure.ctx else "ravi"
        error = usage_error(failure.format_message(), f"See `{command} --help`.")
        if near := getattr(failure, "possibilities", None):
            error.details["suggestions"] = list(near)
        return error
    if isinstance(failure, KeyboardInterrupt):
        return CliError("INTERRUPTED", "Stopped.", exit_code=EXIT_INTERRUPTED)
    return as_cli_error(failure)


def _usage_details(context: click.Context) -> Json:
    """Return a command's usage line and flags, so that a program can correct its call without reading the help."""
    command = context.command
    options = (param for param in command.params if isinstance(param, click.Option) and not param.hidden)
    return {
        "usage": " ".join([context.command_path, *command.collect_usage_pieces(context)]),
        "acceptedFlags": [flag for option in options for flag in option.opts],
    }
