"""The `<kind:…>` path converter. Importing this module registers it."""

from django.urls import register_converter


class _Kind:
    regex = "skills|agents|themes|widgets"

    def to_python(self, plural: str) -> str:
        return plural.removesuffix("s")

    def to_url(self, kind: str) -> str:
        return f"{kind}s"


register_converter(_Kind, "kind")
