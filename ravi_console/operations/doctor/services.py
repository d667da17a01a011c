"""The database, the broker, workers and beat."""

from collections.abc import Iterator

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from redis import RedisError

from ravi_console.core import fleet
from ravi_console.operations import schema
from ravi_console.operations.doctor.findings import Finding, not_checked, reason


def database() -> Iterator[Finding]:
    on_sqlite = connection.vendor == "sqlite"
    try:
        applied = schema.applied() if schema.exists() else []
    except DatabaseError as error:
        fix = "Check the data folder (RAVI_DATA_DIR), or restore a backup into a new one."
        fix = fix if on_sqlite else "Start PostgreSQL, or correct DATABASE_URL."
        yield Finding("database", "failed", f"It cannot be used: {reason(error)}.", fix)
        yield not_checked("migrations", "the database")
        return
    yield Finding(
        "database", "ok", f"SQLite, in {settings.DATA_DIR}." if on_sqlite else "PostgreSQL answers."
    )
    if not applied:
        fix = "Start `ravi-console serve`, or point RAVI_DATA_DIR or DATABASE_URL at the Console's data."
        yield Finding("migrations", "failed", "No Console has started on this database.", fix)
    elif schema.unknown(applied):
        yield Finding(
            "migrations", "failed", "A newer release has migrated the database.", "Upgrade this one."
        )
    elif missing := schema.missing(applied):
        yield Finding(
            "migrations", "failed", f"Not applied: {len(missing)}.", "Restart `ravi-console serve`."
        )
    else:
        yield Finding("migrations", "ok", "All are applied.")


def processes() -> Iterator[Finding]:
    if not settings.FLEET:
        for check in ("broker", "workers", "beat"):
            yield Finding(check, "ok", "Not needed: the embedded server does this itself.")
        return
    try:
        workers, beats = fleet.members("worker"), fleet.members("beat")
    except (RedisError, ValueError) as error:
        fix = "Start Redis, or correct REDIS_URL."
        yield Finding("broker", "failed", f"Redis cannot be used: {reason(error)}.", fix)
        yield from (not_checked(check, "the broker") for check in ("workers", "beat"))
        return
    yield Finding("broker", "ok", "Redis answers.")
    for check, command, alive, without in (
        ("workers", "worker", workers, "every call to Google fails"),
        ("beat", "beat", beats, "old mail is not erased and unknown sends are not looked for"),
    ):
        if alive:
            hosts = ", ".join(sorted({process["host"] for process in alive}))
            yield Finding(check, "ok", f"{len(alive)} running, on {hosts}.")
        else:
            fix = f"Start `ravi-console {command}` with this REDIS_URL."
            yield Finding(check, "failed", f"None is running, so {without}.", fix)
