from library.kinds import definitions
from library.kinds.base import Diagnostic, Files, Kind
from library.themes import check as themes
from library.widgets import check as widgets

_KINDS = [
    Kind("skill", ["SKILL.md"], None, ["proposals"], lambda files: []),
    Kind("agent", ["AGENTS.md"], ["HEARTBEAT.md", definitions.MANIFEST], ["proposals"], definitions.check),
    Kind(
        "theme",
        ["theme.json"],
        ["fields.json", "logo.svg", "README.md"],
        ["active", "default", "none", "check", "proposals"],
        themes.check,
    ),
    Kind(
        "widget",
        ["widget.html", "widget.json"],
        ["widget.js", "example.json", "README.md"],
        ["catalog", "check", "preview", "scaffold", "proposals", "none"],
        widgets.check,
    ),
]
# By the name that stands in a path, which is the plural.
KINDS = {f"{kind.name}s": kind for kind in _KINDS}
# These load into an agent's turns, and say in whose with `externalAllowed`.
INSTRUCTING = ("skill", "agent")


def misnamed(kind: Kind, files: Files) -> list[Diagnostic]:
    allowed = [*kind.required, *(kind.optional or ())]
    problems = {name: f"A {kind.name} needs {name}." for name in kind.required if name not in files}
    if kind.optional is not None:
        problems |= {
            name: f"A {kind.name} has only {', '.join(allowed)}." for name in files if name not in allowed
        }
    return [
        Diagnostic(severity="error", code="PACKAGE_FILES", message=text, file=name)
        for name, text in problems.items()
    ]


def diagnose(kind: Kind, files: Files) -> list[Diagnostic]:
    return misnamed(kind, files) or kind.check(files)
