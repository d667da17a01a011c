"""Finds skills among this machine's cached copies, for --local and for when the Console is unreachable."""

from ravi_cli.caller import inside_an_agent
from ravi_cli.errors import CliError, Json
from ravi_cli.library import package, refs
from ravi_cli.library.lookup import Published
from ravi_cli.library.refs import Ref
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.skills import assignments, cache

_UNREACHABLE = {"SERVER_UNAVAILABLE", "HOST_UNREACHABLE", "RATE_LIMITED"}


def may_answer_after(error: CliError) -> bool:
    """Return whether cached skills may answer after this error.

    They may if the Console is unreachable, but never for an agent: only the Console knows what its turn may read.
    """
    return error.code in _UNREACHABLE and not inside_an_agent()


def _items() -> list[Json]:
    """Return the cached skills, in the form in which the Console lists items."""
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
    """Return the cached skills whose ref, name or description has every word of `query`."""

    def matches(item: Json) -> bool:
        text = f"{item['ref']} {item['name']} {item['description']}".casefold()
        return all(word in text for word in query.casefold().split())

    return list(filter(matches, _items()))


def find(ref: Ref, version: int | None) -> Published | None:
    """Return the cached skill that `ref` names, or None if it is missing, ambiguous or of another version."""
    named = [item for item in _items() if str(ref) in (item["ref"], item["slug"])]
    if len(named) != 1:
        return None
    [item] = named
    if version not in (None, item["version"]) or not (files := cache.read(item["contentHash"])):
        return None
    described = {
        "number": item["version"],
        "contentHash": item["contentHash"],
        "files": package.to_api(files),
    }
    return Published(item, described, files)
