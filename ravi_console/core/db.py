"""Ids, lookups, locks and group commits that work alike on SQLite and PostgreSQL."""

import hashlib
import json
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, models, transaction

from ravi_console.core.crypto import RandomId

T = TypeVar("T")
M = TypeVar("M", bound=models.Model)


def id_field(prefix: str) -> "models.CharField[str, str]":
    """Return a primary key field whose values are random, and begin with this prefix."""
    return models.CharField(primary_key=True, max_length=32, default=RandomId(prefix), editable=False)


def get_or_none(rows: "models.QuerySet[M]", **unique: object) -> M | None:
    """Return the row with these unique values, or None. It is cheaper than `first()`, which adds an ORDER BY."""
    return next(iter(rows.filter(**unique)), None)


def rows_with(model: type[M], **values: str | int) -> list[M]:
    """Return the rows whose columns have these values, like `filter()` in a quarter of the time.

    Django takes far longer to prepare such a query than the database takes to run it, even with `raw()`. That
    matters only for the lookups that every tool call makes, so use `filter()` everywhere else.
    """
    fields = model._meta.concrete_fields
    with connection.cursor() as cursor:
        cursor.execute(_select(model, *values), list(values.values()))
        rows = cursor.fetchall()
    names = [field.attname for field in fields]
    return [model.from_db(DEFAULT_DB_ALIAS, names, list(map(_python_value, fields, row))) for row in rows]


@cache
def _select(model: type[models.Model], *where: str) -> str:
    columns = ", ".join(f'"{field.column}"' for field in model._meta.concrete_fields)
    conditions = " AND ".join(f'"{column}" = %s' for column in where)
    return f'SELECT {columns} FROM "{model._meta.db_table}" WHERE {conditions}'


def _python_value(field: "models.Field[Any, Any]", stored: Any) -> Any:
    """Convert a column's value as the ORM would. It knows only the kinds of field that `rows_with` is tested with."""
    if isinstance(field, models.JSONField) and stored is not None:
        return json.loads(stored)
    # SQLite stores times in UTC, without a zone.
    return stored.replace(tzinfo=UTC) if isinstance(stored, datetime) and not stored.tzinfo else stored


def hold(name: str) -> None:
    """Take the lock of this name until the current transaction ends, waiting for any other that has it."""
    # SQLite's IMMEDIATE transactions already run one at a time.
    if connection.vendor == "postgresql":
        number = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [number])


@contextmanager
def one_at_a_time(name: str) -> Iterator[None]:
    """Run the block in a transaction that holds the lock of this name."""
    with transaction.atomic():
        hold(name)
        yield


class GroupCommit(Generic[T]):
    """Stores what several threads hand in at about the same time in one transaction.

    Each caller still returns only once its own item is committed. While one group is being written the next one
    fills, so an idle server adds no delay, and a busy one makes fewer queries and waits for the disk less often.
    """

    def __init__(self, write: Callable[[list[T]], None]) -> None:
        self._write = write
        self._joining, self._writing = threading.Lock(), threading.Lock()
        self._filling: tuple[list[T], Future[None]] | None = None

    def commit(self, item: T) -> None:
        """Store the item, or raise the error that its group failed with. Call it outside any transaction."""
        with self._joining:
            is_first = self._filling is None
            items, outcome = self._filling = self._filling or ([], Future())
            items.append(item)
        if is_first:
            self._write_group(items, outcome)
        outcome.result()

    def _write_group(self, items: list[T], outcome: Future[None]) -> None:
        with self._writing:
            with self._joining:
                self._filling = None
            try:
                with transaction.atomic():
                    self._write(items)
            except BaseException as error:
                outcome.set_exception(error)
            else:
                outcome.set_result(None)


def release() -> None:
    """Give this thread's PostgreSQL connection back to the pool before a wait. The next query takes another."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()
