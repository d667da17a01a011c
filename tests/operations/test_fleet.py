"""An embedded install moves to a fleet, whose token key is then rotated."""

import secrets
import shlex
from contextlib import ExitStack

import pytest

from tests import services
from tests.journeys.terminal import eventually
from tests.operations.conftest import agent_at, calls_throughout, person_at
from tests.operations.installs import Install, manifest, table, troubles

pytestmark = pytest.mark.fleet
OLD, NEW = secrets.token_urlsafe(32), secrets.token_urlsafe(32)


@pytest.fixture(scope="module")
def fleet(source, tmp_path_factory):
    with services.postgres() as postgres, services.redis() as redis:
        install = Install(
            tmp_path_factory.mktemp("fleet"),
            source.google,
            DATABASE_URL=postgres.new_database(),
            REDIS_URL=redis.url,
            GOOGLE_CLIENT_ID=source.google.client_id,
            RAVI_RATE_LIMIT_PER_MINUTE="100000",
        )
        install.redis = redis
        refusal = install.refusal("restore", source.backup, RAVI_SECRET_KEY="another", RAVI_TOKEN_KEY=OLD)
        command = shlex.split(refusal.partition("This prints the right one: ravi-console ")[2])
        install.settings["RAVI_SECRET_KEY"] = install.said(*command).strip()
        # A fleet's web process has usually started, and so migrated, before anyone restores.
        with install.started("serve"):
            install.restore_said = install.said("restore", source.backup, RAVI_TOKEN_KEY=OLD)
            yield install


def worker(fleet, token_keys):
    return fleet.started("worker", RAVI_TOKEN_KEY=token_keys, GOOGLE_CLIENT_SECRET=fleet.google.client_secret)


def test_rows_survive_the_move_and_a_fleet_s_backup(source, fleet, tmp_path):
    again = tmp_path / "again"
    fleet.said("backup", again, RAVI_TOKEN_KEY=OLD)
    assert manifest(again)["key_files"] == []
    assert manifest(again)["tables"]["organizations_auditevent"]["sequence"] > 5000
    for name in ("organizations_user", "organizations_membership", "agents_directory_machine"):
        assert table(again, name) == table(source.backup, name)
    before, after = (
        {row["id"]: row for row in table(path, "connectors_send")} for path in (source.backup, again)
    )
    assert after["s_failed"] == before["s_failed"]
    assert after["s_failed"]["created_at"].endswith("07.000891+00:00")
    assert (after["s_failed"]["result"], after["s_queued"]["result"]) == ("null", None)


def test_logins_connections_and_rules_work_and_outlast_a_rotation(source, fleet):
    assert "re-encrypted with this install's token key: 1" in fleet.restore_said
    agent = agent_at(fleet, source.mia)
    with ExitStack() as first:
        first.enter_context(worker(fleet, f"{OLD},{NEW}"))
        mia = person_at(fleet, source.organization_id)
        assert mia.email in mia.browser.read("/connectors")
        assert agent.subjects("in:sent") == ["Sent"]
        assert "recipient rules" in agent.send(to=["eve@elsewhere.example"]).message
        assert not agent.send(subject="Approved", approval=source.approved).ok
        with worker(fleet, f"{NEW},{OLD}"):
            assert "restart every worker with RAVI_TOKEN_KEY=new,old" in fleet.refusal("rotate-key")
            first.close()
            # The first was killed, and its heartbeat would take seconds to lapse. The second's returns at once.
            with fleet.redis.client() as redis:
                redis.delete(*redis.keys("ravi:alive:*"))
                eventually(lambda: redis.keys("ravi:alive:*") and agent.call("gmail.label.list").ok)
            with calls_throughout(agent):
                said = fleet.said("rotate-key")
            assert "1 re-encrypted now" in said
            assert "Next: restart every worker with RAVI_TOKEN_KEY=new." in said
            assert troubles(fleet.doctor()) == {"beat": "failed", "https": "warning"}
