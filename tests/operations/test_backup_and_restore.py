import json
import secrets

from ravi_console.operations import migration_state
from tests.operations.conftest import MOMENT, agent_at
from tests.operations.installs import altered, manifest, members, table
from tests.requests.wire import state


def test_a_backup_is_private_and_holds_keys_but_no_mail_or_sessions(source):
    assert source.backup.stat().st_mode & 0o777 == 0o600
    assert manifest(source.backup)["key_files"] == ["secret.key", "token.key", "google-client.json"]
    assert "can use every connected Google account" in source.backup_said
    assert source.sql("SELECT 1 FROM django_session")
    assert "django_session" not in manifest(source.backup)["tables"]
    assert [row["sealed"] for row in table(source.backup, "approvals_approval")] == [None] * 3
    assert [row["sealed"] for row in table(source.backup, "agents_directory_agentrequest")] == [""]


def test_a_restored_console_works_and_sends_nothing_twice(source, target):
    assert "Installed secret.key, token.key, google-client.json" in target.said("restore", source.backup)
    assert {path.stat().st_mode & 0o777 for path in target.data.glob("*.key")} == {0o600}
    assert sorted(target.sql("SELECT state FROM approvals_approval")) == [("consumed",), *[("expired",)] * 2]
    assert target.sql(
        "SELECT id, state, result FROM connectors_send WHERE created_at = ? ORDER BY id", MOMENT
    ) == [
        ("s_claimed", "unknown", None),
        ("s_failed", "failed", "null"),
        ("s_queued", "unknown", None),
    ]
    assert target.sql("SELECT max(id) FROM organizations_auditevent")[0][0] > 5000
    with target.started("serve"):
        agent = agent_at(target, source.mia)
        assert not agent.send(subject="Approved", approval=source.approved).ok
        assert not agent.send(subject="Sent", approval=source.sent).ok
        assert agent.subjects("in:sent") == ["Sent"]
        request = state(agent.machine, source.request_id)
        assert request["status"] == "failed" and "restored" in request["failureReason"]


def test_an_install_in_use_is_left_alone(source, target):
    target.data.mkdir()
    source.sql("VACUUM INTO ?", str(target.data / "console.sqlite3"))
    (target.data / "secret.key").write_text("its own")
    (target.data / "token.key").write_text(secrets.token_urlsafe(32))
    assert "not empty" in target.refusal("restore", source.backup)
    assert (target.data / "secret.key").read_text() == "its own"


def test_a_bad_file_makes_no_data_folder(source, target, tmp_path):
    (tmp_path / "cut").write_bytes(source.backup.read_bytes()[:-100])
    assert "damaged or incomplete" in target.refusal("restore", tmp_path / "cut")
    assert not target.data.exists()


def test_unknown_migrations_are_refused(source, target, tmp_path):
    later = [*manifest(source.backup)["migrations"], ["connectors", "9999_later"]]
    assert "newer" in target.refusal("restore", altered(source.backup, tmp_path / "later", migrations=later))


def test_a_restore_that_fails_late_changes_nothing(source, target, tmp_path):
    target.data.mkdir()
    (target.data / "secret.key").write_text("its own")
    tables = manifest(source.backup)["tables"]
    tables["organizations_user"]["rows"] = 0
    orphans = altered(
        source.backup, tmp_path / "orphans", {"tables/organizations_user.jsonl": ""}, tables=tables
    )
    assert "damaged" in target.refusal("restore", orphans)
    assert target.sql("SELECT name FROM sqlite_master") == []
    assert (target.data / "secret.key").read_text() == "its own"
    assert not (target.data / "google-client.json").exists()


def test_an_earlier_release_s_backup_is_migrated_forward(source, target, tmp_path):
    """Before its second migration, contenttypes had a column that it has since lost."""
    found = manifest(source.backup)
    kept = [key for key in found["migrations"] if key[0] not in {"contenttypes", "auth"}]
    tables = {name: about for name, about in found["tables"].items() if not name.startswith("auth_")}
    tables["django_content_type"] = {
        "columns": ["id", "name", "app_label", "model"],
        "rows": 1,
        "sequence": 7,
    }
    earlier = altered(
        source.backup,
        tmp_path / "earlier",
        {"tables/django_content_type.jsonl": json.dumps([7, "Old", "app", "old"])},
        migrations=[*kept, ["contenttypes", "0001_initial"]],
        tables=tables,
    )
    target.said("restore", earlier)
    assert target.sql("SELECT * FROM django_content_type") == [(7, "app", "old")]
    assert sorted(map(list, target.sql("SELECT app, name FROM django_migrations"))) == found["migrations"]


def test_a_backup_without_keys_needs_them_from_elsewhere(source, target, tmp_path):
    bare = tmp_path / "bare"
    assert "needs the secret key and the token key" in source.said("backup", bare, "--without-keys")
    assert not [name for name in members(bare) if name.startswith("keys/")]
    given = {
        "RAVI_SECRET_KEY": (source.data / "secret.key").read_text(),
        "RAVI_TOKEN_KEY": secrets.token_urlsafe(32),
    }
    assert "RAVI_TOKEN_KEY lacks the token key" in target.refusal("restore", bare, **given)
    assert "need reconnecting: 1" in target.said("restore", bare, "--without-tokens", **given)
    assert target.sql("SELECT status FROM connectors_connection") == [("degraded",)]


def test_tool_settings_in_the_first_release_s_backup_are_restored_by_family(source, target, tmp_path):
    found, files, tables = manifest(source.backup), {}, {}
    kept = [key for key in found["migrations"] if key[0] != "connectors" or key[1] == "0001_initial"]
    old_tables = migration_state.tables([tuple(key) for key in kept])
    for name, about in found["tables"].items():
        if name not in old_tables:
            files[f"tables/{name}.jsonl"] = None
            continue
        columns = [field.column for field in old_tables[name]._meta.concrete_fields]
        rows = table(source.backup, name)
        if name == "connectors_connection":
            rows[0]["tools"] = json.dumps({"gmail.message.read": "blocked"})
        if name == "connectors_send":
            rows = [row | {"mail_hash": row["content_hash"]} for row in rows]
        files[f"tables/{name}.jsonl"] = "".join(json.dumps([row[c] for c in columns]) + "\n" for row in rows)
        tables[name] = about | {"columns": columns}
    target.said("restore", altered(source.backup, tmp_path / "first", files, migrations=kept, tables=tables))
    [(stored,)] = target.sql("SELECT tools FROM connectors_connection")
    expected = {
        "family:read_mail": "always_allow",
        "gmail.message.read": "blocked",
        "gmail.thread.read": "same_as_family",
        "family:send": "needs_approval",
    }
    assert expected.items() <= json.loads(stored).items()
