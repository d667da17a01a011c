"""Which version a folder's files build on, so that an old copy does not undo the versions since.

The record is a dot file in the folder. It is never packed, and goes wherever the folder is copied or cloned.
"""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ravi_cli import private_files
from ravi_cli.console.client import Console
from ravi_cli.errors import CliError, Json
from ravi_cli.library import display, package
from ravi_cli.library.lookup import Published
from ravi_cli.library.submissions import Submission
from ravi_cli.terminal.output import one_line, say

RECORD = ".ravi-base.json"


def require_latest(
    submission: Submission, current: Published | None, edited_from: int | None, hint: str = ""
) -> int:
    """Return the number of the Library's latest version (0 if none).

    Raise a conflict if the files were edited from another version.
    """
    number = current.number if current else 0
    if edited_from not in (None, number):
        latest = f"version {number} ({display.who_published(current.item)})" if current else "no version"
        show_it = f"ravi {submission.kind.plural} show {submission.ref}"
        raise CliError(
            "CONFLICT",
            f"Your copy is based on version {edited_from}, and {submission.ref} now has {latest}.",
            hint or f"Take in what changed (`{show_it}`), then give --base {number}.",
            details={"conflict": "stale_base", "currentVersion": number, "baseVersion": edited_from},
        )
    return number


@dataclass(frozen=True)
class WorkingCopy:
    """A folder that is being published or proposed, with its record of the version that it builds on."""

    console: Console
    folder: Path
    submission: Submission
    current: Published | None

    def base(self, given: int | None) -> int:
        """Return the version to build on, or raise if the folder is behind the Library.

        `given` is --base, which overrules the record.
        """
        return require_latest(self.submission, self.current, self._edited_from() if given is None else given)

    def remember(self, base: int) -> None:
        """Record that the folder now builds on version `base`.

        Call it once the files are published as that version, or proposed on top of it.
        """
        hashes = {package.content_hash(self.submission.files)}
        if self.current and self.current.number == base:
            hashes.add(self.current.version["contentHash"])
        records = (self._records() or {}) | {self._key: {"version": base, "contentHashes": sorted(hashes)}}
        try:
            private_files.replace(self.folder / RECORD, json.dumps(records, indent=2).encode() + b"\n", 0o644)
        except OSError as error:
            problem = f"Cannot write {self.folder / RECORD}: {error.strerror}."
            say(one_line(f"{problem} Next time, give --base with the version that you edited."))

    @property
    def _key(self) -> str:
        return f"{self.console.public_url} {self.submission.kind.name} {self.submission.ref}"

    def _edited_from(self) -> int | None:
        """Return the version that the folder was edited from, if it may lack something of the latest version.

        Return None if there is no record, or if the folder has at some time held exactly the latest version's
        files.
        """
        own = package.content_hash(self.submission.files)
        if not self.current or (latest := self.current.version["contentHash"]) == own:
            return None
        if (records := self._records()) is None:
            raise package.invalid(
                f"{self.folder / RECORD} is damaged.", "Give --base with the version that you edited."
            )
        record = records.get(self._key)
        return int(record["version"]) if record and latest not in record["contentHashes"] else None

    def _records(self) -> Json | None:
        """Return the records in the folder's dot file, or None if it is damaged, as after a git merge."""
        path = self.folder / RECORD
        with suppress(OSError, ValueError, RecursionError):
            if not path.is_file():
                return {}
            with path.open("rb") as file:
                records = json.loads(file.read(package.LARGEST_FILE))
            if isinstance(records, dict) and all(map(_is_record, records.values())):
                return records
        return None


def _is_record(value: object) -> bool:
    match value:
        case {"version": int(), "contentHashes": list()}:
            return True
    return False
