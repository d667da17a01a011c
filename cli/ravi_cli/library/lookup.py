"""Reads items from the Console, and trusts none whose files do not match their hash."""

from dataclasses import dataclass

from ravi_cli.console.client import Console
from ravi_cli.console.projects import project_name
from ravi_cli.console.replies import required
from ravi_cli.console.scope.resolution import resolve
from ravi_cli.errors import CliError, Json, without_none
from ravi_cli.library import package, refs
from ravi_cli.library.kinds import AGENT, Kind
from ravi_cli.library.refs import Ref


@dataclass(frozen=True)
class Published:
    """One version of a Library item: the Console's descriptions of both, and the files' text by path."""

    item: Json
    version: Json
    files: dict[str, str]

    @property
    def ref(self) -> Ref:
        return refs.parse(required(self.item, "ref"))

    @property
    def number(self) -> int:
        return int(required(self.version, "number", int))


def current_project(console: Console, flag: str | None) -> str | None:
    """Return the slug of the project to look in, or None for only the organization.

    `flag` is the value of --project.
    """
    if (flag or "").strip().lower() == refs.ORG:
        return None
    try:
        project = resolve(console, flag).project
    except CliError as error:
        # Someone who has linked no chat is in no project, and still sees the external items.
        if flag or error.code != "ACTOR_NOT_LINKED":
            raise
        return None
    return project_name(project) if project else None


def find(
    console: Console, kind: Kind, ref: Ref, *, project: str | None = None, version: int | None = None
) -> Published | None:
    """Fetch an item, or return None if it does not exist.

    `project` is the value of --project, which says where a bare slug is looked up.
    """
    if kind.reserves(ref.slug):  # Requesting it would reach another API route.
        return None
    query = {"version": version} if ref.scope else {"project": current_project(console, project)}
    try:
        reply = console.call("GET", ref.path(kind.plural), query=without_none(**query))
    except CliError as error:
        if error.code == "NOT_FOUND":
            return None
        raise
    described = required(reply, "version", dict)
    found = Published(
        required(reply, "item", dict), described, package.from_api(required(described, "files", list))
    )
    if package.content_hash(found.files) != described.get("contentHash"):
        raise hash_mismatch(f"The files of {ref} do not match their hash, so they were not used.")
    if version and not ref.scope and version != found.number:
        return find(console, kind, found.ref, version=version)
    return found


def get(
    console: Console, kind: Kind, ref: Ref, *, project: str | None = None, version: int | None = None
) -> Published:
    """Fetch an item as `find` does, but raise if it does not exist."""
    if found := find(console, kind, ref, project=project, version=version):
        return found
    what = f"version {version} of the {kind.name}" if version else kind.name
    raise CliError(
        # AGENT_NOT_FOUND is about this machine's own agents.
        "NOT_FOUND" if kind is AGENT else f"{kind.name.upper()}_NOT_FOUND",
        f"The Library has no {what} {ref} that you can see.",
        f"`ravi {kind.plural} search` shows what it has.",
    )


def hash_mismatch(message: str) -> CliError:
    hint = "Try again. If it lasts, tell whoever runs the Console."
    return CliError("LIBRARY_HASH_MISMATCH", message, hint)
