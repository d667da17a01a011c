"""Django's PostgreSQL backend, with a pool that drops its dead connections at once after the database restarts."""

import select
from typing import Any

from django.db.backends.postgresql import base


def _has_ended(connection: Any) -> bool:
    """Whether the server has closed this idle connection. An open one has nothing to read."""
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLIN)
    return bool(poll.poll(0))


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: Any) -> Any:
        # The pool's own check costs a round trip each time, and sleeps between dead connections.
        while True:
            connection = super().get_new_connection(conn_params)
            if not self.pool or not _has_ended(connection):
                return connection
            connection.close()
            self.pool.putconn(connection)
