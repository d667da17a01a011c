"""The `<id:…>` path converter. Importing this module registers it."""

from django.urls import register_converter
from django.urls.converters import StringConverter

ID_PATTERN = "[A-Za-z0-9_-]{1,128}"


class _Id(StringConverter):
    regex = ID_PATTERN


register_converter(_Id, "id")
