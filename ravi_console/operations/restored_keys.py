"""The keys in a restore: installs the backup's key files, or re-encrypts its tokens with this install's key."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from ravi_console.core import crypto, fleet
from ravi_console.core.private_files import write_private
from ravi_console.operations import archive, installed_keys, stored_tokens
from ravi_console.operations.archive import GOOGLE_CLIENT, SECRET_KEY, TOKEN_KEY


@dataclass
class Plan:
    """The key files to write, and the sealer with which to re-encrypt tokens if that is needed."""

    files: dict[Path, str] = field(repr=False)
    # Seals with this install's key, and opens with the backup's too.
    sealer: crypto.Sealer | None = None
    notes: list[str] = field(default_factory=list)


def _show_command(backup: archive.Reader, name: str) -> str:
    return f"ravi-console restore {shlex.quote(str(backup.path))} --show {name}"


def _replaceable_files() -> dict[str, Path]:
    """Return the key files that a restore may overwrite, by name."""
    # A SQLite database left in the folder by a move to PostgreSQL still depends on the keys beside it.
    if (
        connection.vendor != "sqlite"
        and settings.DATA_DIR
        and (settings.DATA_DIR / "console.sqlite3").exists()
    ):
        return {}
    return installed_keys.files()


def _key_source(name: str, variable: str) -> str:
    """Return where a key comes from, for a message: its file, or else its environment variable."""
    return str(installed_keys.files().get(name, variable))


def _check_secret_key(backup: archive.Reader) -> None:
    if backup.manifest.secret_key == installed_keys.secret_fingerprint():
        return
    right = (
        f"This prints the right one: {_show_command(backup, SECRET_KEY)}"
        if SECRET_KEY in backup.key_files
        else "The backup does not hold it: take it from the Console that made the backup."
    )
    raise CommandError(
        f"{_key_source(SECRET_KEY, 'RAVI_SECRET_KEY')} is not the secret key that this backup was made with, "
        f"and the record of sent mail depends on it. {right}"
    )


def _plan_resealing(backup: archive.Reader, plan: Plan) -> None:
    """Check that the backup's tokens can be opened here, and give the plan a sealer to re-encrypt them."""
    needed, ours = set(backup.manifest.token_keys), crypto.token_keys()
    if not needed:
        return
    in_backup = TOKEN_KEY in backup.key_files
    workers = [worker["tokenKeys"] for worker in fleet.members("worker")] if settings.FLEET else []
    if not ours:
        if workers and all(needed <= set(ids) for ids in workers):
            return
        theirs = (
            f" To keep the backup's key, print it with: {_show_command(backup, TOKEN_KEY)}"
            if in_backup
            else ""
        )
        raise CommandError(f"To restore Google's tokens, set RAVI_TOKEN_KEY here as on the workers.{theirs}")
    if any(installed_keys.ids(ours)[0] not in ids for ids in workers):
        raise CommandError("RAVI_TOKEN_KEY here is not the one that every worker has. Set the same one.")
    try:
        both = ours + [
            crypto.b64decode(key) for key in backup.key_files.get(TOKEN_KEY, "").replace(",", " ").split()
        ]
        known = set(installed_keys.ids(both))
    except ValueError:
        raise archive.damaged(backup.path) from None
    # One token that was already unreadable when the backup was made must not block the rest.
    if not needed & known or (needed - known and not in_backup):
        raise CommandError(
            f"{_key_source(TOKEN_KEY, 'RAVI_TOKEN_KEY')} lacks the token key that this backup's tokens are sealed with "
            f"({', '.join(sorted(needed - known))}), and the backup does not hold it. Add it after a comma. "
            "If it is lost, use --without-tokens, and have people reconnect their accounts."
        )
    plan.sealer = crypto.Sealer(*both)


def plan(backup: archive.Reader, *, with_tokens: bool) -> Plan:
    """Decide what to do about the keys, without changing anything. Raise if they cannot be made to work."""
    installed = {name: path for name, path in _replaceable_files().items() if name in backup.key_files}
    made = Plan({path: backup.key_files[name] for name, path in installed.items()})
    if SECRET_KEY not in installed:
        _check_secret_key(backup)
    if with_tokens and TOKEN_KEY not in installed:
        _plan_resealing(backup, made)
    if installed:
        made.notes.append(f"Installed {', '.join(installed)} in {settings.DATA_DIR}.")
    if settings.FLEET and GOOGLE_CLIENT in backup.key_files:
        made.notes.append(
            "The tokens work only with the Google client that got them. For GOOGLE_CLIENT_ID and "
            f"GOOGLE_CLIENT_SECRET, see: {_show_command(backup, GOOGLE_CLIENT)}"
        )
    return made


def reseal(plan: Plan) -> list[str]:
    """Re-encrypt the restored tokens with the plan's sealer, if it has one, and return notes to print."""
    if not (sealer := plan.sealer):
        return []
    counts = stored_tokens.walk(lambda after: stored_tokens.batch(sealer, after=after, reseal=True))
    about = {
        stored_tokens.OLD: "Tokens re-encrypted with this install's token key",
        stored_tokens.UNREADABLE: "Tokens that no key opens, whose accounts need reconnecting",
    }
    return [f"{text}: {counts[kind]}." for kind, text in about.items() if counts[kind]]


@contextmanager
def installed(plan: Plan) -> Iterator[None]:
    """Write the plan's key files, and put the earlier ones back if the block fails.

    The files go in before the data, so that a restore that is cut off leaves the backup's keys and an empty
    install.
    """
    before = {path: path.read_text() if path.exists() else None for path in plan.files}
    try:
        for path, text in plan.files.items():
            write_private(path, text)
        yield
    except Exception:
        # Not on Ctrl-C, which may come just after the commit.
        for path, earlier in before.items():
            if earlier is None:
                path.unlink(missing_ok=True)
            else:
                write_private(path, earlier)
        raise
