"""A whole Console of real processes, as a fleet or embedded, with the practice Google behind it."""

import itertools
import secrets
import sqlite3
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from functools import cached_property
from types import SimpleNamespace

import psycopg
from psycopg.rows import namedtuple_row

from demo.google import PracticeGoogle
from tests import services
from tests.factories import PASSWORD
from tests.fleet.mailboxes import Mailbox
from tests.fleet.processes import Process, eventually
from tests.install import running
from tests.people import Http, Person

_LEDGER = "SELECT id, state, approval_id, connection_id, created_at FROM connectors_send ORDER BY created_at"


class Install:
    def __init__(self, folder, google, *, webs, settings):
        self.folder, self.google, self.processes = folder, google, []
        self._ports, self._numbers = [services.free_port() for _ in range(webs)], itertools.count(1)
        self.urls = [f"http://127.0.0.1:{port}" for port in self._ports]
        self.url = self.urls[0]
        self.secrets = {
            "RAVI_TOKEN_KEY": secrets.token_urlsafe(32),
            "GOOGLE_CLIENT_SECRET": google.client_secret,
        }
        self.settings = {
            "RAVI_SECRET_KEY": secrets.token_urlsafe(48),
            "RAVI_METRICS_TOKEN": secrets.token_urlsafe(24),
            "RAVI_CONSOLE_URL": self.url,
            "RAVI_GOOGLE_URL": google.url,
            "GOOGLE_CLIENT_ID": google.client_id,
            "RAVI_LOG_LEVEL": "INFO",
            "RAVI_RATE_LIMIT_PER_MINUTE": "1000000",
            **settings,
        }

    def add(self, command, *arguments, **settings):
        environment = running.environment(self.folder, **self.settings | settings)
        process = Process(self.folder, f"{command}-{len(self.processes)}", [command, *arguments], environment)
        self.processes.append(process)
        return process

    def start_stopped(self):
        stopped = [process for process in self.processes if not process.running]
        for process in stopped:
            process.start()
        for process in stopped:
            process.wait_until_ready()

    def kill(self):
        for process in self.processes:
            process.kill()

    @cached_property
    def person(self):
        email = "mia@acme.example"
        arguments = ["adduser", email, "--org", "acme", "--role", "owner"]
        added = running.run(self.folder, *arguments, stdin=PASSWORD, **self.settings)
        assert added.returncode == 0, added.stderr
        [row] = self.query("SELECT organization_id FROM organizations_membership")
        user = SimpleNamespace(email=email, name="Mia")
        return Person(self, SimpleNamespace(user=user, organization_id=row.organization_id))

    def mailbox(self):
        """Another Google account of the one person, connected through the real pages."""
        return Mailbox(self, f"box{next(self._numbers)}@acme.example")

    def ledger(self):
        return self.query(_LEDGER)

    def traces(self):
        """Every place where something could have been left behind, by name."""
        return {f"the output of {process.name}": process.output() for process in self.processes}


class Embedded(Install):
    def __init__(self, folder, google, settings):
        super().__init__(folder, google, webs=1, settings=settings)
        self.webs = [self.add("serve", "--port", str(self._ports[0]), **self.secrets)]

    def query(self, sql):
        def row(cursor, values):
            named = {column[0]: value for column, value in zip(cursor.description, values, strict=True)}
            if "created_at" in named:
                named["created_at"] = datetime.fromisoformat(named["created_at"]).replace(tzinfo=UTC)
            return SimpleNamespace(**named)

        with closing(
            sqlite3.connect(f"file:{self.folder}/data/console.sqlite3?mode=ro", uri=True)
        ) as database:
            database.row_factory = row
            return database.execute(sql).fetchall()

    def traces(self):
        files = [path for path in (self.folder / "data").rglob("*") if path.is_file()]
        return super().traces() | {path.name: path.read_bytes() for path in files}


class Fleet(Install):
    """Two web processes, two workers and beat. Only the workers have the secrets."""

    def __init__(self, folder, google, settings, postgres, redis):
        self.postgres, self.redis, self.database_url = postgres, redis, postgres.new_database()
        settings = settings | {"DATABASE_URL": self.database_url, "REDIS_URL": redis.url}
        super().__init__(folder, google, webs=2, settings=settings)
        self.webs = [self.add("serve", "--port", str(port)) for port in self._ports]
        self.workers = [self.add("worker", **self.secrets) for _ in range(2)]
        self.beat = self.add("beat")

    def query(self, sql):
        with psycopg.connect(self.database_url, row_factory=namedtuple_row) as database:
            return database.execute(sql).fetchall()

    def metrics(self, web=0):
        token = self.settings["RAVI_METRICS_TOKEN"]
        with Http(self.urls[web]) as http:
            return http.get("/metrics", headers={"Authorization": f"Bearer {token}"}).text

    def wait_until_healthy(self):
        for url in self.urls:
            with Http(url) as http:
                eventually(lambda: http.get("/healthz").json().get("workers", 0) >= 2, f"workers at {url}")

    def traces(self):
        return super().traces() | {
            "the database's dump": self.postgres.dump(self.database_url).encode(),
            "PostgreSQL's log": self.postgres.log.read_bytes(),
            "the commands sent to Redis": self.redis.commands(),
        }


@contextmanager
def _started(install):
    try:
        install.start_stopped()
        yield install
    finally:
        install.kill()


@contextmanager
def embedded(folder, **settings):
    with PracticeGoogle() as google, _started(Embedded(folder, google, settings)) as install:
        yield install


@contextmanager
def fleet(folder, **settings):
    with ExitStack() as stack:
        google = stack.enter_context(PracticeGoogle())
        postgres, redis = (
            stack.enter_context(services.postgres()),
            stack.enter_context(services.redis(record=True)),
        )
        yield stack.enter_context(_started(Fleet(folder, google, settings, postgres, redis)))
