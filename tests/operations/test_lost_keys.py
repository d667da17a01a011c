"""A key file is made for a new install, and never over data that needs the old one."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests import services
from tests.factories import PASSWORD

ADD_BO = ("adduser", "bo@acme.example", "--org", "acme", "--role", "viewer")


@pytest.fixture
def copy(source, target):
    shutil.copytree(source.data, target.data, ignore=shutil.ignore_patterns("console.sqlite3*"))
    with (
        closing(sqlite3.connect(source.data / "console.sqlite3")) as theirs,
        closing(sqlite3.connect(target.data / "console.sqlite3")) as ours,
    ):
        theirs.backup(ours)
    return target


@pytest.mark.parametrize(
    ("name", "variable"), [("secret.key", "RAVI_SECRET_KEY"), ("token.key", "RAVI_TOKEN_KEY")]
)
def test_a_lost_key_stops_the_console_and_is_not_replaced(copy, name, variable):
    (copy.data / name).unlink()
    said = copy.refusal("serve", "--port", "0")
    assert f"{copy.data / name} is missing" in said and variable in said and f"--show {name}" in said
    assert not (copy.data / name).exists()


def test_the_way_out_that_is_named_works(copy):
    (copy.data / "token.key").write_text("\n")
    command = copy.refusal("serve", "--port", "0").partition("a new one with: ")[2]
    subprocess.run(["/bin/sh", "-c", command], check=True)
    assert "Added bo@acme.example" in copy.said(*ADD_BO, stdin=PASSWORD)


@pytest.mark.fleet
def test_a_new_data_folder_does_not_start_on_a_postgresql_database_in_use(target):
    with services.postgres() as postgres:
        target.settings["DATABASE_URL"] = postgres.new_database()
        target.said(*ADD_BO, stdin=PASSWORD)
        shutil.rmtree(target.data)
        assert "secret.key is missing" in target.refusal("serve", "--port", "0")
