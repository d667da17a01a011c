"""What a kind of item adds to the one model: its reserved slugs and its check."""

from collections.abc import Callable, Collection, Mapping
from typing import Literal, NamedTuple

from ravi_console.core.api import Shape

# Text by path, already within the limits of every package.
Files = Mapping[str, str]


class Diagnostic(Shape):
    severity: Literal["error", "warning"]
    code: str
    message: str
    file: str | None = None
    line: int | None = None
    column: int | None = None


class Kind(NamedTuple):
    name: str
    required: Collection[str]
    # The other names that its files may have. None for any.
    optional: Collection[str] | None
    reserved: Collection[str]
    # Called only when the files' names are right. It never raises on their content.
    check: Callable[[Files], list[Diagnostic]]
