"""The demo's surroundings: a temporary folder, the practice Google, and settings that name only those."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from demo.google import Account, PracticeGoogle
from demo.sample import fill_sample

# Prefixes, because a setting can also come from a file that NAME_FILE points to.
_REAL_SETTINGS = ("RAVI_", "GOOGLE_", "DATABASE_URL", "REDIS_URL", "CELERY_")


@dataclass(frozen=True)
class DemoEnvironment:
    folder: Path
    google: PracticeGoogle
    account: Account


@contextmanager
def temporary_environment(console_url: str) -> Iterator[DemoEnvironment]:
    """Start the practice Google, and point the settings at it and at a temporary folder, for the block.

    Enter it before Django reads its settings. Everything is gone afterwards.
    """
    for name in [name for name in os.environ if name.startswith(_REAL_SETTINGS)]:
        del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="demo-") as name, PracticeGoogle() as google:
        folder = Path(name).absolute()
        os.environ.update(
            RAVI_CONSOLE_URL=console_url,
            RAVI_DATA_DIR=str(folder / "data"),
            RAVI_STATE_DIR=str(folder / "state"),
            RAVI_GOOGLE_URL=google.url,
            RAVI_PRACTICE_MAILBOX_URL=f"{google.url}/mailbox",
            RAVI_LOG_LEVEL="WARNING",  # Routine lines would push the instructions off the screen.
            GOOGLE_CLIENT_ID=google.client_id,
            GOOGLE_CLIENT_SECRET=google.client_secret,
        )
        yield DemoEnvironment(folder, google, fill_sample(google))
