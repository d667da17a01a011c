"""Checks a widget's files and parses them."""

import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import BeforeValidator, TypeAdapter

from library.diagnostics import Diagnostic, Findings, place
from library.packages import Files, size
from library.widgets import fields, template

EXAMPLE = "example.json"
Data = Annotated[fields.Records, BeforeValidator(fields.as_records)]
_MANIFEST, _DATA = TypeAdapter(fields.Manifest), TypeAdapter[list[fields.Record]](Data)


@dataclass(frozen=True)
class Widget:
    manifest: fields.Manifest
    template: template.Template
    examples: list[fields.Record]


def compiled(files: Files, findings: Findings) -> Widget | None:
    """Parse a widget's files, adding any problems to `findings`. Return None if there is an error."""
    manifest = findings.json("WIDGET_JSON", files, "widget.json", _MANIFEST)
    parsed = template.parse(files[template.FILE], manifest.fields if manifest else None, findings)
    examples = findings.json("WIDGET_EXAMPLE", files, EXAMPLE, _DATA) or []
    if manifest:
        fields.check_records(examples, manifest, EXAMPLE, findings)
    for number, record in enumerate(examples, 1):
        if fields.looks_personal(record):
            message = f"Record {number} seems to hold a real address or phone number. Colleagues can read it."
            findings.warn("WIDGET_EXAMPLE_PII", EXAMPLE, message)
    if SCRIPT in files:
        _check_script(files[SCRIPT], findings)
    return Widget(manifest, parsed, examples) if manifest and parsed and not findings.errors else None


def check(files: Files) -> list[Diagnostic]:
    compiled(files, findings := Findings())
    return findings.diagnostics


SCRIPT, LARGEST_SCRIPT = "widget.js", 128 * 1024
_COMMENTS_AND_STRINGS = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?|`(?:\\.|[^`\\])*+`?""", re.S
)
_IMPORT = re.compile(r"(?<![\w$.])import(?![\w$]|\s*[.:])|\bexport\s*(?:\*|\{[^{}]*+\}\s*from\b)")
_MOUNT = re.compile(
    r"\bexport\s+(?:(?:async\s+)?function|const|let|var)\s+mount(?![\w$])"
    r"|\bexport\s*\{(?=[^{}]*?(?<![\w$])mount\s*+[,}])"
)


def _check_script(source: str, findings: Findings) -> None:
    """Check the size and form of widget.js.

    The Console never runs it, so this catches mistakes and is no defence.
    """
    if size(source) > LARGEST_SCRIPT:
        findings.add("WIDGET_JS_SIZE", SCRIPT, f"widget.js is at most {LARGEST_SCRIPT >> 10} KiB.")
        return
    code = _COMMENTS_AND_STRINGS.sub(lambda found: " " * len(found[0]), source)
    if found := _IMPORT.search(code):
        findings.add("WIDGET_JS_IMPORT", SCRIPT, "It cannot import anything.", place(source, found.start()))
    if not _MOUNT.search(code):
        findings.add(
            "WIDGET_JS_MOUNT", SCRIPT, "It must export mount, as in `export function mount(root) {}`."
        )
