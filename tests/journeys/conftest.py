import pytest

from tests.journeys.terminal import Ravi


@pytest.fixture
def ravi(tmp_path):
    with Ravi(tmp_path / "home") as command:
        yield command
