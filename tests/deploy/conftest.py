"""The `secrets` fixture, for tests of the files in deploy/."""

import pytest

from tests.deploy.files import make_secrets


@pytest.fixture
def secrets(tmp_path):
    """The folder that `make-secrets` wrote, for a database and a Redis on a closed port."""
    made = make_secrets("ravi.example.com", tmp_path / "secrets", "127.0.0.1:1", "127.0.0.1:1")
    assert made.returncode == 0, made.stderr
    return tmp_path / "secrets"
