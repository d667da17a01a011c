"""Moves the stored tokens to a new token key while the Console runs. Each step is safe to stop after."""

import secrets
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError

from ravi_console.core import crypto, fleet
from ravi_console.core.private_files import write_private
from ravi_console.core.tasks import call
from ravi_console.operations import installed_keys, migration_state, stored_tokens, tasks
from ravi_console.operations.archive import TOKEN_KEY
from ravi_console.operations.stored_tokens import CURRENT, OLD, UNREADABLE

_PASSES = 10
_MAKE_ONE = "python3 -c 'import secrets; print(secrets.token_urlsafe(32))'"


def rotate() -> list[str]:
    """Take the next step of a key rotation, and return notes for whoever ran the command."""
    if not migration_state.exists():
        raise CommandError("There is no Console here. Check RAVI_DATA_DIR, or DATABASE_URL.")
    if path := installed_keys.files().get(TOKEN_KEY):
        with installed_keys.locked():
            return _rotate_key_file(path)
    return _rotate_environment_key()


def _reseal(key_id: str) -> tuple[int, list[str]]:
    """Re-encrypt tokens with this key until a whole pass finds none left.

    Return how many moved, and a report.
    """

    def next_batch(after: str) -> stored_tokens.Batch:
        _keys_in_use()
        found: stored_tokens.Batch = call(tasks.reseal_tokens, after=after, key_id=key_id)
        return found

    moved = 0
    for _ in range(_PASSES):
        counts = stored_tokens.walk(next_batch)
        if not counts[OLD]:
            break
        moved += counts[OLD]
    else:
        raise CommandError("Something keeps sealing tokens with an old key. Keep both keys, and look for it.")
    report = [f"Tokens sealed with key {key_id}: {counts[CURRENT]} ({moved} re-encrypted now)."]
    if counts[UNREADABLE]:
        report.append(
            f"Tokens that no key here opens: {counts[UNREADABLE]}. They are unchanged. "
            "Add the key that sealed them and run this again, or reconnect those accounts."
        )
    return moved, report


def _rotate_key_file(path: Path) -> list[str]:
    """Add a new key to the key file, re-encrypt the tokens with it, and keep only it and the key before."""

    def keep(*kept: bytes) -> None:
        try:
            write_private(path, "".join(f"{crypto.b64encode(key)}\n" for key in kept))
        except OSError as error:
            raise CommandError(f"Cannot write {path}: {error.strerror}.") from None

    counts = stored_tokens.walk(lambda after: call(tasks.count_tokens, after=after))
    if counts[UNREADABLE] and not counts[CURRENT] + counts[OLD]:
        raise CommandError(
            f"{path} opens none of the stored tokens. Put the right file back, "
            "or, if the Console runs with RAVI_TOKEN_KEY, set that here too."
        )
    new, earlier = secrets.token_bytes(32), crypto.token_keys()
    keep(new, *earlier)
    _, report = _reseal(installed_keys.ids([new])[0])
    # A refresh that began before the file changed may still write a token with the key before.
    keep(new, earlier[0])
    return [
        *report,
        f"{path} now holds the new key and the one before it. The Console needs no restart.",
        "Next: make a new backup. One made --without-keys needs the key file of its own time.",
    ]


def _keys_in_use() -> list[list[str]]:
    """Return the token key ids of each process that seals tokens.

    Raise unless they all seal with the same key.
    """
    if not settings.FLEET:
        return [installed_keys.ids(crypto.token_keys())]
    workers = fleet.members("worker")
    if not workers:
        raise CommandError("No worker is running, and only workers have the token key. Start one first.")
    if any(worker["secretKey"] != installed_keys.secret_fingerprint() for worker in workers):
        raise CommandError("RAVI_SECRET_KEY here is not the one that every worker has. Set the same one.")
    if len({worker["tokenKeys"][0] for worker in workers}) > 1:
        found = "; ".join(sorted(f"{worker['id']} has {','.join(worker['tokenKeys'])}" for worker in workers))
        raise CommandError(
            f"The workers seal with different keys ({found}). "
            "Next: restart every worker with RAVI_TOKEN_KEY=new,old, then run this again."
        )
    return [worker["tokenKeys"] for worker in workers]


def _rotate_environment_key() -> list[str]:
    """Re-encrypt the tokens with the first key in RAVI_TOKEN_KEY, and say how to change that variable next."""
    in_use = _keys_in_use()
    restart = f"restart {'every worker' if settings.FLEET else 'the Console'} with RAVI_TOKEN_KEY"
    moved, report = _reseal(in_use[0][0])
    drop = f"{restart}=new. Keep the old key for as long as you keep backups made with it."
    if moved:
        return [*report, f"Next: {drop}"]
    if all(len(ids) == 1 for ids in in_use):
        return [*report, f"That is the only key. Next: make a new one ({_MAKE_ONE}) and {restart}=old,new."]
    if any(ids != in_use[0] for ids in in_use):
        return [*report, f"Only some workers have a second key. Next: {restart} set to the same keys."]
    # The keys carry no dates, so with nothing to move, old,new and new,old look alike.
    return [
        *report,
        f"If the first key is the old one, next: {restart}=new,old, then run this again.",
        f"If it is the new one, next: {drop}",
    ]
