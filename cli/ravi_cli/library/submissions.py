"""A submission is a package that is about to be published or proposed.

This module builds, previews and sends one.
"""

from dataclasses import dataclass
from pathlib import Path

from ravi_cli.actions.approvals import post_with_approval
from ravi_cli.console.client import Console
from ravi_cli.console.replies import required
from ravi_cli.errors import Json, usage_error, without_none
from ravi_cli.library import display, lookup, package, refs, validation
from ravi_cli.library.kinds import SKILL, Kind
from ravi_cli.library.lookup import Published
from ravi_cli.library.refs import API, ORG, Ref
from ravi_cli.terminal.output import say, show

_LONGEST = {"name": 120, "description": 1024, "note": 500}


@dataclass(frozen=True)
class Submission:
    """The files and description of an item's next version.

    Making one checks its slug and the length of its texts.
    """

    kind: Kind
    ref: Ref
    files: dict[str, str]
    name: str
    description: str
    note: str = ""
    external: bool = False

    def __post_init__(self) -> None:
        self.kind.refuse_reserved(self.ref.slug)
        for field, limit in _LONGEST.items():
            if (length := len(getattr(self, field))) > limit:
                raise package.invalid(f"The {field} has {length} characters, and may have {limit}.")

    def content(self) -> Json:
        """Return the request's fields for the files and their description, which are all that updating a proposal
        needs.
        """
        return {
            "description": self.description,
            "externalAllowed": self.external,
            "files": package.to_api(self.files),
        } | without_none(name=self.name or None, note=self.note or None)

    def body(self, base: int) -> Json:
        """Return the whole request to publish or propose this on top of version `base`."""
        place = {"scope": ORG} if self.ref.scope == ORG else {"scope": "project", "project": self.ref.scope}
        return {**place, "slug": self.ref.slug, **self.content(), "baseVersion": base}


def choose_scope(console: Console, kind: Kind, flag: str | None) -> str:
    """Return `org` or the slug of the project that --scope (`flag`) names.

    A theme or a widget defaults to the current project.
    """
    flag = (flag or "").strip()
    if flag.lower() == ORG:
        return ORG
    if (flag or kind.compiled) and (project := lookup.current_project(console, flag or None)):
        return project
    raise usage_error(f"Say whose {kind.name} it is.", "Give --scope org, or --scope PROJECT.")


def from_folder(
    console: Console,
    kind: Kind,
    folder: Path,
    *,
    scope: str | None,
    slug: str | None,
    name: str | None,
    note: str | None,
    external: bool = False,
) -> Submission:
    """Build a submission from a folder and the command's options, checking its files."""
    files = package.pack(folder)
    if kind.compiled:
        validation.check(console, kind, files)
    if kind.main_file not in files:
        near = next((path for path in files if path.lower().startswith(kind.main_file.lower())), None)
        raise package.invalid(f"{folder} has no {kind.main_file}.", near and f"Rename {near}.")
    about = kind.about(files[kind.main_file])
    if not about.description:
        raise package.invalid(f"{kind.main_file} has no description.", "Say in it what this is for.")
    own_name = about.name if kind is SKILL else ""
    folder_name = folder.resolve().name
    slug = refs.clean_slug(slug or refs.slug_from(own_name) or refs.slug_from(folder_name) or folder_name)
    ref = Ref(choose_scope(console, kind, scope), slug)
    name = " ".join((name or about.name).split())
    return Submission(kind, ref, files, name, about.description, (note or "").strip(), external)


def plan(action: str, submission: Submission, current: Published | None, base: int) -> Json:
    """Return the plan for --json. `current` is the Library's latest version of the item, if it has one."""
    return {
        "action": action,
        "ref": str(submission.ref),
        "name": submission.name or submission.ref.slug,
        "description": submission.description,
        "externalAllowed": submission.external,
        "baseVersion": base,
        "contentHash": package.content_hash(submission.files),
        "files": list(submission.files),
        "changes": display.changes(current.files if current else {}, submission.files),
    }


def preview(action: str, submission: Submission, current: Published | None) -> None:
    """Print what would be published or proposed, with a diff against the Library's latest version."""
    show(f"Would {action} the {submission.kind.name} {submission.ref}.\n")
    loads = display.audience(submission.external)
    if current and current.item.get("externalAllowed", False) != submission.external:
        loads += f" (until now: {display.audience(not submission.external)})"
    display.show_labelled(
        {
            "Name": submission.name,
            "Description": submission.description,
            "Loads in": loads if submission.kind is SKILL else None,
            "Files": ", ".join(submission.files),
            "Note": submission.note,
            "Replaces": current and f"version {current.number} ({display.who_published(current.item)})",
        }
    )
    if not current:
        show()
    elif changed := display.diff(current.files, submission.files, f"version {current.number}", "yours"):
        show(f"\n{changed}\n")
        say(
            f"If this diff undoes something that you did not change, your copy is older than version {current.number}."
        )
    else:
        show(f"\nThe files are those of version {current.number}.\n")


def publish(console: Console, submission: Submission, base: int) -> Json:
    """Publish the submission on top of version `base`, and check that the Console stored the same files."""
    reply = console.call("POST", f"{API}/{submission.kind.plural}", body=submission.body(base))
    version = required(reply, "version", dict)
    if version.get("contentHash") != package.content_hash(submission.files):
        raise lookup.hash_mismatch(f"The Console stored other files as {submission.ref} than were sent.")
    return {
        "ref": str(submission.ref),
        "version": version["number"],
        "contentHash": version["contentHash"],
        "unchanged": bool(reply.get("unchanged")),
        "item": reply.get("item"),
    }


def show_published(outcome: Json, submission: Submission, before: Published | None) -> None:
    if outcome["unchanged"]:
        show(f"{submission.ref} has this already, as version {outcome['version']}. Nothing was published.")
        return
    show(f"Published {submission.ref}, version {outcome['version']}.")
    if before:
        changes = display.changes(before.files, submission.files)
        touched = "; ".join(f"{how} {', '.join(paths)}" for how, paths in changes.items() if paths)
        say(
            f"It replaces version {before.number} ({display.who_published(before.item)}): "
            f"{touched or 'the same files'}. If your copy was older than that, revert it in the Console."
        )


def propose(console: Console, path: str, body: Json, *, approval: str | None, wait: bool) -> Json:
    """POST a proposal, waiting for approval if that is needed, and return it with its `reviewUrl`."""
    reply = post_with_approval(console, path, body, approval_id=approval, wait=wait)
    return with_review_url(console, required(reply, "proposal", dict))


def with_review_url(console: Console, proposal: Json) -> Json:
    """Return the proposal with a `reviewUrl`, which is None unless its `reviewPath` is a path on the Console."""
    path = str(proposal.get("reviewPath"))
    is_local = path.startswith("/") and not path.startswith("//")
    return proposal | {"reviewUrl": console.public_url + path if is_local else None}


def show_proposed(proposal: Json) -> None:
    state = f"{proposal['status']}, round {proposal['round']}"
    show(f"Proposal {proposal['number']} for {proposal['ref']}: {state}.")
    display.show_labelled({"Review": proposal["reviewUrl"]})
