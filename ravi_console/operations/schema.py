"""Migrations, and the tables as they stand after a given set of them."""

from collections.abc import Collection
from pathlib import Path

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

Migrations = Collection[tuple[str, str]]


def applied() -> list[tuple[str, str]]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def exists() -> bool:
    """Whether a Console has ever started on this database. Asking creates no SQLite file."""
    if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
        return False
    return bool(applied())


def unknown(migrations: Migrations) -> set[tuple[str, str]]:
    """Those that this release does not have."""
    loader = MigrationLoader(None)
    squashed = {key for migration in loader.replacements.values() for key in migration.replaces}
    return set(migrations) - set(loader.disk_migrations) - squashed


def missing(migrations: Migrations) -> set[tuple[str, str]]:
    return set(MigrationLoader(None).graph.nodes) - set(migrations)


def tables(migrations: Migrations) -> dict[str, type[Model]]:
    """The historical models by table name, with those of many-to-many fields."""
    loader = MigrationLoader(None)
    state = loader.project_state([key for key in migrations if key in loader.graph.nodes])
    models = state.apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.managed and not model._meta.proxy}


def migrate(to: Migrations | None = None) -> None:
    """Inside the caller's transaction."""

    def settle(action: str, *_: object) -> None:
        # PostgreSQL will not alter a table whose deferred checks are still waiting.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()

    executor = MigrationExecutor(connection, settle)
    graph = executor.loader.graph
    targets = graph.leaf_nodes() if to is None else [key for key in to if key in graph.nodes]
    # A target that has been applied would mean going back to it.
    executor.migrate([key for key in targets if key not in executor.loader.applied_migrations])
