"""The kinds of item (skill, agent definition, theme, widget): their files, and how those are checked."""

from collections.abc import Callable, Collection
from typing import Annotated, Literal, NamedTuple

from pydantic import ConfigDict, Field, ValidationError

from library.diagnostics import Diagnostic
from library.packages import Files
from library.themes import check as themes
from library.widgets import check as widgets
from ravi_console.core.api import Schema
from ravi_console.core.errors import PayloadInvalid

AGENT_MANIFEST = "agent.json"
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._:/@\[\]-]{0,129}$")]


# An agent definition's `agent.json`. It has no place for a command, routes, contacts or credentials.
class AgentManifest(Schema):
    model_config = ConfigDict(extra="forbid")

    provider: Name | None = None
    model: Name | None = None
    profile: Literal["bootstrap", "chat-only", "explicit-only", "full-access"] | None = None
    skills: Annotated[list[Name], Field(max_length=50)] | None = None


def agent_manifest(files: Files) -> AgentManifest:
    return AgentManifest.model_validate_json(files.get(AGENT_MANIFEST, "{}").removeprefix("\ufeff"))


def _check_agent(files: Files) -> list[Diagnostic]:
    try:
        agent_manifest(files)
    except ValidationError as error:
        message = PayloadInvalid.from_validation(error).message
        return [Diagnostic(severity="error", code="AGENT_MANIFEST", message=message, file=AGENT_MANIFEST)]
    return []


class Kind(NamedTuple):
    """What sets one kind of item apart: its required and optional files, its reserved slugs and its check."""

    name: str
    required: Collection[str]
    # The other names that its files may have. None for any.
    optional: Collection[str] | None
    reserved: Collection[str]
    # Called only when the files' names are right. It never raises on their content.
    check: Callable[[Files], list[Diagnostic]]


_KINDS = [
    Kind("skill", ["SKILL.md"], None, ["proposals"], lambda files: []),
    Kind("agent", ["AGENTS.md"], ["HEARTBEAT.md", AGENT_MANIFEST], ["proposals"], _check_agent),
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
# Keyed by the plural, as it appears in URLs.
KINDS = {f"{kind.name}s": kind for kind in _KINDS}
# The kinds that are loaded into an agent's turns. `externalAllowed` lets them into other people's turns too.
INSTRUCTING = ("skill", "agent")


def check_file_names(kind: Kind, files: Files) -> list[Diagnostic]:
    """Return an error for each file that this kind needs and lacks, or has and does not allow."""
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
    """Check the files' names and, if those are right, their content."""
    return check_file_names(kind, files) or kind.check(files)
