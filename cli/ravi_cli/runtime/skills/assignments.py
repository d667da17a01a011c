"""Tracks which of the Library's skills each agent loads: those pinned to it, and those granted on this machine."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from ravi_cli import private_files, times
from ravi_cli.errors import CliError, Json
from ravi_cli.library.refs import API
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.machine import agents, db
from ravi_cli.runtime.machine.agents import Agent
from ravi_cli.runtime.skills import cache

# After these errors a skill is dropped. After any other, its last good version stays in use.
_GONE = {"NOT_FOUND", "ORG_ACCESS_DENIED"}


@dataclass(frozen=True)
class Skill:
    """One version of a skill. Unless `external_allowed`, only the operator's own turns get it."""

    ref: str
    version: int
    content_hash: str
    name: str
    description: str
    external_allowed: bool

    @property
    def folder(self) -> Path:
        return cache.folder_of(self.content_hash)


def _skill(item: Json) -> Skill:
    described = (
        item.get("name") or item["slug"],
        item.get("description") or "",
        item.get("externalAllowed") is True,
    )
    return Skill(item["ref"], item["version"], item["contentHash"], *described)


def state(login: Login) -> Json:
    """Return the pins and skills as of the last sync. With no login, return those of the last login that synced."""
    if login.key:
        stored = db.value("SELECT state FROM library WHERE login = ?", login.key)
    else:
        stored = db.value("SELECT state FROM library ORDER BY rowid DESC LIMIT 1")
    empty: Json = {
        "installation": None,
        "revision": None,
        "syncedAt": None,
        "pins": [],
        "skills": {},
        "unavailable": [],
    }
    return dict(json.loads(stored)) if stored else empty


def _fetch(login: Login, ref: str, item: Json | None) -> Skill | None:
    """Return a skill, downloading its files unless they are cached. Return None if it is archived.

    `item` is the pinned version's description. A granted skill has none, and its latest version is looked up.
    """
    if item and cache.has(item["contentHash"]):
        return _skill(item)
    found = login.call("GET", f"{API}/skills/{ref}" + (f"?version={item['version']:d}" if item else ""))
    skill = _skill(item or found["item"])
    if found["item"].get("archived"):
        return None
    if not cache.has(skill.content_hash):
        cache.store(skill.content_hash, found["version"]["files"])
    return skill


def sync(login: Login, get_pins: Callable[[], Json]) -> Json:
    """Download the skills that are pinned or granted, store the new state, and return it.

    `get_pins` asks the Console for the pins. If the Console cannot be reached, this raises and the last state
    stays.
    """
    with private_files.locked(cache.root(), "the Library's skills"):
        reply, before = get_pins(), state(login)["skills"]
        wanted: dict[str, Json | None] = {ref: None for agent in agents.every() for ref in agent.skills}
        wanted |= {pin["ref"]: pin["item"] for pin in reply["pins"]}
        skills, unavailable = {}, []
        for ref, item in wanted.items():
            try:
                if skill := _fetch(login, ref, item):
                    skills[ref] = asdict(skill)
            except CliError as error:
                if error.retryable:
                    raise
                unavailable.append({"ref": ref, "code": "LIBRARY_PIN_UNAVAILABLE", "reason": error.message})
                if error.code not in _GONE and ref in before:
                    skills[ref] = before[ref]
        now = {
            "installation": reply["installation"],
            "revision": reply["revision"],
            "syncedAt": times.now(),
            "pins": [{"agentId": pin["agentId"], "ref": pin["ref"]} for pin in reply["pins"]],
            "skills": skills,
            "unavailable": unavailable,
        }
        db.run("REPLACE INTO library VALUES (?, ?)", login.key, json.dumps(now))
        states = (json.loads(row["state"]) for row in db.run("SELECT state FROM library"))
        cache.keep_only({skill["content_hash"] for each in states for skill in each["skills"].values()})
    return now


def refresh(login: Login) -> Json:
    """Sync the skills with the Console's current pins, without reporting the agents."""
    return sync(login, lambda: login.call("GET", f"{API}/pins"))


def for_turn(login: Login, agent: Agent, *, operators_own: bool) -> dict[str, Skill]:
    """Return the skills that a turn gets, by the name of each one's folder under $RAVI_TURN_DIR."""
    known = state(login)
    refs = {*agent.skills, *(pin["ref"] for pin in known["pins"] if pin["agentId"] == agent.id)}
    skills = (Skill(**known["skills"][ref]) for ref in sorted(refs & known["skills"].keys()))
    # A slug has no dots, so two different refs never get the same folder name.
    return {
        f"skills/{skill.ref.replace('/', '.')}": skill
        for skill in skills
        if (operators_own or skill.external_allowed) and cache.has(skill.content_hash)
    }
