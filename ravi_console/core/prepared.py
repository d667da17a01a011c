"""ORM queries that are compiled once.

Building and compiling a query costs several times what running it does, and a tool call makes up to
ten. Use these only on that path: they rest on the ORM's compiler, which is not a public interface.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.constants import OnConflict
from django.db.models.query import get_related_populators
from django.db.models.sql import UpdateQuery
from django.utils.functional import cached_property

M = TypeVar("M", bound=models.Model)


class Slot(models.Expression):
    """A value that is given by name each time the query runs. Text, unless a field says otherwise."""

    def __init__(self, name: str, field: "models.Field[Any, Any] | None" = None) -> None:
        super().__init__(output_field=field or models.CharField())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", [self]


def time_slot(name: str) -> Slot:
    return Slot(name, models.DateTimeField())


def _run(sql: str, template: Sequence[Any], values: dict[str, Any], *, fetch: bool) -> Any:
    connection = connections[DEFAULT_DB_ALIAS]
    parameters = [
        p.output_field.get_db_prep_save(values[p.name], connection) if isinstance(p, Slot) else p
        for p in template
    ]
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall() if fetch else cursor.rowcount


@dataclass(frozen=True)
class _Plan:
    compiler: Any
    sql: str
    parameters: Sequence[Any]
    converters: Any
    columns: slice
    names: list[str]
    related: list[Any]


class Select(Generic[M]):
    """Gives model instances, with `select_related`, `only` and `defer` honoured."""

    def __init__(self, queryset: models.QuerySet[M]) -> None:
        self._queryset = queryset

    @cached_property
    def _plan(self) -> _Plan:
        compiler: Any = self._queryset.query.clone().get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        own = compiler.klass_info["select_fields"]
        columns = slice(own[0], own[-1] + 1)
        return _Plan(
            compiler,
            sql,
            parameters,
            converters=compiler.get_converters([column for column, _, _ in compiler.select]),
            columns=columns,
            names=[column.target.attname for column, _, _ in compiler.select[columns]],
            related=get_related_populators(compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS),  # type: ignore[call-arg]
        )

    def all(self, **values: Any) -> list[M]:
        plan, found = self._plan, []
        for row in plan.compiler.apply_converters(
            _run(plan.sql, plan.parameters, values, fetch=True), plan.converters
        ):
            instance = self._queryset.model.from_db(DEFAULT_DB_ALIAS, plan.names, row[plan.columns])
            for populator in plan.related:
                populator.populate(row, instance)
            found.append(instance)
        return found

    def first(self, **values: Any) -> M | None:
        return next(iter(self.all(**values)), None)


class Update:
    """Changes the queryset's rows, which it must pick without a join, and gives their number."""

    def __init__(self, queryset: models.QuerySet[Any], **changes: Any) -> None:
        self._queryset, self._changes = queryset, changes

    @cached_property
    def _statement(self) -> tuple[str, Sequence[Any]]:
        query: Any = self._queryset.query.chain(UpdateQuery)
        query.add_update_values(self._changes)
        sql, parameters = query.get_compiler(DEFAULT_DB_ALIAS).as_sql()
        return sql, parameters

    def __call__(self, **values: Any) -> int:
        return int(_run(*self._statement, values, fetch=False))


@cache
def _insertion(model: type[models.Model], overwrite: bool) -> tuple[str, list[Slot]]:
    operations: Any = connections[DEFAULT_DB_ALIAS].ops
    meta = model._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns = [str(field.column) for field in fields]
    names, marks = ", ".join(map(operations.quote_name, columns)), ", ".join(["%s"] * len(fields))
    others = [column for column in columns if column != meta.pk.column]
    conflict = (
        operations.on_conflict_suffix_sql(fields, OnConflict.UPDATE, others, [meta.pk.column])
        if overwrite
        else ""
    )
    sql = f"INSERT INTO {operations.quote_name(meta.db_table)} ({names}) VALUES ({marks}) {conflict}"
    return sql, [Slot(field.attname, field) for field in fields]


def insert(instance: models.Model, *, overwrite: bool = False) -> None:
    """A key that the database makes is not read back. `overwrite` replaces a row with the same key."""
    _run(*_insertion(type(instance), overwrite), vars(instance), fetch=False)
