"""The folders that turns write in, one for each speaker in a session."""

import hashlib
import json
import shutil
from contextlib import suppress
from pathlib import Path

from ravi_cli import private_files
from ravi_cli.runtime.machine import db


def of_session(session_id: int) -> Path:
    """Return the folder that holds all of a session's files."""
    return db.folder() / "sessions" / str(session_id)


def for_turn(session_id: int, circle: str, principal: str) -> Path:
    """Make and return the folder for one speaker's turns in a session and circle.

    Each speaker has their own, so that a script that one member of a group leaves never runs as another.
    """
    folder = (
        of_session(session_id) / hashlib.sha256(json.dumps([circle, principal]).encode()).hexdigest()[:16]
    )
    private_files.make_folder(db.folder(), folder)
    return folder


def remove(folder: Path) -> None:
    """Delete a folder, including any part that a turn made unreadable. Symlinks in it are not followed."""
    pending = [folder]
    while pending:
        with suppress(OSError):
            (current := pending.pop()).chmod(0o700)
            pending += [entry for entry in current.iterdir() if not entry.is_symlink() and entry.is_dir()]
    shutil.rmtree(folder, ignore_errors=True)
