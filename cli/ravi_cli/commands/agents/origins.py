"""An installed agent's origin records the definition that it came from.

This module merges a new version with local edits.
"""

from dataclasses import dataclass, replace
from typing import Literal

from ravi_cli.commands.agents import definitions
from ravi_cli.commands.agents.definitions import Definition
from ravi_cli.console.client import Console
from ravi_cli.console.scope.resolution import organization_of
from ravi_cli.errors import EXIT_MISUSE, CliError, Json
from ravi_cli.library import display, lookup, refs
from ravi_cli.library.kinds import SKILL
from ravi_cli.library.package import file_hash
from ravi_cli.library.refs import Ref
from ravi_cli.runtime.machine.agents import Agent

Side = Literal["local", "library"]


@dataclass(frozen=True)
class Source:
    """One version of a Library definition, with the skills that can be granted on this machine."""

    organization: str
    ref: Ref
    version: int
    definition: Definition
    # The required skills that can be granted, and then the others, each with its reason.
    skills: list[str]
    skipped: list[Json]

    def origin(self, granted: list[str]) -> Json:
        """Return the origin to store with the agent.

        `granted` lists only the skills that the definition brought. An update never revokes those that the
        operator granted.
        """
        return {
            "organization": self.organization,
            "ref": str(self.ref),
            "version": self.version,
            "files": {name: file_hash(text) for name, text in self.definition.texts.items()},
            "profile": self.definition.profile,
            "model": self.definition.model,
            "skills": self.skills,
            "granted": granted,
        }


@dataclass(frozen=True)
class Update:
    """What updating an agent would change: its new fields, the files to write, and the skills to grant and
    revoke.
    """

    agent: Agent
    written: dict[str, str]
    kept: list[str]
    # The local text of each edited file that is overwritten.
    replaced: dict[str, str]
    granted: list[str]
    revoked: list[str]


def organization_id(console: Console) -> str:
    return str(organization_of(console)["id"])


def source_of(console: Console, found: lookup.Published) -> Source:
    """Build a `Source` from a fetched definition, looking up each skill that it requires.

    Raise if it is archived.
    """
    if found.item["archived"]:
        message, hint = f"{found.ref} is archived.", "An admin can restore it in the Console."
        raise CliError("CONFLICT", message, hint, details={"conflict": "archived"})
    definition = definitions.read(found.files)

    def obstacle(skill: str) -> str | None:
        if "/" not in skill:
            return "it is bundled with another client"
        if not definitions.may_require(found.ref.scope, skill):
            return "it is not the organization's or this project's"
        return None if lookup.find(console, SKILL, refs.parse(skill)) else "the Library does not have it"

    obstacles = {skill: obstacle(skill) for skill in definition.skills}
    skills = [skill for skill, reason in obstacles.items() if not reason]
    skipped = [{"skill": skill, "reason": reason} for skill, reason in obstacles.items() if reason]
    return Source(organization_id(console), found.ref, found.number, definition, skills, skipped)


def ref_of(console: Console, agent: Agent) -> Ref | None:
    """Return the ref that the agent was installed from, or None.

    It is None also under a login to another organization, where the same ref names a stranger's definition.
    """
    is_ours = agent.origin and agent.origin["organization"] == organization_id(console)
    return refs.parse(agent.origin["ref"]) if is_ours else None


def update(agent: Agent, source: Source, prefer: Side | None) -> Update:
    """Work out, without writing anything, how to bring the agent to a new version.

    What the Library changed is taken, and the rest stays as the operator left it. If both changed a file,
    `prefer` chooses a side, and without it this raises.
    """
    origin, definition = agent.origin, source.definition
    local = {name: agent.read(name) for name in definitions.TEXTS}
    differing = {name: text for name, text in definition.texts.items() if text != local[name]}
    edited = [name for name in differing if file_hash(local[name]) != origin["files"][name]]
    clashing = [name for name in edited if file_hash(differing[name]) != origin["files"][name]]
    if clashing and not prefer:
        raise _edited_locally(source, {name: local[name] for name in clashing})
    kept = [] if prefer == "library" else edited

    granted = [skill for skill in source.skills if skill not in (*origin["skills"], *agent.skills)]
    revoked = [
        skill for skill in origin["granted"] if skill in agent.skills and skill not in definition.skills
    ]
    skills = [skill for skill in (*agent.skills, *granted) if skill not in revoked]
    follows_model = agent.preset and agent.preset == definition.preset and agent.model == origin["model"]
    updated = replace(
        agent,
        profile=agent.profile if definition.profile == origin["profile"] else definition.profile,
        model=definition.model if follows_model else agent.model,
        skills=skills,
        origin=source.origin([skill for skill in skills if skill in (*origin["granted"], *granted)]),
    )
    written = {name: text for name, text in differing.items() if name not in kept}
    replaced = {name: local[name] for name in edited if name in written}
    return Update(updated, written, kept, replaced, granted, revoked)


def _edited_locally(source: Source, local: dict[str, str]) -> CliError:
    """Return the error for files that both the operator and the Library changed, with their diff."""
    theirs = {name: source.definition.texts[name] for name in local}
    diff = display.diff(local, theirs, "yours", f"version {source.version}")
    return CliError(
        "LIBRARY_AGENT_EDITED_LOCALLY",
        f"You edited {' and '.join(local)}, and so did the Library. Nothing was changed.",
        "Repeat the command with --keep-local or --take-library.",
        exit_code=EXIT_MISUSE,
        details={"files": list(local), "output": diff},
    )
