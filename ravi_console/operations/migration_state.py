"""Which migrations a database has had, and what its tables are after a given set of migrations."""

from collections.abc import Collection
from pathlib import Path

import psycopg
from django.db import connection
from django.db.migrations import Migration
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

Migrations = Collection[tuple[str, str]]


def applied() -> list[tuple[str, str]]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def exists() -> bool:
    """Return whether a Console has ever started on this database. Asking creates no SQLite file."""
    if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
        return False
    if connection.vendor == "postgresql" and not connection.connection:
        # When the server cannot be reached, the pool would log each try and then say only that it timed out.
        with connection.wrap_database_errors:
            psycopg.connect(**connection.get_connection_params()).close()
    return bool(applied())


def unknown(migrations: Migrations) -> set[tuple[str, str]]:
    """Return those of these migrations that this release does not have."""
    loader = MigrationLoader(None)
    squashed = {key for migration in loader.replacements.values() for key in migration.replaces}
    return set(migrations) - set(loader.disk_migrations) - squashed


def missing(migrations: Migrations) -> set[tuple[str, str]]:
    """Return this release's migrations that are not among these."""
    return {
        key for key, node in MigrationLoader(None).graph.nodes.items() if not _is_applied(node, migrations)
    }


def tables(migrations: Migrations) -> dict[str, type[Model]]:
    """Return the historical models after these migrations, by table name, with the many-to-many tables."""
    loader = MigrationLoader(None)
    state = loader.project_state(
        [key for key, node in loader.graph.nodes.items() if _is_applied(node, migrations)]
    )
    models = state.apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.managed and not model._meta.proxy}


def _is_applied(migration: Migration, migrations: Migrations) -> bool:
    """Return whether the migration is among these. A squashed one is, when all that it replaces are."""
    return all(key in migrations for key in migration.replaces or [(migration.app_label, migration.name)])


def migrate(to: Migrations | None = None) -> None:
    """Apply the outstanding migrations in `to`, or else all of them, inside the caller's transaction."""

    def settle(action: str, *_: object) -> None:
        # PostgreSQL will not alter a table whose deferred checks are still waiting.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()

    executor = MigrationExecutor(connection, settle)
    graph = executor.loader.graph
    # A plan of our own: given targets, Django would go back to each one that it had already passed.
    plan = executor.migration_plan(graph.leaf_nodes())
    executor.migrate(None, [step for step in plan if to is None or _is_applied(step[0], to)])
