"""Converts between an agent and its Library definition, which holds only what is safe to share between machines."""

import json
import re
from dataclasses import dataclass

from ravi_cli.errors import Json, without_none
from ravi_cli.library import package, refs
from ravi_cli.library.kinds import parse_json
from ravi_cli.runtime.machine.agents import HEARTBEAT, INSTRUCTIONS, Agent
from ravi_cli.runtime.presets import PROVIDERS

MANIFEST = "agent.json"
TEXTS = (INSTRUCTIONS, HEARTBEAT)
PRESETS = {name: preset for preset, provider in PROVIDERS.items() for name in (preset, provider)}
MOST_SKILLS = 50
_NAME = r"[A-Za-z0-9][A-Za-z0-9._:/@\[\]-]{0,119}"


@dataclass(frozen=True)
class Definition:
    """What this machine takes from a Library definition."""

    # The text of each file in TEXTS. A missing file is empty.
    texts: dict[str, str]
    # Empty if we have no preset for its provider.
    preset: str
    model: str
    profile: str
    skills: list[str]


def may_require(scope: str, skill: str) -> bool:
    """Return whether a definition in `scope` may require the skill: it must be the organization's or that
    project's.
    """
    return bool(re.fullmatch(f"({refs.ORG}|{re.escape(scope)})/{refs.SLUG}", skill))


def read(files: dict[str, str]) -> Definition:
    """Parse a definition's files. Unknown fields and invalid values are ignored."""
    package.check(files)
    manifest = parse_json(MANIFEST, files.get(MANIFEST, "{}"))
    if INSTRUCTIONS not in files or not isinstance(manifest, dict):
        raise package.invalid(f"A definition has {INSTRUCTIONS}, and its {MANIFEST} is an object.")

    def name(value: object) -> str:
        return value if isinstance(value, str) and re.fullmatch(_NAME, value) else ""

    skills = manifest.get("skills")
    return Definition(
        # Normalized as `Agent.read` does it, or they would later look edited.
        {file: re.sub("\r\n?", "\n", files.get(file, "").lstrip("\ufeff")) for file in TEXTS},
        PRESETS.get(name(manifest.get("provider")).lower(), ""),
        name(manifest.get("model")),
        # Upstream's bootstrap and explicit-only allow some tools, and ours allow all or none.
        "full-access" if manifest.get("profile") == "full-access" else "chat-only",
        list(dict.fromkeys(filter(None, map(name, skills[:MOST_SKILLS]))))
        if isinstance(skills, list)
        else [],
    )


def manifest_of(agent: Agent, scope: str) -> Json:
    """Return the agent.json for publishing the agent in `scope`."""
    return without_none(
        provider=PROVIDERS.get(agent.preset),
        model=agent.model if re.fullmatch(_NAME, agent.model) else None,
        profile=agent.profile,
        skills=sorted(skill for skill in agent.skills if may_require(scope, skill)) or None,
    )


def files_of(agent: Agent, manifest: Json) -> dict[str, str]:
    """Return the checked files of the agent's definition."""
    files = {name: text for name in TEXTS if (text := agent.read(name)).strip()}
    if INSTRUCTIONS not in files:
        raise package.invalid(f"{agent.id} has no instructions.", f"Write {agent.folder / INSTRUCTIONS}.")
    if len(manifest.get("skills", ())) > MOST_SKILLS:
        raise package.invalid(f"A definition requires at most {MOST_SKILLS} skills.", "Revoke some first.")
    files[MANIFEST] = json.dumps(manifest, indent=2) + "\n"
    package.check(files)
    return files


def left_out(agent: Agent, manifest: Json) -> list[str]:
    """List what the agent has that is not published.

    Only names are given, since a command or a path may hold a secret.
    """
    has = {
        "command": agent.command,
        "hosts": agent.hosts,
        "paths": agent.paths,
        "variables": agent.env,
        "model": agent.model and "model" not in manifest,
    }
    skills = [f"skill {skill}" for skill in agent.skills if skill not in manifest.get("skills", ())]
    return [*(name for name, value in has.items() if value), *skills, "routes", "contacts", "credentials"]
