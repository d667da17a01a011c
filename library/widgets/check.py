"""Checks a widget's files and parses them."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BeforeValidator, TypeAdapter

from library.kinds.base import Diagnostic, Files
from library.kinds.findings import Findings
from library.widgets import fields, script, template

EXAMPLE = "example.json"
Data = Annotated[fields.Records, BeforeValidator(fields.as_records)]
_MANIFEST, _DATA = TypeAdapter(fields.Manifest), TypeAdapter[list[fields.Record]](Data)


@dataclass(frozen=True)
class Widget:
    manifest: fields.Manifest
    template: template.Template
    examples: list[fields.Record]


def compiled(files: Files, findings: Findings) -> Widget | None:
    """None if there is an error."""
    manifest = findings.json("WIDGET_JSON", files, "widget.json", _MANIFEST)
    parsed = template.parse(files[template.FILE], manifest.fields if manifest else None, findings)
    examples = findings.json("WIDGET_EXAMPLE", files, EXAMPLE, _DATA) or []
    if manifest:
        fields.check_records(examples, manifest, EXAMPLE, findings)
    for number, record in enumerate(examples, 1):
        if fields.looks_personal(record):
            message = f"Record {number} seems to hold a real address or phone number. Colleagues can read it."
            findings.warn("WIDGET_EXAMPLE_PII", EXAMPLE, message)
    if script.FILE in files:
        script.check(files[script.FILE], findings)
    return Widget(manifest, parsed, examples) if manifest and parsed and not findings.errors else None


def check(files: Files) -> list[Diagnostic]:
    compiled(files, findings := Findings())
    return findings.diagnostics
