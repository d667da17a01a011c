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
    """Where a default project applies.

    `key` names the session, agent or folder, and is empty at the `global` level.
    """

    level: str
    key: str = ""

    def __str__(self) -> str:
        return f"the default for {self.level} {self.key}" if self.key else "the global default"


GLOBAL = Place("global")


def workspaces(folder: Path) -> list[Place]:
    """Return the places of a folder and of each of its parents, the nearest first."""
    return [Place("workspace", str(each)) for each in (folder, *folder.parents)]


class SavedDefaults:
    """The default projects for one Console and organization. Reads need no lock, because writes are atomic."""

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
        """Save `project` as the default for `place`, and return the previous default.

        With `replace=False`, an existing default stays.
        """
        with self._changing() as saved:
            previous = saved.get(place)
            if replace or previous is None:
                saved[place] = {field: project.get(field) for field in ("id", "slug", "name")}
        return previous

    def clear(self, place: Place) -> Json | None:
        """Remove the default for `place`, and return the project that it named."""
        with self._changing() as saved:
            return saved.pop(place, None)

    @contextmanager
    def _changing(self) -> Iterator[dict[Place, Json]]:
        """Yield the saved defaults under the lock, and write them back if the block changed them."""
        with private_files.locked(self._root, "the default projects"):
            before = self.read()
            saved = dict(before)
            yield saved
            if saved != before:
                rows = [{**place._asdict(), "project": project} for place, project in saved.items()]
                text = json.dumps({"version": 1, **self._owner, "defaults": rows}, indent=2)
                private_files.write(self._root, self._path, text + "\n")
