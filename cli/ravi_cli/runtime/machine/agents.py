"""The agents of this machine. Nothing here leaves it, unless the operator lists an agent."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ravi_cli import private_files
from ravi_cli.errors import CliError, Json, usage_error
from ravi_cli.runtime.machine import db, folders, preferences
from ravi_cli.terminal import durations

PROFILES = ("full-access", "chat-only")
INSTRUCTIONS, HEARTBEAT = "AGENTS.md", "HEARTBEAT.md"
LONGEST_INSTRUCTIONS = 256 * 1024


@dataclass(frozen=True)
class Agent:
    id: str
    name: str = ""
    description: str = ""
    # It has one of these two.
    command: str = ""
    preset: str = ""
    model: str = ""
    profile: str = "full-access"
    # Empty for the machine's setting.
    dm_scope: str = ""
    timeout: str = ""
    hosts: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    # Names of the daemon's variables that its turns get.
    env: list[str] = field(default_factory=list)
    listed: bool = False
    accepts_requests: bool = False
    # The id of the project to whose members it is limited.
    askers: str = ""
    # The Library's skills that it is granted, such as `org/tone`, and the definition that it was installed from.
    skills: list[str] = field(default_factory=list)
    origin: Json = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return db.folder() / "agents" / self.id

    @property
    def seconds(self) -> int:
        return durations.parse(self.timeout or preferences.get("turnTimeout"), most=preferences.LONGEST_TURN)

    def read(self, name: str) -> str:
        """One of its instruction files. Empty if there is none."""
        path = self.folder / name
        return read_instructions(path) if path.exists() else ""

    def write(self, name: str, text: str) -> None:
        private_files.write(db.folder(), self.folder / name, text)

    def as_json(self) -> Json:
        fields = asdict(self)
        fields["dmScope"] = fields.pop("dm_scope") or preferences.get("defaultDmScope")
        fields["acceptsRequests"] = fields.pop("accepts_requests")
        fields["timeout"] = durations.in_words(self.seconds)
        fields["instructions"] = str(self.folder / INSTRUCTIONS)
        return {key: None if value == "" else value for key, value in fields.items()}


# No id that an operator can give begins with this.
SHELL = Agent("@shell", name="Shell jobs", command="false")


def read_instructions(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(LONGEST_INSTRUCTIONS + 1)
    except OSError as error:
        raise usage_error(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError:
        raise usage_error(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None
    if len(text) > LONGEST_INSTRUCTIONS:
        raise usage_error(f"{path} is longer than {LONGEST_INSTRUCTIONS} characters.")
    return text


def clean_id(text: str) -> str:
    if not re.fullmatch("[a-z0-9][a-z0-9_-]{0,63}", agent_id := text.strip().lower()):
        raise usage_error(
            f"{text!r} cannot be an agent's id.",
            "Use up to 64 letters, digits, - and _, as in: support-desk",
        )
    return agent_id


def every() -> list[Agent]:
    return [
        Agent(**json.loads(row["data"]))
        for row in db.run("SELECT data FROM agents WHERE id != ? ORDER BY id", SHELL.id)
    ]


def find(agent_id: str) -> Agent | None:
    data = db.value("SELECT data FROM agents WHERE id = ?", agent_id.strip().lower())
    return Agent(**json.loads(data)) if data else None


def not_found(agent_id: str) -> CliError:
    return CliError(
        "AGENT_NOT_FOUND",
        f"This machine has no agent {agent_id!r}.",
        "`ravi agents list` shows those it has.",
    )


def get(agent_id: str) -> Agent:
    if agent := find(agent_id):
        return agent
    raise not_found(agent_id)


def to_run(agent_id: str) -> Agent:
    """Shell jobs that name no agent share one that has no hosts, paths or variables."""
    if agent_id == SHELL.id:
        db.run("INSERT OR IGNORE INTO agents VALUES (?, ?)", SHELL.id, json.dumps(asdict(SHELL)))
    return get(agent_id)


def add(agent: Agent, instructions: str) -> None:
    with db.transaction():
        if find(agent.id):
            message = f"This machine has an agent {agent.id!r} already."
            raise CliError("AGENT_ALREADY_EXISTS", message, "Change it with `ravi agents set`.")
        db.run("INSERT INTO agents VALUES (?, ?)", agent.id, json.dumps(asdict(agent)))
        agent.write(INSTRUCTIONS, instructions)


def change(agent_id: str, changed: Callable[[Agent], Agent]) -> Agent:
    with db.transaction():
        agent = changed(get(agent_id))
        db.run("UPDATE agents SET data = ? WHERE id = ?", json.dumps(asdict(agent)), agent.id)
    return agent


def delete(agent: Agent) -> None:
    """With its sessions, routes and instructions. Each login's Console is told when it is next used."""
    with db.transaction():
        sessions = db.run("SELECT id FROM sessions WHERE agent = ?", agent.id)
        db.run("DELETE FROM agents WHERE id = ?", agent.id)
        db.run("DELETE FROM deleted_agents WHERE id = ?", agent.id)
        db.run("INSERT INTO deleted_agents VALUES (?)", agent.id)
    db.erase_traces()
    for folder in (agent.folder, *(folders.of_session(row["id"]) for row in sessions)):
        folders.remove(folder)


def report_deletions(login: str, call: Callable[[str, str], object]) -> None:
    """Each login that this machine ever had may know the agent, so each is told once, when it is active."""
    untold = (
        "SELECT id FROM deleted_agents WHERE id NOT IN (SELECT agent FROM told_of_deletion WHERE login = ?)"
    )
    for row in db.run(untold, login):
        call("DELETE", f"/api/agents/{row['id']}")
        db.run("REPLACE INTO told_of_deletion VALUES (?, ?)", row["id"], login)
