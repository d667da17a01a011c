"""An install of the real `ravi-console`, with its own folder, address and settings."""

import json
import sqlite3
import subprocess
import threading
import zipfile
from contextlib import closing, contextmanager

from tests.install import running
from tests.services import free_port


class Install:
    def __init__(self, folder, google, **settings):
        folder.mkdir(exist_ok=True)
        self.folder, self.data, self.google, self.port = folder, folder / "data", google, free_port()
        self.url = f"http://localhost:{self.port}"
        self.settings = {"RAVI_CONSOLE_URL": self.url, "RAVI_GOOGLE_URL": google.url, **settings}

    def run(self, *arguments, **more):
        return running.run(self.folder, *map(str, arguments), **self.settings | more)

    def said(self, *arguments, **more):
        result = self.run(*arguments, **more)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def refusal(self, *arguments, **more):
        return running.refusal(self.run(*arguments, **more))

    def doctor(self, **more):
        result = self.run("doctor", "--json", **more)
        report = json.loads(result.stdout)
        assert result.returncode == (0 if report["ok"] else 1)
        assert all(found["fix"] for found in report["checks"] if found["status"] != "ok")
        return {found["check"]: found for found in report["checks"]}

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.data / "console.sqlite3", timeout=20)) as database, database:
            return database.execute(statement, values).fetchall()

    @contextmanager
    def started(self, command, **more):
        arguments = [running.EXECUTABLE, command, *(["--port", str(self.port)] if command == "serve" else [])]
        environment = running.environment(self.folder, RAVI_LOG_LEVEL="WARNING", **self.settings | more)
        with subprocess.Popen(arguments, cwd=self.folder, env=environment, stdout=subprocess.PIPE) as process:
            watchdog = threading.Timer(5 * running.PATIENCE, process.kill)
            watchdog.start()
            try:
                assert any(b"Ctrl-C" in line for line in process.stdout), f"{command} did not start."
                yield self
            finally:
                process.kill()
                watchdog.cancel()


def troubles(report):
    return {check: found["status"] for check, found in report.items() if found["status"] != "ok"}


def members(backup):
    with zipfile.ZipFile(backup) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def manifest(backup):
    return json.loads(members(backup)["manifest.json"])


def table(backup, name):
    """Its rows, with JSON columns still as text."""
    columns = manifest(backup)["tables"][name]["columns"]
    lines = members(backup)[f"tables/{name}.jsonl"].splitlines()
    return [dict(zip(columns, json.loads(line), strict=True)) for line in lines]


def altered(backup, path, files=(), **changes):
    """A copy with valid checksums. A file given as None is left out."""
    contents = members(backup) | {"manifest.json": json.dumps(manifest(backup) | changes)} | dict(files)
    with zipfile.ZipFile(path, "w") as zipped:
        for name, content in contents.items():
            if content is not None:
                zipped.writestr(name, content)
    return path
