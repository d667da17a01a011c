"""The OpenAPI schema. It changes only with the code and anyone may ask for it, so each process builds it once."""

from functools import cache
from typing import Any

from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema


class Operation(AutoSchema):
    def get_description(self) -> str:  # type: ignore[override]
        """Only `extend_schema` describes an operation. A view's docstring is written for those who read the code."""
        return ""


@cache
def _schema() -> Any:
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]


class Generator(SchemaGenerator):
    def get_schema(self, request: Any = None, public: bool = False) -> Any:
        return _schema()
