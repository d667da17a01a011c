"""widget.json, and the records that fill its fields."""

import json
import re
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from library.diagnostics import Findings, quoted
from ravi_console.core.api import Schema

KEY = "[A-Za-z_][A-Za-z0-9_]{0,63}"
MOST_FIELDS, MOST_RECORDS = 40, 20
Record = dict[str, Any]
Records = Annotated[list[Record], Field(max_length=MOST_RECORDS)]
_ADDRESS = re.compile(r"[\w.+-]@((?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24})", re.I)
_FOR_EXAMPLES = re.compile(r"(.*\.)?(example\.(com|org|net)|example|test|invalid)", re.I)
_PHONE = re.compile(r"\+\d(?:[ ().-]{0,2}\d){9}")
_TYPES: dict[str, tuple[type, ...]] = {"number": (int, float), "boolean": (bool,), "list": (list,)}


class WidgetField(Schema):
    type: Literal["text", "number", "boolean", "date", "url", "email", "select", "list"]
    role: Annotated[str, Field(pattern=f"^{KEY}$")] | None = None
    required: bool = False
    label: Annotated[str, Field(max_length=120)] | None = None
    description: Annotated[str, Field(max_length=1024)] | None = None


class Manifest(Schema):
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=120)]
    description: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1024)]
    fields: Annotated[
        dict[Annotated[str, Field(pattern=f"^{KEY}$")], WidgetField], Field(max_length=MOST_FIELDS)
    ]


def as_records(data: Any) -> Any:
    """Wrap a single record in a list."""
    return [data] if isinstance(data, dict) else data


def check_records(records: list[Record], manifest: Manifest, file: str, findings: Findings) -> None:
    """Warn about each record with an unknown field, a missing required one, or a value of the wrong type."""
    for number, record in enumerate(records, 1):
        problems = [
            f"has {quoted(key)}, which is not a field" for key in record if key not in manifest.fields
        ]
        for key, field in manifest.fields.items():
            if (value := record.get(key)) is None:
                problems += [f"lacks the required field {key}"] * field.required
            elif type(value) not in _TYPES.get(field.type, (str,)):
                problems.append(f"has a {key} that is not of the type {field.type}")
        for problem in problems:
            findings.warn("WIDGET_DATA", file, f"Record {number} {problem}.")


def looks_personal(record: Record) -> bool:
    """Return whether a record seems to hold a real phone number or email address."""
    text = json.dumps(record, ensure_ascii=False)
    return bool(_PHONE.search(text)) or not all(map(_FOR_EXAMPLES.fullmatch, _ADDRESS.findall(text)))
