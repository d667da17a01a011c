import secrets

import pytest

from connectors.models import Credential
from ravi_console.core import crypto
from ravi_console.operations import stored_tokens
from tests.operations.conftest import calls_throughout


def test_the_key_file_rotates_under_running_calls(source):
    path = source.data / "token.key"
    old = path.read_text().strip()
    # As a rotation that was stopped before it had moved a token leaves it.
    interrupted = secrets.token_urlsafe(32)
    path.write_text(f"{interrupted}\n{old}\n")
    with calls_throughout(source.mia.agent(), refreshing=source.mia.mailbox):
        assert "needs no restart" in source.said("rotate-key")
    new, before = path.read_text().split()
    assert before == interrupted
    assert new not in {old, interrupted}
    assert path.stat().st_mode & 0o777 == 0o600
    [(sealed,)] = source.sql("SELECT sealed FROM connectors_credential")
    assert sealed.startswith(crypto.Sealer(crypto.b64decode(new)).key_id)


@pytest.fixture
def rotated(mia):
    return crypto.Sealer(secrets.token_bytes(32), *crypto.token_keys())


def test_resealing_goes_through_every_batch_and_keeps_versions(console, rotated, monkeypatch):
    console.member("noor@acme.example").connected()
    monkeypatch.setattr(stored_tokens, "BATCH", 1)
    versions = set(Credential.objects.values_list("version"))
    for expected in ({"old": 2}, {"current": 2}):
        assert (
            stored_tokens.walk(lambda after: stored_tokens.batch(rotated, after=after, reseal=True))
            == expected
        )
    assert set(Credential.objects.values_list("version")) == versions


def test_a_token_written_meanwhile_is_not_overwritten(rotated, monkeypatch):
    seal = rotated.seal

    def seal_after_a_refresh(*arguments, **options):
        Credential.objects.update(sealed=b"refreshed")
        return seal(*arguments, **options)

    monkeypatch.setattr(rotated, "seal", seal_after_a_refresh)
    stored_tokens.batch(rotated, after="", reseal=True)
    assert bytes(Credential.objects.get().sealed) == b"refreshed"
