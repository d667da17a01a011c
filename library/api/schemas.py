"""The schemas of the request bodies that publish or propose a version."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StrictBool, StrictInt, StringConstraints, model_validator

from agents_directory.agents.models import LocalId
from library.packages import Package
from library.publishing import Content
from ravi_console.core.api import Schema
from ravi_console.core.text import Label, label

BaseVersion = Annotated[
    StrictInt, Field(ge=0, lt=2**31, description="The version just read, or 0 for a new item")
]
_NO_NUL = "^[^\\x00]*$"


class ByAgent(Schema):
    id: LocalId


class Described(Package):
    name: Annotated[str, Field(max_length=120), AfterValidator(lambda text: label(text))] | None = None
    description: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1024, pattern=_NO_NUL)
    ]
    external_allowed: StrictBool = False
    note: Annotated[str, Field(max_length=500, pattern=_NO_NUL)] | None = None
    agent: ByAgent | None = None

    def content(self, slug: str) -> Content:
        return Content(
            self.name or slug, self.description, self.external_allowed, self.texts, self.note or ""
        )


class Publish(Described):
    scope: Literal["org", "project"]
    project: Label | None = None
    slug: Annotated[
        str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=64, pattern=_NO_NUL)
    ]
    base_version: BaseVersion

    @model_validator(mode="after")
    def _has_its_project(self) -> Self:
        if self.scope == "project" and (self.project or "org").lower() == "org":
            raise ValueError("The scope `project` needs `project`.")
        return self

    @property
    def project_ref(self) -> str | None:
        return self.project if self.scope == "project" else None


class Propose(Publish):
    submit: StrictBool = False


class Update(Described):
    base_version: BaseVersion | None = None
    submit: StrictBool = False
