"""The agents of this machine and their instruction files. The directory shows only those that are listed."""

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
    """One agent's definition. It is stored as JSON, so the fields' names are a stored format."""

    id: str
    name: str = ""
    description: str = ""
    # An agent has either a command or a preset.
    command: str = ""
    preset: str = ""
    model: str = ""
    profile: str = "full-access"
    # When these two are empty, the machine's settings apply.
    dm_scope: str = ""
    timeout: str = ""
    hosts: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    # The names of the daemon's environment variables that are passed to its turns.
    env: list[str] = field(default_factory=list)
    listed: bool = False
    accepts_requests: bool = False
    # If set, only members of the project with this id may send it requests.
    askers: str = ""
    # The Library's skills that it is granted, such as `org/tone`, and the definition that it was installed from.
    skills: list[str] = field(default_factory=list)
    origin: Json = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        """The folder with its instruction files."""
        return db.folder() / "agents" / self.id

    @property
    def seconds(self) -> int:
        """The time limit of its turns."""
        return durations.parse(self.timeout or preferences.get("turnTimeout"), most=preferences.LONGEST_TURN)

    def read(self, name: str) -> str:
        """Return the text of one of its instruction files, or "" if there is no such file."""
        path = self.folder / name
        return read_instructions(path) if path.exists() else ""

    def write(self, name: str, text: str) -> None:
        """Replace one of its instruction files."""
        private_files.write(db.folder(), self.folder / name, text)

    def as_json(self) -> Json:
        """Return the agent as commands show it, with the machine's defaults filled in."""
        fields = asdict(self)
        fields["dmScope"] = fields.pop("dm_scope") or preferences.get("defaultDmScope")
        fields["acceptsRequests"] = fields.pop("accepts_requests")
        fields["timeout"] = durations.in_words(self.seconds)
        fields["instructions"] = str(self.folder / INSTRUCTIONS)
        return {key: None if value == "" else value for key, value in fields.items()}


# The stand-in agent of shell jobs that name none. No operator can give an agent an id that starts with @.
SHELL = Agent("@shell", name="Shell jobs", command="false")


def read_instructions(path: Path) -> str:
    """Read an instruction file, or raise a usage error if it is unreadable, too long or not UTF-8."""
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
    """Return a typed agent id in lower case, or raise a usage error if it is not a valid one."""
    if not re.fullmatch("[a-z0-9][a-z0-9_-]{0,63}", agent_id := text.strip().lower()):
        raise usage_error(
            f"{text!r} cannot be an agent's id.",
            "Use up to 64 letters, digits, - and _, as in: support-desk",
        )
    return agent_id


def every() -> list[Agent]:
    """Return the operator's agents in order of id, without the stand-in for shell jobs."""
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
    """Return the agent for a turn, as `get` does, creating the stand-in for shell jobs on first use.

    The stand-in has no hosts, paths or variables.
    """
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
    """Replace an agent with what `changed` makes of it, in one transaction, and return the new one."""
    with db.transaction():
        agent = changed(get(agent_id))
        db.run("UPDATE agents SET data = ? WHERE id = ?", json.dumps(asdict(agent)), agent.id)
    return agent


def delete(agent: Agent) -> None:
    """Delete an agent with its sessions, routes and instructions. `report_deletions` tells the Console later."""
    with db.transaction():
        sessions = db.run("SELECT id FROM sessions WHERE agent = ?", agent.id)
        db.run("DELETE FROM agents WHERE id = ?", agent.id)
        db.run("DELETE FROM deleted_agents WHERE id = ?", agent.id)
        db.run("INSERT INTO deleted_agents VALUES (?)", agent.id)
    db.erase_traces()
    for folder in (agent.folder, *(folders.of_session(row["id"]) for row in sessions)):
        folders.remove(folder)


def report_deletions(login: str, call: Callable[[str, str], object]) -> None:
    """Tell the Console, through `call`, of each deleted agent that this login has not yet reported.

    Otherwise a new agent with the same id would inherit the old one's mode, consents and shares. Any login
    that this machine ever had may know the agent, so each reports it once, when it is next active.
    """
    unreported = (
        "SELECT id FROM deleted_agents WHERE id NOT IN (SELECT agent FROM told_of_deletion WHERE login = ?)"
    )
    for row in db.run(unreported, login):
        call("DELETE", f"/api/agents/{row['id']}")
        db.run("REPLACE INTO told_of_deletion VALUES (?, ?)", row["id"], login)
