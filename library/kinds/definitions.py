"""An agent definition's `agent.json`. It has no place for a command, routes, contacts or credentials."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, ValidationError

from library.kinds.base import Diagnostic, Files
from ravi_console.core.api import Schema
from ravi_console.core.errors import PayloadInvalid

MANIFEST = "agent.json"
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._:/@\[\]-]{0,129}$")]


class Manifest(Schema):
    model_config = ConfigDict(extra="forbid")

    provider: Name | None = None
    model: Name | None = None
    profile: Literal["bootstrap", "chat-only", "explicit-only", "full-access"] | None = None
    skills: Annotated[list[Name], Field(max_length=50)] | None = None


def manifest(files: Files) -> Manifest:
    return Manifest.model_validate_json(files.get(MANIFEST, "{}").removeprefix("\ufeff"))


def check(files: Files) -> list[Diagnostic]:
    try:
        manifest(files)
    except ValidationError as error:
        message = PayloadInvalid.from_validation(error).message
        return [Diagnostic(severity="error", code="AGENT_MANIFEST", message=message, file=MANIFEST)]
    return []
