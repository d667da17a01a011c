"""What a kind of item adds to the one model: its reserved slugs and its check."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from ravi_console.core.api import Schema
from ravi_console.core.errors import PayloadInvalid

# Text by path, already within the limits of every package.
Files = Mapping[str, str]


class Diagnostic(Schema):
    severity: Literal["error", "warning"]
    code: str
    message: str
    file: str | None = None
    line: int | None = None
    column: int | None = None


def as_json(diagnostics: Iterable[Diagnostic]) -> list[dict[str, Any]]:
    return [each.model_dump() for each in diagnostics]


def refusal(diagnostics: Sequence[Diagnostic]) -> PayloadInvalid:
    """It names the first errors, and carries all that was found."""
    errors = [each for each in diagnostics if each.severity == "error"]
    message = " ".join(f"{each.file or 'The package'}: {each.message}" for each in errors[:3])
    return PayloadInvalid(message, diagnostics=as_json(diagnostics))


class Kind(NamedTuple):
    name: str
    required: Collection[str]
    # The other names that its files may have. None for any.
    optional: Collection[str] | None
    reserved: Collection[str]
    # Called only when the files' names are right. It never raises on their content.
    check: Callable[[Files], list[Diagnostic]]
