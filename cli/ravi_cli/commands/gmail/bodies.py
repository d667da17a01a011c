"""Reads the text of an outgoing mail from an option, a file or stdin."""

import sys
from pathlib import Path

import click

from ravi_cli.errors import Json, usage_error, without_none
from ravi_cli.terminal.command import with_options

_MAX_BYTES = 25 * 1024 * 1024  # Gmail takes no more, and an endless stream must not fill the memory.
_HOW = "Give --body, --body-file or --html, or pipe the text in."

body_options = with_options(
    click.option("--body", help="The text; - reads stdin. Piped text needs no option."),
    click.option("--body-file", metavar="PATH", help="A UTF-8 file with the text; - reads stdin."),
    click.option("--html", help="The text as HTML."),
)


def body_parameters(body: str | None, body_file: str | None, html: str | None) -> Json:
    """Return a mail tool's `body` and `bodyHtml` from --body, --body-file and --html, or from stdin if none is
    given.
    """
    if body is not None and body_file is not None:
        raise usage_error("Give --body or --body-file, not both.")
    if "-" in (body, body_file):
        body = _read_stdin()
    elif body_file is not None:
        body = _read_file(body_file)
    elif body is None and html is None:
        if sys.stdin and sys.stdin.isatty():
            raise usage_error("The mail has no text.", _HOW)
        body = _read_stdin()
    return without_none(body=html if body is None else body, bodyHtml=html)


def _read_stdin() -> str:
    text = _decode(sys.stdin.buffer.read(_MAX_BYTES + 1), "The piped text") if sys.stdin else ""
    if not text.strip():  # Usually the command before the pipe failed.
        raise usage_error("The mail has no text: stdin was empty.", _HOW)
    return text


def _read_file(name: str) -> str:
    try:
        with Path(name).open("rb") as file:
            return _decode(file.read(_MAX_BYTES + 1), name)
    except OSError as error:
        raise usage_error(f"Cannot read {name}: {error.strerror}.") from error


def _decode(content: bytes, source: str) -> str:
    if len(content) > _MAX_BYTES:
        raise usage_error(f"{source} is too large for a mail.")
    not_text = usage_error(f"{source} is not UTF-8 text.", "Save it as UTF-8 and try again.")
    if b"\0" in content:  # UTF-16 without a byte order mark would otherwise pass.
        raise not_text
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise not_text from None
