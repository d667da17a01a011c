"""Asks the Console to check a theme or a widget, and reports what it finds."""

from ravi_cli.console.client import Console
from ravi_cli.console.replies import required
from ravi_cli.errors import EXIT_MISUSE, CliError, Json, without_none
from ravi_cli.library import display, package
from ravi_cli.library.kinds import Kind
from ravi_cli.library.refs import API
from ravi_cli.terminal.output import say


def check(console: Console, kind: Kind, files: dict[str, str]) -> Json:
    """Have the Console check the files. Print its warnings and return its reply, or raise if it found errors."""
    reply = console.call("POST", f"{API}/{kind.plural}/check", body={"files": package.to_api(files)})
    if not reply.get("ok"):
        raise invalid(
            kind, required(reply, "diagnostics", list), **without_none(contrast=reply.get("contrast"))
        )
    say_warnings(reply)
    return reply


def invalid(kind: Kind, diagnostics: list[Json], **more: object) -> CliError:
    """Return the error for a theme or widget that failed the check, with its diagnostics."""
    return CliError(
        f"{kind.name.upper()}_INVALID",
        f"The {kind.name} has errors.",
        f"Fix them. `ravi {kind.plural} check` checks it again.",
        exit_code=EXIT_MISUSE,
        details={
            "diagnostics": diagnostics,
            "output": "\n".join(display.diagnostic_lines(diagnostics)),
            **more,
        },
    )


def say_warnings(reply: Json) -> None:
    for line in display.diagnostic_lines(reply.get("diagnostics") or ()):
        say(line)
