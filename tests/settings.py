"""The real settings, in a throwaway data folder, with a fast password hash.

TEST_POSTGRES_URL puts them on PostgreSQL. A developer's own DATABASE_URL and REDIS_URL are never used.
"""

import atexit
import os
import shutil
import tempfile
from unittest import mock

_folder = tempfile.mkdtemp(prefix="ravi-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
_ours = ("RAVI_", "GOOGLE_", "DATABASE_URL", "REDIS_URL")
_outside = {name: value for name, value in os.environ.items() if not name.startswith(_ours)}
_postgres = os.environ.get("TEST_POSTGRES_URL", "")

# Until a test starts the practice Google, Google's address is a closed port on loopback.
_chosen = {"RAVI_DATA_DIR": _folder, "RAVI_GOOGLE_URL": "http://127.0.0.1:1", "DATABASE_URL": _postgres}
with mock.patch.dict(os.environ, _outside | _chosen, clear=True):
    from ravi_console.settings import *  # noqa: F403
    from ravi_console.settings import DATABASES, PASSWORD_HASHERS

if not _postgres:
    # A file, because the server's threads share it.
    DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher", *PASSWORD_HASHERS]
