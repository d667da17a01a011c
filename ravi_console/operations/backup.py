"""Writes one consistent snapshot of a running Console."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from django.core.management import CommandError
from django.db import connection, transaction
from django.utils import timezone

from ravi_console.operations import archive, installed_keys, migration_state, rows

_LEFT_OUT_TABLES = {"django_session"}
# Outgoing mail, and what may quote mail, is erased within days. A backup is kept for longer.
_LEFT_OUT_COLUMNS = {
    "approvals_approval": ["sealed"],
    "agents_directory_agentrequest": ["sealed"],
    "agents_directory_work": ["sealed"],
}
_TOKENS = "connectors_credential"


@contextmanager
def _snapshot() -> Iterator[None]:
    """Make every read in the block see the database at one moment, without blocking the Console's writes."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
        return
    # Not `atomic`, whose IMMEDIATE transaction would keep the Console from writing.
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def write(path: Path, *, with_keys: bool) -> archive.Manifest:
    """Write a backup to `path`, and return its manifest.

    It migrates nothing, so a new release can back up the database before it first starts on it.
    """
    if not migration_state.exists():
        raise CommandError("There is no Console here to back up. Check RAVI_DATA_DIR, or DATABASE_URL.")
    with installed_keys.locked(), archive.writing(path) as writer, _snapshot():
        migrations = migration_state.applied()
        if migration_state.unknown(migrations):
            raise CommandError("A newer Ravi Console has used this database. Back it up with that release.")
        models, tables = migration_state.tables(migrations), {}
        for name in sorted(models.keys() - _LEFT_OUT_TABLES):
            model = models[name]
            count = writer.add_rows(name, rows.read(model, emptied=_LEFT_OUT_COLUMNS.get(name, ())))
            tables[name] = archive.Table(
                columns=[*rows.fields(model)], rows=count, sequence=rows.sequence(model)
            )
        sealed = (
            models[_TOKENS]._base_manager.values_list("sealed", flat=True).iterator()
            if _TOKENS in models
            else ()
        )
        files = {
            name: file.read_text()
            for name, file in installed_keys.files().items()
            if with_keys and file.exists()
        }
        manifest = archive.Manifest(
            release=version("ravi-console"),
            created_at=timezone.now(),
            migrations=migrations,
            tables=tables,
            secret_key=installed_keys.secret_fingerprint(),
            token_keys=sorted({installed_keys.id_in(value) for value in sealed}),
            key_files=list(files),
        )
        writer.finish(manifest, files)
    return manifest
