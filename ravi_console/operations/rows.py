"""Reads and writes a table's rows as JSON values that mean the same on SQLite and PostgreSQL."""

from base64 import b64encode
from collections.abc import Collection, Iterable, Iterator
from datetime import timedelta
from itertools import islice
from typing import Any

from django.db import connection
from django.db.models import AutoField, F, Field, JSONField, Max, Model, TextField, Value
from django.db.models.functions import Cast
from django.utils.duration import duration_iso_string

_BATCH = 500


def fields(model: type[Model]) -> "dict[str, Field[Any, Any]]":
    """Return the model's stored fields, by column name."""
    return {str(field.column): field for field in model._meta.local_concrete_fields if not field.generated}


def _to_json(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, bytes | memoryview):
        return b64encode(value).decode()
    # Times keep their microseconds this way, which Django's own serializer cuts.
    return duration_iso_string(value) if isinstance(value, timedelta) else str(value)


def read(model: type[Model], *, emptied: Collection[str] = ()) -> Iterator[list[Any]]:
    """Yield each row as a list of JSON values, with the columns in `emptied` left blank."""

    def selected(column: str, field: "Field[Any, Any]") -> Any:
        if column in emptied:
            return Value(None if field.null else "", TextField())
        # As text, because Python has one None for both NULL and JSON's null.
        return Cast(field.attname, TextField()) if isinstance(field, JSONField) else F(field.attname)

    columns = [selected(column, field) for column, field in fields(model).items()]
    for row in model._base_manager.order_by().values_list(*columns).iterator(_BATCH):
        yield [_to_json(value) for value in row]


def _from_json(field: "Field[Any, Any]", value: Any) -> Any:
    if value is None or isinstance(field, JSONField):
        return value
    return field.get_db_prep_save(field.to_python(value), connection)


def write(model: type[Model], columns: list[str], rows: Iterable[list[Any]]) -> None:
    """Insert rows from a backup. It uses plain SQL, so that no default or `auto_now` replaces a value."""
    quote, known = connection.ops.quote_name, fields(model)
    names, slots = ", ".join(map(quote, columns)), ", ".join(["%s"] * len(columns))
    values = (
        [_from_json(known[name], value) for name, value in zip(columns, row, strict=True)] for row in rows
    )
    with connection.cursor() as cursor:
        while batch := list(islice(values, _BATCH)):
            cursor.executemany(f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({slots})", batch)


def sequence(model: type[Model]) -> int | None:
    """Return the last number given out as a primary key, even if its row is gone, or None if there is none."""
    table, key = model._meta.db_table, model._meta.pk
    if not isinstance(key, AutoField):
        return None
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
        else:
            cursor.execute(
                "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", [table, key.column]
            )
        [counted] = cursor.fetchone()
    return max(counted or 0, model._base_manager.aggregate(last=Max("pk"))["last"] or 0) or None


def set_sequence(model: type[Model], last: int) -> None:
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last])
        else:
            column = model._meta.pk.column
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, column, last])
