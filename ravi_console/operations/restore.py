"""Loads a backup into an empty install, in one transaction that includes the migrations."""

from django.core.exceptions import ValidationError
from django.core.management import CommandError
from django.db import DataError, IntegrityError, connection, transaction
from django.db.models import Q

from agents_directory.requests import lifecycle as requests
from agents_directory.turns import sessions
from approvals import lifecycle
from connectors.execution import ledger
from connectors.models import Connection, Credential, Status, Write
from ravi_console.management import startup
from ravi_console.operations import archive, installed_keys, migration_state, restored_keys, rows

# All data of value depends on these tables. Others get rows from a mere start, or from a stranger's visit.
_SIGNS_OF_USE = ("organizations_user", "organizations_organization")
_ELSEWHERE = "Restore into a new data folder (RAVI_DATA_DIR) or a new database (DATABASE_URL)."


def _require_empty() -> list[str]:
    """Refuse a database that has been used. Return the tables that an earlier start made, to be dropped."""
    if not migration_state.exists():
        return []
    if migration_state.unknown(migrations := migration_state.applied()):
        raise CommandError(f"A newer Ravi Console, or another program, uses this database. {_ELSEWHERE}")
    models = migration_state.tables(migrations)
    used = [name for name in _SIGNS_OF_USE if name in models]
    if used and connection.vendor == "postgresql" and connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute(f"LOCK TABLE {', '.join(used)}")
    if any(models[name]._base_manager.exists() for name in used):
        raise CommandError(f"This install is not empty, and a restore replaces nothing. {_ELSEWHERE}")
    return [*models, "django_migrations"]


def _drop(tables: list[str]) -> None:
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        for table in tables:
            cursor.execute(f"DROP TABLE {connection.ops.quote_name(table)}{cascade}")


def _load(backup: archive.Reader) -> None:
    models, name = migration_state.tables(backup.manifest.migrations), ""
    try:
        for name, table in backup.manifest.tables.items():
            # Rows that a migration added are in the backup too.
            with connection.cursor() as cursor:
                cursor.execute(f"DELETE FROM {connection.ops.quote_name(models[name]._meta.db_table)}")
            rows.write(models[name], table.columns, backup.rows(name))
            if table.sequence:
                rows.set_sequence(models[name], table.sequence)
        connection.check_constraints()
    except (KeyError, TypeError, ValueError, ValidationError, IntegrityError):
        raise archive.damaged(backup.path) from None
    except DataError as error:
        raise CommandError(
            f"This database cannot hold a row of {name}: {str(error).splitlines()[0]}."
        ) from None


def _end_unfinished_actions() -> list[str]:
    """End the approvals, requests and writes that were open in the backup, and return notes to print.

    Any of them may have been carried out since the backup was made.
    """
    lifecycle.withdraw(Q())
    requests.end_restored()
    sessions.distrust_restored()
    in_flight = [Write.State.QUEUED, Write.State.CLAIMED]
    sends = list(Write.objects.filter(state__in=in_flight).select_related("connection__membership"))
    for send in sends:
        ledger.end(
            send, Write.State.UNKNOWN, was=in_flight, reason="It was in flight when a backup was made."
        )
    notes = ["Approvals and requests that were open have ended, and everyone signs in to the browser again."]
    if sends:
        notes.append(f"Sends that were in flight, now unknown until they are found in Sent: {len(sends)}.")
    return notes


def _forget_tokens() -> list[str]:
    """Delete Google's tokens and mark their accounts as needing to be reconnected."""
    Credential.objects.all().delete()
    count = Connection.objects.filter(status=Status.ACTIVE).update(status=Status.DEGRADED)
    return [f"Accounts that need reconnecting: {count}."]


def restore(backup: archive.Reader, *, with_tokens: bool) -> list[str]:
    """Load the backup into this empty install, and return notes for whoever ran the command."""
    if migration_state.unknown(backup.manifest.migrations):
        raise archive.newer(backup.path)
    # An embedded server would go on with the secret key that it started with.
    with startup.server_lock("Stop it first."), installed_keys.locked():
        # Checked now, before a working install's key files are touched, and again inside the transaction.
        _require_empty()
        plan = restored_keys.plan(backup, with_tokens=with_tokens)
        # SQLite changes tables only with its foreign keys off, which it cannot turn off in a transaction.
        with restored_keys.installed(plan), connection.constraint_checks_disabled(), transaction.atomic():
            _drop(_require_empty())
            migration_state.migrate(to=backup.manifest.migrations)
            _load(backup)
            migration_state.migrate()
            tokens = restored_keys.reseal(plan) if with_tokens else _forget_tokens()
            return [*plan.notes, *tokens, *_end_unfinished_actions()]
