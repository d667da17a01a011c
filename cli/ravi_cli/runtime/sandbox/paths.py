"""What an operator may list, and what a command needs in order to start."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ravi_cli.errors import usage_error
from ravi_cli.runtime.sandbox import programs
from ravi_cli.runtime.sandbox.places import Hidden, Trail, follow

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_BEFORE_A_PROGRAM = {"!", "{", "if", "then", "elif", "else", "while", "until", "do", "exec", "command"}
_WRAPPERS = {"env", "nice", "nohup", "time", "timeout"}


def check(path: str | Path) -> Path:
    """The absolute form of a path that may be listed. Its symlinks are kept, and checked again for each job."""
    absolute = Path(os.path.normpath(Path(os.path.expanduser(path)).absolute()))  # noqa: PTH111
    allowed_trail(absolute, Hidden())
    return absolute


def allowed_trail(path: Path, hidden: Hidden, *, state_allowed: bool = False) -> Trail:
    try:
        trail = follow(path)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise usage_error(f"Cannot show {path} to an agent: {reason}.", "List a path that exists.") from error
    if objection := hidden.objection(trail, state_allowed=state_allowed):
        raise usage_error(f"An agent may not see {path}: it {objection}.", "List only what the agent needs.")
    return trail


def showable(paths: Iterable[Path], hidden: Hidden) -> dict[Path, Trail]:
    trails = {}
    for path in dict.fromkeys(paths):
        with suppress(OSError, ValueError):
            if not hidden.objection(trail := follow(path)):
                trails[path] = trail
    return trails


def wanted_by(command: str, avoid: Sequence[Path]) -> Iterator[Path]:
    expects_program, previous = True, ""
    for word in _words(command):
        if word and not word.strip("();<>|&\n"):
            expects_program = expects_program or not {"<", ">"} & set(word)
        elif previous in (">", ">>", ">|", ">&", "<<"):
            pass
        elif previous == "<" or not expects_program or _ASSIGNMENT.match(word):
            yield from _file_named(word, avoid)
        elif word not in _BEFORE_A_PROGRAM and not re.fullmatch(r"-.*|[\d.]+[smhd]?", word):
            yield from programs.parts_of(word, avoid)
            expects_program = Path(word).name in _WRAPPERS
        previous = word


def _words(command: str) -> Iterator[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    with suppress(ValueError):  # The shell has the last word on quoting.
        yield from lexer


def _file_named(word: str, avoid: Sequence[Path]) -> Iterator[Path]:
    path = Path(word.partition("=")[2] if word.startswith("--") else word)
    with suppress(OSError, ValueError):
        if path.is_absolute() and path.is_file() and not follow(path).enters(avoid):
            yield path
            yield from programs.npm_package(path.resolve())
