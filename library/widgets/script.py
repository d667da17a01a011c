"""The form of widget.js. The Console never runs it, so this catches mistakes and is no defence."""

import re

from library.kinds.findings import Findings, place
from library.packages import size

FILE, LARGEST = "widget.js", 128 * 1024
_COMMENTS_AND_STRINGS = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?|`(?:\\.|[^`\\])*+`?""", re.S
)
_IMPORT = re.compile(r"(?<![\w$.])import(?![\w$]|\s*[.:])|\bexport\s*(?:\*|\{[^{}]*+\}\s*from\b)")
_MOUNT = re.compile(
    r"\bexport\s+(?:(?:async\s+)?function|const|let|var)\s+mount(?![\w$])"
    r"|\bexport\s*\{(?=[^{}]*?(?<![\w$])mount\s*+[,}])"
)


def check(source: str, findings: Findings) -> None:
    if size(source) > LARGEST:
        findings.add("WIDGET_JS_SIZE", FILE, f"widget.js is at most {LARGEST >> 10} KiB.")
        return
    code = _COMMENTS_AND_STRINGS.sub(lambda found: " " * len(found[0]), source)
    if found := _IMPORT.search(code):
        findings.add("WIDGET_JS_IMPORT", FILE, "It cannot import anything.", place(source, found.start()))
    if not _MOUNT.search(code):
        findings.add("WIDGET_JS_MOUNT", FILE, "It must export mount, as in `export function mount(root) {}`.")
