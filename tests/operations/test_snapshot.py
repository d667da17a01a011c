from django.db import connection

from organizations.models import Organization
from ravi_console.operations import archive, backup
from tests.factories import OrganizationFactory
from tests.operations.installs import table
from tests.people import at_once


def test_a_backup_neither_sees_nor_holds_up_later_writes(transactional_db, tmp_path, monkeypatch):
    OrganizationFactory(slug="before")
    add_rows = archive.Writer.add_rows

    def add_rows_after_a_write(writer, name, rows):
        at_once(1, lambda: (OrganizationFactory(slug=name), connection.close()))
        return add_rows(writer, name, rows)

    monkeypatch.setattr(archive.Writer, "add_rows", add_rows_after_a_write)
    backup.write(tmp_path / "backup", with_keys=False)
    assert [row["slug"] for row in table(tmp_path / "backup", "organizations_organization")] == ["before"]
    assert Organization.objects.count() > 1
