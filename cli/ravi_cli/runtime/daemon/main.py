"""Runs the daemon as a process: its lock, its log, its signals and its main loop."""

import logging
import signal
from logging.handlers import RotatingFileHandler

from filelock import FileLock, Timeout

from ravi_cli import private_files
from ravi_cli.errors import CliError
from ravi_cli.runtime.daemon import control, control_server
from ravi_cli.runtime.daemon.daemon import Daemon
from ravi_cli.runtime.machine import db
from ravi_cli.runtime.sandbox import probe
from ravi_cli.terminal.output import one_line, printable

log = logging.getLogger(__name__)


class _OneLineFormatter(logging.Formatter):
    """Keeps each log record on one line, so that a name or error text from someone else cannot forge another."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(one_line(super().formatMessage(record)))


def _start_logging(*, to_stderr: bool) -> None:
    handlers: list[logging.Handler] = [logging.StreamHandler()] if to_stderr else []
    handlers.append(
        RotatingFileHandler(control.log_file(), maxBytes=5 << 20, backupCount=1, encoding="utf-8")
    )
    for handler in handlers:
        handler.setFormatter(_OneLineFormatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(level=logging.WARNING, handlers=handlers)
    logging.getLogger("ravi_cli").setLevel(logging.INFO)


def run(*, to_stderr: bool) -> None:
    """Run the daemon until a signal or `ravi daemon stop`. Only one can run for a state folder."""
    private_files.make_folder(db.folder(), db.folder())
    try:
        lock = FileLock(control.lock_file(), mode=0o600).acquire(timeout=0.2)
    except Timeout:
        raise CliError(
            "DAEMON_RUNNING", "The daemon is running already.", "See `ravi daemon status`."
        ) from None
    with lock:
        _start_logging(to_stderr=to_stderr)
        if problem := probe.problem():
            log.warning("Only your own turns will run. %s %s", problem.message, problem.hint)
        daemon = Daemon()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, signal.default_int_handler)
        with control_server.serving(daemon):
            try:
                daemon.router.start()
                log.info("The daemon is ready.")
                # Also stop if the address file is gone, as when the state folder is deleted: no command could
                # reach this daemon any more.
                while not daemon.stopping.wait(0.5) and control.address_file().exists():
                    daemon.login()
                    daemon.router.refresh()
            except KeyboardInterrupt:
                pass
            finally:
                daemon.end()
        log.info("The daemon has stopped.")
