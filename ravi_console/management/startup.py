"""The start-up steps that commands share: taking the port, loading Django, migrating, locks and signals."""

import errno
import logging
import os
import signal
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import django
import psycopg
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command
from django.db import connection
from filelock import FileLock, Timeout

from ravi_console.core import crypto, db


def require_fresh_process(command: str) -> None:
    """Refuse to run if the settings are already loaded, as under `manage.py`: this command must choose them."""
    if settings.configured:
        raise CommandError(f"This command chooses its own settings. Start it as: ravi-console {command}")


def load_django() -> None:
    """Load our settings and set Django up, turning a bad data folder or setting into a plain error."""
    # Not setdefault: the shell may be set up for another Django project.
    os.environ["DJANGO_SETTINGS_MODULE"] = "ravi_console.settings"
    try:
        # Loading the settings creates the folder and its keys; a folder that has them may be read-only.
        if settings.DATA_DIR:
            tempfile.TemporaryFile(dir=settings.DATA_DIR).close()
    except OSError as error:
        raise CommandError(
            f"Cannot use {error.filename or 'the data folder'}: {error.strerror}. "
            "This user must be able to write to the data folder (RAVI_DATA_DIR) and read any *_FILE setting."
        ) from None
    except ValueError as error:
        raise ImproperlyConfigured(f"A RAVI_* setting or a key file is not valid: {error}.") from None
    if settings.LOGGING["root"]["level"] not in logging.getLevelNamesMapping():
        raise ImproperlyConfigured("RAVI_LOG_LEVEL must be DEBUG, INFO, WARNING or ERROR.")
    django.setup()


@contextmanager
def migration_lock() -> Iterator[None]:
    """Keep every other process from migrating this database during the block."""
    if connection.vendor == "sqlite":
        with FileLock(f"{settings.DATA_DIR}/migrate.lock"):
            yield
        return
    # A connection of its own, outside the pool, which also says why when the server cannot be reached.
    with connection.wrap_database_errors, psycopg.connect(**connection.get_connection_params()) as own:
        own.execute("SELECT pg_advisory_lock(hashtext('ravi-console migrate'))")
        yield


def migrate() -> None:
    # Several processes may start at once.
    with migration_lock():
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
    db.release()


def check_secrets() -> None:
    """Check the token key and the Google client's settings, in a process that will talk to Google."""
    crypto.token_sealer()
    if bool(settings.GOOGLE_CLIENT_ID) != bool(settings.GOOGLE_CLIENT_SECRET):
        raise ImproperlyConfigured("Set both GOOGLE_CLIENT_ID and GOOGLE_CLIENT_SECRET, or neither.")


def is_set(name: str) -> bool:
    """Return whether a variable, or its NAME_FILE form, is set. It works before the settings have loaded."""
    return bool(os.environ.get(name, "").strip() or os.environ.get(f"{name}_FILE"))


def join_fleet(command: str) -> None:
    """Load Django for a command that only a fleet runs, after checking the variables that a fleet needs."""
    if not is_set("REDIS_URL"):
        raise CommandError(
            f"`{command}` is for a fleet: set DATABASE_URL and REDIS_URL. Without them, `serve` does this work itself."
        )
    if not is_set("RAVI_CONSOLE_URL"):
        raise CommandError("Every process of a fleet needs RAVI_CONSOLE_URL, the Console's public address.")
    load_django()


@contextmanager
def server_lock(advice: str) -> Iterator[None]:
    """Keep any other embedded server off this data folder during the block. A fleet has no folder to lock.

    If a server has it already, raise an error that ends with `advice`.
    """
    with ExitStack() as held:
        if settings.DATA_DIR:
            try:
                held.enter_context(FileLock(settings.DATA_DIR / "serve.lock").acquire(blocking=False))
            except Timeout:
                raise CommandError(
                    f"Another Console is already serving {settings.DATA_DIR}. {advice}"
                ) from None
        yield


@contextmanager
def ready_to_serve() -> Iterator[None]:
    """Load Django, check the secrets and migrate, and hold the server lock during the block."""
    load_django()
    if settings.DATA_DIR:
        check_secrets()
    # An embedded server keeps rate limits and wake-ups in memory, where a second one would not see them.
    with server_lock("Stop it, or set RAVI_DATA_DIR to another folder."):
        migrate()
        yield


@contextmanager
def until_stopped() -> Iterator[None]:
    """Make Ctrl-C, SIGTERM and a closed terminal all end the block normally, so that its clean-up runs."""
    # uvicorn takes these two over while it serves, and raises them again once requests have finished.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Ignored under nohup.
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    with suppress(KeyboardInterrupt):
        yield


LOOPBACK = "127.0.0.1"


def listen(host: str, port: int) -> socket.socket:
    """Open the server's listening socket.

    Commands do this first, so that a busy port fails before anything else.
    """
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM))
        if host == LOOPBACK:
            _require_ipv6_port_free(port)
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        raise CommandError(_listen_error_message(error, host, port)) from None
    # Accepted connections inherit this. Without it, a reply's body can wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _require_ipv6_port_free(port: int) -> None:
    """Raise if another program has this port on ::1, which browsers try first for `localhost`."""
    try:
        socket.create_server(("::1", port), family=socket.AF_INET6).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise


def _listen_error_message(error: Exception, host: str, port: int) -> str:
    other = port + 1 if 1024 <= port < 65535 else 8000
    choose = f"choose another with --port {other} (with make: PORT={other})."
    match getattr(error, "errno", None):
        case errno.EADDRINUSE:
            return f"Port {port} is already in use. Stop the program that has it, or {choose}"
        case errno.EACCES:
            return f"This user may not listen on port {port}; {choose}"
    return f"Cannot listen on {host!r}. Give --host an address of this machine, such as 127.0.0.1 or 0.0.0.0."


def local_url(listener: socket.socket) -> str:
    port = listener.getsockname()[1]
    # A browser leaves the default port out of its Origin header, which the CSRF check compares.
    return "http://localhost" if port == 80 else f"http://localhost:{port}"
