"""The default projects saved on this machine: one file for each Console and organization."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ravi_cli import private_files, settings
from ravi_cli.errors import CliError, Json


class Place(NamedTuple):
    """What a default is saved for. `key` is the session, agent or folder, and empty for `global`."""

    level: str
    key: str = ""

    def __str__(self) -> str:
        return f"the default for {self.level} {self.key}" if self.key else "the global default"


GLOBAL = Place("global")


def workspaces(folder: Path) -> list[Place]:
    """The folder and those around it, the nearest first."""
    return [Place("workspace", str(each)) for each in (folder, *folder.parents)]


class SavedDefaults:
    """Reads need no lock, because writes are atomic."""

    def __init__(self, console_url: str, organization_id: str) -> None:
        self._owner = {"consoleUrl": console_url, "organizationId": organization_id}
        self._root = settings.state_dir() / "cloud-scope"
        digest = hashlib.sha256(f"{console_url}\n{organization_id}".encode()).hexdigest()
        self._path = self._root / f"{digest[:32]}.json"

    def read(self) -> dict[Place, Json]:
        content = private_files.read(self._root, self._path)
        if content is None:
            return {}
        with suppress(ValueError, LookupError, TypeError):
            saved = {
                Place(row["level"], row["key"]): row["project"] for row in json.loads(content)["defaults"]
            }
            if all(project["id"] for project in saved.values()):
                return saved
        raise CliError(
            "CONFIG_INVALID", f"{self._path} is damaged.", "Remove it, and set your defaults again."
        )

    def save(self, place: Place, project: Json, *, replace: bool = True) -> Json | None:
        """Returns what was saved there before."""
        with self._changing() as saved:
            previous = saved.get(place)
            if replace or previous is None:
                saved[place] = {field: project.get(field) for field in ("id", "slug", "name")}
        return previous

    def clear(self, place: Place) -> Json | None:
        """Returns what was saved there."""
        with self._changing() as saved:
            return saved.pop(place, None)

    @contextmanager
    def _changing(self) -> Iterator[dict[Place, Json]]:
        with private_files.locked(self._root, "the default projects"):
            before = self.read()
            saved = dict(before)
            yield saved
            if saved != before:
                rows = [{**place._asdict(), "project": project} for place, project in saved.items()]
                text = json.dumps({"version": 1, **self._owner, "defaults": rows}, indent=2)
                private_files.write(self._root, self._path, text + "\n")
