"""The skills that this machine holds for its agents, for reading without the Console."""

from ravi_cli.caller import inside_an_agent
from ravi_cli.errors import CliError, Json
from ravi_cli.library import package, refs
from ravi_cli.library.lookup import Published
from ravi_cli.library.refs import Ref
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.skills import assignments, cache

_AWAY = {"SERVER_UNAVAILABLE", "HOST_UNREACHABLE", "RATE_LIMITED"}


def stands_in_after(error: CliError) -> bool:
    """Never for an agent: only the Console knows what its turn may read."""
    return error.code in _AWAY and not inside_an_agent()


def _items() -> list[Json]:
    held = (assignments.Skill(**each) for each in assignments.state(Login.active())["skills"].values())
    return [
        {
            "ref": skill.ref,
            "slug": refs.parse(skill.ref).slug,
            "name": skill.name,
            "description": skill.description,
            "externalAllowed": skill.external_allowed,
            "version": skill.version,
            "contentHash": skill.content_hash,
            "archived": False,
        }
        for skill in sorted(held, key=lambda skill: skill.ref)
    ]


def search(query: str) -> list[Json]:
    def matches(item: Json) -> bool:
        text = f"{item['ref']} {item['name']} {item['description']}".casefold()
        return all(word in text for word in query.casefold().split())

    return list(filter(matches, _items()))


def find(ref: Ref, version: int | None) -> Published | None:
    named = [item for item in _items() if str(ref) in (item["ref"], item["slug"])]
    if len(named) != 1:
        return None
    [item] = named
    if version not in (None, item["version"]) or not (files := cache.read(item["contentHash"])):
        return None
    described = {
        "number": item["version"],
        "contentHash": item["contentHash"],
        "files": package.listed(files),
    }
    return Published(item, described, files)
