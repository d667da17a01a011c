"""Splits recipients as people type them. Catches what is plainly wrong; the Console does the full check."""

import re
from collections.abc import Iterable

from ravi_cli.errors import CliError, usage_error

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_ATOM = r'[^\s@<>",;]+'
_ADDRESS = re.compile(rf"(?:{_QUOTED}|{_ATOM})@{_ATOM}")
_TOKEN = re.compile(rf'<[^<>]*>|(?:{_QUOTED}|[^\s<>",;])+|\S')
_BREAK = re.compile("[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]")


def refuse_line_breaks(text: str, option: str) -> None:
    if _BREAK.search(text):
        raise usage_error(f"{option} cannot contain a line break or another control character.")


def split_addresses(values: Iterable[str], option: str) -> list[str]:
    """Split the values of a recipient option, such as --to, into single addresses with their display names."""
    return [address for value in values for address in _split(value, option)]


def _split(text: str, option: str) -> list[str]:
    refuse_line_breaks(text, option)
    tokens = [*_TOKEN.findall(text), ","]
    found: list[str] = []
    name: list[str] = []
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        if token.startswith("<") and _ADDRESS.fullmatch(address := token[1:-1].strip()):
            found.append(f"{' '.join(name)} <{address}>" if name else address)
            name = []
        elif token in (",", ";") or _ADDRESS.fullmatch(token):
            if name:
                raise _not_an_address(name, option)
            # Some mail programs copy a nameless recipient as `a@b <a@b>`, which is one person.
            if "@" in token and following != f"<{token}>":
                found.append(token)
        elif token[0] in "<>" or token == '"':
            raise _not_an_address([*name, token], option)
        else:
            name.append(token)
    return found


def _not_an_address(words: list[str], option: str) -> CliError:
    return usage_error(
        f"{option}: {' '.join(words)!r} is not an email address.",
        'Write jane@example.com, Jane Doe <jane@example.com> or "Doe, Jane" <jane@example.com>.',
    )
