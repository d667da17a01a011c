"""The errors and warnings that checking an item's files finds, and `Findings`, which collects them."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeVar

import pydantic_core
from pydantic import TypeAdapter, ValidationError

from library.packages import Files
from ravi_console.core.api import Schema
from ravi_console.core.errors import PayloadInvalid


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
    """Return the error for a failed check.

    Its message names the first three errors, and it carries them all.
    """
    errors = [each for each in diagnostics if each.severity == "error"]
    message = " ".join(f"{each.file or 'The package'}: {each.message}" for each in errors[:3])
    return PayloadInvalid(message, diagnostics=as_json(diagnostics))


MOST = 50
T = TypeVar("T")
Place = tuple[int, int] | tuple[None, None]


def quoted(value: object) -> str:
    """Return the value's repr, cut to 80 characters, for a message."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:79]}…"


def place(text: str, offset: int) -> Place:
    """Return the line and column of an offset in the text, counted from 1."""
    return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)


class Findings:
    """Collects the diagnostics of one check, up to `MOST` errors and as many warnings."""

    def __init__(self) -> None:
        self.errors: list[Diagnostic] = []
        self.warnings: list[Diagnostic] = []

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return self.errors + self.warnings

    def add(
        self,
        code: str,
        file: str,
        message: str,
        at: Place = (None, None),
        severity: Literal["error", "warning"] = "error",
    ) -> None:
        found = self.errors if severity == "error" else self.warnings
        if len(found) < MOST:
            found.append(
                Diagnostic(severity=severity, code=code, message=message, file=file, line=at[0], column=at[1])
            )

    def warn(self, code: str, file: str, message: str, at: Place = (None, None)) -> None:
        self.add(code, file, message, at, "warning")

    def json(self, code: str, files: Files, file: str, shape: TypeAdapter[T]) -> T | None:
        """Parse and validate a JSON file. Return None if it is absent, or invalid, which adds an error."""
        if file not in files:
            return None
        try:
            data: Any = pydantic_core.from_json(files[file].removeprefix("\ufeff"), allow_inf_nan=False)
            return shape.validate_python(data)
        except ValidationError as error:
            self.add(code, file, PayloadInvalid.from_validation(error).message)
        except ValueError as error:
            where = re.search(r"line (\d+) column (\d+)$", str(error))
            at = (int(where[1]), int(where[2])) if where else (None, None)
            self.add(code, file, f"This is not valid JSON: {error}.", at)
        return None
