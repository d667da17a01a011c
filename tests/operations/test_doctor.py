import secrets
import threading

from ravi_console.operations.doctor import runner
from ravi_console.operations.doctor.findings import Finding
from tests.operations.installs import troubles
from tests.services import free_port


def test_a_healthy_console_passes(source):
    lines = source.said("doctor").splitlines()
    assert {line.split()[0] for line in lines} == {"ok"}
    assert "Google accepts its id and secret" in lines[-1]


def test_wrong_secrets_are_each_found_and_never_shown(source):
    wrong = {
        name: secrets.token_urlsafe(32)
        for name in ("RAVI_SECRET_KEY", "RAVI_TOKEN_KEY", "GOOGLE_CLIENT_SECRET")
    }
    (source.data / "google-client.json").chmod(0o644)
    try:
        report = source.doctor(GOOGLE_CLIENT_ID=source.google.client_id, **wrong)
    finally:
        (source.data / "google-client.json").chmod(0o600)
    assert troubles(report) == {
        "public address": "failed",
        "file modes": "warning",
        "secret key": "warning",
        "stored tokens": "failed",
        "Google client": "failed",
    }
    assert "not this Console" in report["public address"]["message"]
    assert "rejects" in report["Google client"]["message"]
    assert not [secret for secret in wrong.values() if secret in str(report)]


def test_it_migrates_nothing(target):
    report = target.doctor()
    assert report["migrations"]["status"] == report["public address"]["status"] == "failed"
    assert "None is set" in report["Google client"]["message"]
    assert not (target.data / "console.sqlite3").exists()


def test_a_fleet_with_everything_down_shows_no_password(target):
    closed = f"planted-password@127.0.0.1:{free_port()}"
    report = target.doctor(
        DATABASE_URL=f"postgresql://ravi:{closed}/ravi",
        REDIS_URL=f"redis://:{closed}/0",
        RAVI_SECRET_KEY=secrets.token_urlsafe(48),
    )
    failed = {check for check, status in troubles(report).items() if status == "failed"}
    assert failed == {"database", "broker", "public address"}
    assert "planted" not in str(report)


def test_a_bad_setting_is_a_finding(target):
    report = target.doctor(RAVI_CONSOLE_URL="http://mia:planted@localhost")
    assert "RAVI_CONSOLE_URL" in report["settings"]["message"]
    assert "planted" not in str(report)


def test_a_check_that_hangs_or_breaks_stops_no_other(monkeypatch):
    monkeypatch.setattr(runner, "SECONDS", 0.5)
    over = threading.Event()
    found = runner._run(
        {
            "hangs": lambda: over.wait() and [],
            "breaks": lambda: 1 / 0,
            "works": lambda: [Finding("works", "ok", "")],
        }
    )
    over.set()
    assert [finding.status for finding in found] == ["failed", "failed", "ok"]
