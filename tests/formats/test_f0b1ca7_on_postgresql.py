"""The migrations since f0b1ca7 also run on PostgreSQL with its rows in the tables, where it is stricter."""

import psycopg
import pytest

from tests import services
from tests.formats.conftest import OldInstall
from tests.operations.installs import Install

pytestmark = pytest.mark.fleet


def test_the_old_backup_restores_into_a_fleet(tmp_path, google):
    OldInstall(tmp_path, google, from_backup=True)
    with services.postgres() as postgres, services.redis() as redis:
        database = postgres.new_database()
        fleet = Install(
            tmp_path / "fleet",
            google,
            DATABASE_URL=database,
            REDIS_URL=redis.url,
            GOOGLE_CLIENT_ID=google.client_id,
            RAVI_SECRET_KEY=(tmp_path / "data/secret.key").read_text().strip(),
            RAVI_TOKEN_KEY=(tmp_path / "data/token.key").read_text().strip(),
        )
        fleet.said("restore", tmp_path / "console.backup")
        with psycopg.connect(database) as connection:
            accounts = connection.execute("SELECT email, status FROM connectors_connection").fetchall()
    assert sorted(accounts) == [("mia@acme.example", "active"), ("support@acme.example", "active")]
