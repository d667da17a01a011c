"""Database helpers that work alike on SQLite and PostgreSQL."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.db import connection, models, transaction

from ravi_console.core.crypto import RandomId

M = TypeVar("M", bound=models.Model)


def id_field(prefix: str) -> "models.CharField[str, str]":
    return models.CharField(primary_key=True, max_length=32, default=RandomId(prefix), editable=False)


def get_or_none(rows: "models.QuerySet[M]", **unique: object) -> M | None:
    """Return the row with these unique values, or None. It is cheaper than `first()`, which adds an ORDER BY."""
    return next(iter(rows.filter(**unique)), None)


def hold(name: str) -> None:
    """Wait for other transactions that hold this name, and hold it until this one ends."""
    # SQLite's IMMEDIATE transactions already run one at a time.
    if connection.vendor == "postgresql":
        number = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [number])


@contextmanager
def one_at_a_time(name: str) -> Iterator[None]:
    """A transaction that runs alone among those of the same name."""
    with transaction.atomic():
        hold(name)
        yield


def release() -> None:
    """Before a wait: give a pooled connection back. The next query takes another."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()
