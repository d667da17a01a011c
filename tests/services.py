"""A throwaway PostgreSQL and Redis, each in a temporary folder and on a free loopback port.

`python -m tests.services COMMAND...` runs a command with both, named by TEST_POSTGRES_URL and TEST_REDIS_URL.
"""

import itertools
import os
import pwd
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
from redis import Redis, RedisError

PATIENCE = 60


class NotInstalled(Exception):
    pass


def free_port():
    """Return a free loopback port.

    It is below the range given to outgoing connections, so that none takes it while its server restarts.
    """
    for port in random.SystemRandom().sample(range(15000, 32000), 200):
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            return port
    raise RuntimeError("No loopback port is free.")


def postgres_programs():
    """Return the folder that holds PostgreSQL's server programs, or raise NotInstalled."""
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: -float(path.parent.name))
    if initdb := shutil.which("initdb"):
        folders.append(Path(initdb).resolve().parent)
    if shutil.which("pg_config"):
        folders.append(Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip()))
    for folder in folders:
        if (folder / "initdb").exists():
            return folder
    raise NotInstalled("These tests need PostgreSQL's server. On Debian: sudo apt install postgresql")


class Server:
    """A server that runs as a child process. It is only ever signalled by its own process id."""

    crash_signal = signal.SIGKILL

    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None
        self.log = folder / "server.log"

    def _spawn(self, command, answers, **options):
        """Start the process, and wait until `answers()` is true."""
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **options
            )
        deadline = time.monotonic() + PATIENCE
        while not answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{self.log.read_text()[-2000:]}")
            time.sleep(0.05)

    def stop(self):
        if self.process:
            self.process.send_signal(self.crash_signal)
            self.process.wait(PATIENCE)

    def restart(self, down_for=0.0):
        """Crash the server, wait `down_for` seconds, and start it on the same port."""
        self.stop()
        time.sleep(down_for)
        self.start()


class Postgres(Server):
    # No checkpoint is written, so the next start recovers from the log. SIGKILL would orphan the backends.
    crash_signal = signal.SIGQUIT

    def __init__(self, folder, fsync):
        super().__init__(folder)
        self._fsync = fsync
        self.programs, self._numbers = postgres_programs(), itertools.count(1)
        self._as = {"env": {"PATH": os.defpath, "LC_ALL": "C"}}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            self._as |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self._password = os.urandom(12).hex()
        (folder / "password").write_text(self._password)
        (folder / "password").chmod(0o644)
        options = ["--username=ravi", "--auth=password", "--pwfile=password", "--encoding=UTF8", "--no-sync"]
        subprocess.run(
            [self.programs / "initdb", *options, "data"],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            check=True,
            timeout=PATIENCE,
            **self._as,
        )

    @property
    def url(self):
        return self._url("postgres")

    def _url(self, database):
        return f"postgres://ravi:{self._password}@127.0.0.1:{self.port}/{database}"

    def _answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url, connect_timeout=5):
            return True
        return False

    def start(self):
        settings = [
            "listen_addresses=127.0.0.1",
            "unix_socket_directories=",
            f"fsync={self._fsync}",
            "max_connections=300",
        ]
        command = [self.programs / "postgres", "-D", "data", "-p", str(self.port)]
        self._spawn(command + [f"--{setting}" for setting in settings], self._answers, **self._as)

    def new_database(self):
        """Create an empty database, and return its URL."""
        name = f"ravi_{next(self._numbers)}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def dump(self, url):
        return subprocess.check_output([self.programs / "pg_dump", url], text=True, timeout=PATIENCE)


class RedisServer(Server):
    def __init__(self, folder, record):
        super().__init__(folder)
        self.url, self.record = f"redis://127.0.0.1:{self.port}/0", record
        self._heard = []
        if not shutil.which("redis-server"):
            raise NotInstalled("These tests need Redis. On Debian: sudo apt install redis-server")

    def client(self):
        """Return a client that uses the socket file, which answers before the port opens."""
        return Redis(unix_socket_path=str(self.folder / "socket"), retry=None)

    def _answers(self):
        with suppress(RedisError), self.client() as client:
            return client.ping()
        return False

    def start(self):
        port = 0 if self.record else self.port
        options = ["--bind", "127.0.0.1", "--port", str(port), "--save", "", "--unixsocket", "socket"]
        self._spawn(["redis-server", *options], self._answers)
        if self.record:
            self._monitor()
            with self.client() as client:
                client.config_set("port", self.port)

    def _monitor(self):
        stream = socket.socket(socket.AF_UNIX)
        stream.connect(str(self.folder / "socket"))
        stream.sendall(b"MONITOR\r\n")
        assert stream.recv(5) == b"+OK\r\n"

        def listen():
            with stream, suppress(OSError):
                while heard := stream.recv(1 << 16):
                    self._heard.append(heard)

        threading.Thread(target=listen, daemon=True).start()

    def commands(self):
        """Return every command received, across restarts, as MONITOR prints them. It needs `record`."""
        return b"".join(self._heard)


@contextmanager
def _running(kind, *arguments):
    with tempfile.TemporaryDirectory(prefix="ravi-service-") as folder:
        server = kind(Path(folder), *arguments)
        try:
            server.start()
            yield server
        finally:
            server.stop()


def postgres(*, fsync=False):
    """Return a context manager that runs a PostgreSQL.

    fsync is off by default: it only guards against a crash of the machine, which no test causes.
    """
    return _running(Postgres, fsync)


def redis(*, record=False):
    """Return a context manager that runs a Redis. It saves nothing, so a restart loses its data.

    `record` keeps every command for `commands()`, and needs Redis 7.
    """
    return _running(RedisServer, record)


def main(command):
    """Run a command with both servers, and return its exit status or an error message."""
    if not command:
        return "Usage: python -m tests.services COMMAND..."
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with postgres() as database, redis() as broker:
            urls = {"TEST_POSTGRES_URL": database.url, "TEST_REDIS_URL": broker.url}
            return subprocess.call(command, env=os.environ | urls)
    except NotInstalled as missing:
        return str(missing)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
