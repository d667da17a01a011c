"""Everything that `ravi` prints: data on stdout, messages on stderr, and never a terminal control sequence."""

import json
import re
import sys
from collections.abc import Callable

import click

from ravi_cli.caller import at_real_terminal
from ravi_cli.errors import CliError, Json

# Controls other than tab and newline, Unicode's line separators, bidi controls and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Invocation:
    """What is known about the running command, for code that prints far from where the options are parsed."""

    name = "ravi"
    wants_json = False
    # The context of the innermost command or group that has been parsed.
    context: click.Context | None = None


invocation = Invocation()


class OutputFailed(Exception):
    """Printing itself failed, as on a full disk, so the usual error report would fail too."""


def printable(text: str) -> str:
    """Replace each character that could control the terminal or reorder text with U+FFFD."""
    return _UNSAFE.sub("\ufffd", text.replace("\r\n", "\n"))


def _write(text: str, *, to_stderr: bool) -> None:
    """Write a line, made printable.

    All output passes through here, because any text may come from a stranger's mail.
    """
    stream = sys.stderr if to_stderr else sys.stdout
    if stream is None:  # The caller closed it.
        return
    safe = printable(text)
    encoding = stream.encoding or "utf-8"
    try:
        stream.write(safe.encode(encoding, "replace").decode(encoding) + "\n")
        stream.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputFailed(error.strerror) from error


def show(text: str = "") -> None:
    """Print data, on stdout."""
    _write(text, to_stderr=False)


def say(text: str) -> None:
    """Print a message for the person, on stderr."""
    _write(text, to_stderr=True)


def one_line(value: object) -> str:
    """Return a value as text on one line, so that it cannot forge a row or a header below itself."""
    return "" if value is None else " ".join(str(value).split())


def show_json(data: Json) -> None:
    is_utf8 = (getattr(sys.stdout, "encoding", None) or "").lower() == "utf-8"
    text = json.dumps(data, indent=2, ensure_ascii=not is_utf8)
    # Escaped rather than replaced, so that a program still reads the exact text.
    show(_UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def show_result(data: Json, for_people: Callable[[Json], None]) -> None:
    """Print `data` as JSON under --json, and otherwise pass it to `for_people` to print."""
    if invocation.wants_json:
        show_json(data)
    else:
        for_people(data)


def show_error(error: CliError) -> None:
    """Print an error: as JSON on stdout under --json, and otherwise as lines on stderr."""
    if invocation.wants_json:
        show_json({"success": False, "op": invocation.name, "error": error.as_json()})
        return
    lines = [f"{one_line(error.code)}: {one_line(error.message)}"]
    issues = error.details.get("issues")
    if isinstance(issues, list):
        lines += [f"  {text}" for text in map(_issue_text, issues) if text not in lines[0]]
    lines += [f"  {line}" for line in str(error.details.get("output") or "").splitlines()]
    lines += map(one_line, error.details.get("notes") or ())
    if error.hint:
        lines.append(one_line(error.hint))
    for key, value in error.details.items():
        label = "Link" if key.endswith(("Link", "Url")) else _DETAIL_LABELS.get(key)
        if label and value and one_line(value) not in "\n".join(lines):
            lines.append(f"{label}: {one_line(value)}")
    if (chat_line := error.details.get("chatLine")) and not at_real_terminal():
        private = error.details.get("replyTo") == "owner_privately"
        label = "Tell only the account's holder, in private" if private else "Tell the person"
        lines.append(f"{label}: {one_line(chat_line)}")
    say("\n".join(lines))


_DETAIL_LABELS = {"retryWith": "Then repeat the command with", "retryAt": "Try again at"}


def _issue_text(issue: object) -> str:
    """Format one entry of a validation error's `issues` as `field: message`."""
    if not isinstance(issue, dict):
        return one_line(issue)
    where = issue.get("path") or issue.get("field")
    if isinstance(where, list):
        where = ".".join(map(str, where))
    return one_line(f"{where}: {issue.get('message')}" if where else issue.get("message"))
