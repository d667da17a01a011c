"""Django's SQLite backend, with a lock on which this process's transactions queue.

Left to SQLite, a writer that finds the database busy sleeps and tries again, for longer each time,
while later ones overtake it. `tests/test_private_apis.py` guards the private methods overridden here.
"""

import threading

from django.db import OperationalError
from django.db.backends.sqlite3 import base

_write_lock = threading.Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    _has_write_lock = False

    def _start_transaction_under_autocommit(self) -> None:
        if not _write_lock.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"]):
            raise OperationalError("database is locked")
        self._has_write_lock = True
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._release_write_lock()
            raise

    def _release_write_lock(self) -> None:
        if self._has_write_lock:
            self._has_write_lock = False
            _write_lock.release()

    def _set_autocommit(self, autocommit: bool) -> None:
        # Django turns autocommit back on when a transaction has ended, before its on_commit hooks run.
        try:
            super()._set_autocommit(autocommit)  # type: ignore[misc]
        finally:
            self._release_write_lock()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._release_write_lock()
