"""Instances: this machine's accounts at chat services. Their secrets stay in the daemon, and never enter a turn."""

import json
import re
from dataclasses import dataclass, field

from ravi_cli.errors import CliError, Json, usage_error
from ravi_cli.runtime.channels import local
from ravi_cli.runtime.machine import db


@dataclass(frozen=True)
class Instance:
    """One account at a chat service, such as a Slack app or a WhatsApp number, under the operator's name for it."""

    name: str
    channel: str
    # Settings that are not secret. `account` identifies the account at its service, and `title` is for display.
    config: Json
    secrets: dict[str, str] = field(repr=False)


def clean_name(text: str) -> str:
    """Return a typed instance name in lower case, or raise a usage error if it is not a valid one."""
    if not re.fullmatch("[a-z0-9][a-z0-9_-]{0,31}", name := text.strip().lower()) or name == local.NAME:
        raise usage_error(
            f"{text!r} cannot name an instance.", "Use up to 32 letters, digits, - and _, as in: work"
        )
    return name


def every() -> list[Instance]:
    rows = db.run("SELECT * FROM instances ORDER BY name")
    return [
        Instance(r["name"], r["channel"], json.loads(r["config"]), json.loads(r["secrets"])) for r in rows
    ]


def get(name: str) -> Instance:
    for instance in every():
        if instance.name == name.strip().lower():
            return instance
    raise CliError("NOT_FOUND", f"There is no instance {name!r}.", "`ravi instances list` shows them.")


def put(new: Instance) -> None:
    """Store an instance, or update the one with the same name and account.

    Raises CONFLICT if the name or the account already belongs to a different instance.
    """
    with db.transaction():
        for old in every():
            same_account = (old.channel, old.config["account"]) == (new.channel, new.config["account"])
            if same_account != (old.name == new.name):
                problem = "has that account already" if same_account else "is another account"
                raise CliError("CONFLICT", f"The instance {old.name} {problem}.", "Remove it first.")
        db.run(
            """INSERT INTO instances VALUES (?, ?, ?, ?)
            ON CONFLICT (name) DO UPDATE SET config = excluded.config, secrets = excluded.secrets""",
            new.name,
            new.channel,
            json.dumps(new.config),
            json.dumps(new.secrets),
        )


def remove(name: str) -> None:
    """Delete an instance with its routes, chats and held messages. The chats' sessions are kept."""
    columns = {"routes": "pattern"} | dict.fromkeys(
        ("attachments", "chats", "held", "undelivered"), "address"
    )
    with db.transaction():
        db.run("DELETE FROM instances WHERE name = ?", name)
        for table, column in columns.items():
            db.run(f"DELETE FROM {table} WHERE instr({column}, ?) = 1", f"{name}:")
